package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/cmd/internal/output"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/logs"
	"github.com/yarntop/yarntop/yarnclient/plain"
	"github.com/yarntop/yarntop/yarnclient/wire"
)

const (
	// maxLineBytes is where a line without an end is broken, so that memory stays bounded.
	maxLineBytes = 1 << 20
	// bytesPerLine is how much is fetched for each line of --tail.
	bytesPerLine = 1 << 10
)

// lineWriter cleans a log line by line.
type lineWriter struct {
	out     io.Writer
	asJSON  bool
	partial []byte
	ready   bytes.Buffer
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if w.partial = append(w.partial, piece...); piece[len(piece)-1] == '\n' || len(w.partial) >= maxLineBytes {
			w.endLine()
		}
	}
	_, err := w.ready.WriteTo(w.out)
	return len(data), err
}

func (w *lineWriter) endLine() {
	separator := ""
	var clean strings.Builder
	for field := range strings.SplitSeq(strings.TrimRight(string(w.partial), "\r\n"), "\t") {
		clean.WriteString(separator + plain.Line(field))
		separator = "\t"
	}
	if w.partial = w.partial[:0]; w.asJSON {
		_ = json.MarshalWrite(&w.ready, struct {
			Line string `json:"line"`
		}{clean.String()}, wire.Options)
	} else {
		w.ready.WriteString(clean.String())
	}
	w.ready.WriteByte('\n')
}

func (w *lineWriter) flush() error {
	if len(w.partial) > 0 {
		w.endLine()
	}
	_, err := w.ready.WriteTo(w.out)
	return err
}

type logsFlags struct {
	container, file string
	attempt, tail   countFlag
	follow, list    bool
}

func (p *program) logsCommand() *cobra.Command {
	f := &logsFlags{attempt: countFlag{most: 1_000_000}, tail: countFlag{most: logs.MaxCatchUp / bytesPerLine}}
	command := p.connected("logs APP", "Print a container's log; the ApplicationMaster's by default", func(ctx context.Context, cluster *ops.Cluster, names []string) error {
		apps, err := cluster.FindApps(ctx, names, false)
		if err != nil {
			return err
		}
		source, detail, err := cluster.OpenLogs(ctx, apps[0], logs.Choice{Attempt: int(f.attempt.value), Container: f.container})
		if err != nil {
			return err
		}
		if f.list {
			return list(p, ops.LogChoices(source, detail), "", []string{"CONTAINER", "FILE", "WHAT"}, func(choice ops.LogChoice) []output.Cell {
				return []output.Cell{output.Text(choice.Container), output.Text(choice.File), output.Text(choice.What)}
			})
		}
		out := &lineWriter{out: p.Out, asJSON: p.flags.json}
		return errors.Join(p.printLog(ctx, cluster, apps[0], source, f, out), out.flush())
	})
	command.Args = func(_ *cobra.Command, names []string) error {
		if len(names) != 1 {
			return errors.New("logs needs one application; `yarntop apps` lists them")
		}
		return nil
	}
	flags := command.Flags()
	flags.StringVar(&f.container, "container", "", "the container's `ID`")
	flags.Var(&f.attempt, "attempt", "the ApplicationMaster of an earlier attempt, from 1")
	flags.StringVar(&f.file, "file", "", "the file's `NAME` (default: the main log, or the one with the exception)")
	flags.Var(&f.tail, "tail", "only this many lines from the end")
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on printing until the application ends")
	flags.BoolVar(&f.list, "list", false, "list the containers and files instead")
	return command
}

func (p *program) printLog(ctx context.Context, cluster *ops.Cluster, app *yarnclient.App, source *logs.Source, f *logsFlags, out *lineWriter) error {
	name, err := source.File(f.file)
	if err != nil {
		return err
	}
	reader, last := logs.Reader{Source: source, File: name}, int64(0)
	if f.file == "" && f.tail.value == 0 && (app.Outcome() == yarnclient.Failed || f.attempt.value > 0) {
		if failure, found := source.FindFailure(ctx); found {
			reader.File, last = failure.File, failure.FromEnd
			p.err.Say("From the last exception in %s of %s; --file %[1]s prints all of it.", failure.File, source.Container)
		}
	}
	if f.tail.value == 0 {
		err = reader.Tail(ctx, last, out)
	} else {
		err = lastLines(ctx, &reader, int(f.tail.value), out)
	}
	for ended := app.State.Ended(); f.follow && !ended && err == nil && yarnclient.Pause(ctx, time.Second); {
		state, stateErr := cluster.RM.AppState(ctx, app.ID)
		// A NodeManager may drop the log as soon as the application ends.
		if ended, err = stateErr == nil && state.Ended(), reader.More(ctx, logs.MaxCatchUp, out); ended || ctx.Err() != nil {
			return nil
		}
	}
	return err
}

// lastLines asks for ever more of a file's end until it has enough lines, since the servers count only bytes.
func lastLines(ctx context.Context, reader *logs.Reader, count int, out io.Writer) error {
	for window := int64(count) * bytesPerLine; ; window = min(8*window, logs.MaxCatchUp) {
		var tail bytes.Buffer
		if err := reader.Tail(ctx, window, &tail); err != nil {
			return err
		}
		text := tail.Bytes()
		surplus := bytes.Count(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")) + 1 - count
		if surplus > 0 || window >= min(reader.Length, logs.MaxCatchUp) {
			for range surplus {
				_, text, _ = bytes.Cut(text, []byte("\n"))
			}
			_, err := out.Write(text)
			return err
		}
	}
}
