package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/logs"
)

// OpenLogs finds the logs of one of an application's containers.
func (c *Cluster) OpenLogs(ctx context.Context, app *yarnclient.App, choice logs.Choice) (*logs.Source, *yarnclient.Detail, error) {
	if c.Replay != nil {
		return nil, nil, errors.New("a recording holds no logs")
	}
	detail, err := c.RM.Detail(ctx, app.ID)
	if err != nil {
		return nil, nil, err
	}
	container, err := choice.Pick(app, detail)
	if err != nil {
		return nil, detail, err
	}
	snapshot, err := c.RM.Fetch(ctx, yarnclient.PartSettings, nil)
	if err != nil {
		return nil, detail, err
	}
	source, err := c.Logs.Open(ctx, app, container, snapshot.Settings)
	return source, detail, err
}

// LogChoice is another log that could be opened.
type LogChoice struct {
	Container string `json:"container"`
	// File is empty for a container whose files have not been listed.
	File string `json:"file"`
	What string `json:"what"`
}

// LogChoices lists the files of the open container, which may be nil, and then the other containers.
func LogChoices(open *logs.Source, detail *yarnclient.Detail) (choices []LogChoice) {
	if open != nil {
		for _, file := range open.Files {
			choices = append(choices, LogChoice{open.Container, file.Name, fmt.Sprintf("%d bytes", file.Size)})
		}
	}
	listed := map[string]bool{"": true}
	add := func(id, what string) {
		if !listed[id] && (open == nil || id != open.Container) {
			listed[id], choices = true, append(choices, LogChoice{Container: id, What: what})
		}
	}
	for _, attempt := range slices.Backward(detail.Attempts) {
		add(attempt.AM.ID, fmt.Sprintf("ApplicationMaster of attempt %d", attempt.Number))
	}
	for _, container := range detail.Containers {
		add(container.ID, "on "+container.Node)
	}
	return choices
}
