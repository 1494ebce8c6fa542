package action

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/yarntop/yarntop/yarnclient/wire"
)

// LogVersion is the version of the action log's lines.
const LogVersion = 1

// Log is a file of JSON lines. A step gets one when it starts and one when it ends, so a crash hides nothing.
type Log struct{ Path string }

// Entry is one line of the log.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Cluster string    `json:"cluster"`
	As      string    `json:"as"`
	Action  string    `json:"action"`
	Target  string    `json:"target"`
	Name    string    `json:"name,omitempty"`
	Owner   string    `json:"owner,omitempty"`
	Detail  string    `json:"detail,omitempty"`
	Status  Status    `json:"status"`
	Message string    `json:"message,omitempty"`
}

func (l *Log) append(runner Runner, plan Plan, step Step, outcome Outcome) error {
	if l == nil {
		return nil
	}
	entry := Entry{
		Version: LogVersion, Time: time.Now().UTC(), Cluster: runner.Cluster, As: runner.As(plan), Action: plan.Verb,
		Target: step.Target, Detail: step.Description, Status: outcome.Status, Message: outcome.Message,
	}
	if step.App != nil {
		entry.Name, entry.Owner = step.App.Name, step.App.User
	}
	if err := l.write(entry); err != nil {
		return fmt.Errorf("the action log was not written: %w", err)
	}
	return nil
}

func (l *Log) write(entry Entry) error {
	line, err := json.Marshal(entry, wire.Options)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.Path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(l.Path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}
