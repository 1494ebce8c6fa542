package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/cmd/internal/config"
	"github.com/yarntop/yarntop/fixtures/recording"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
)

func (p *program) recordCommand() *cobra.Command {
	var path string
	var length config.Duration
	var anonymize bool
	command := p.connected("record -o FILE", "Save what the ResourceManager shows, for --replay or a bug report", func(ctx context.Context, cluster *ops.Cluster, _ []string) error {
		if length > 0 {
			p.err.Say("Recording for %s; Ctrl+C ends it early.", length.String())
		}
		frames, err := cluster.RecordTo(ctx, path, anonymize, time.Duration(length), func(err error) { p.err.Say("A frame was missed: %v", err) })
		if errors.Is(err, os.ErrExist) {
			return fmt.Errorf("%s exists already; choose another name or remove it", path)
		} else if err != nil {
			return err
		}
		if p.flags.json {
			return p.out.JSON(struct {
				File   string `json:"file"`
				Frames int    `json:"frames"`
			}{path, frames})
		}
		p.err.Say("Saved %s in %s.", units.Count(frames, "frame"), path)
		return nil
	})
	command.PreRunE = func(*cobra.Command, []string) error {
		if path == "" {
			return errors.New("record needs -o FILE")
		}
		return nil
	}
	command.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to make")
	command.Flags().Var(&length, "for", "how long to go on (default: one frame)")
	command.Flags().BoolVar(&anonymize, "anonymize", false, "replace the names of users, applications, queues, labels and hosts, and drop free text")
	return command
}

func startRecording(cluster *ops.Cluster, out io.Writer, anonymize bool) (func(context.Context) error, error) {
	recorder, err := recording.NewRecorder(out, cluster.RM, cluster.Name, anonymize)
	return func(ctx context.Context) error {
		return recorder.Capture(ctx, func(client *yarnclient.Client, s *yarnclient.Snapshot) {
			// These are what `why` asks for, so that a replay finds the same remedies.
			inquiry := &advisor.Inquiry{Snapshot: s, Now: s.ListAt}
			waiting := inquiry.Waiting(s.Apps)
			client.Details(ctx, inquiry.WorthDetailing(waiting[:min(len(waiting), mostSolved)]))
		})
	}, err
}

// replay steps a player through a recording.
type replay struct {
	recording *recording.Recording
	player    *recording.Player
	lock      sync.Mutex
	index     int
}

func (r *replay) Step(by int) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	index := max(0, min(r.index+by, r.recording.Len()-1))
	frame, err := r.recording.Frame(index)
	if err == nil {
		r.index = index
		r.player.Show(frame)
	}
	return err
}

func (r *replay) Position() (index, count int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.index, r.recording.Len()
}

func (p *program) wireReplay(cluster *ops.Cluster, flags globalFlags) error {
	file, err := recording.Open(flags.replay)
	if err != nil {
		return fmt.Errorf("--replay: %w", err)
	}
	if file.CutOff {
		p.err.Say("%s was cut off; %s whole.", flags.replay, units.Count(file.Len(), "frame")+units.Agree(file.Len(), " is", " are"))
	}
	index := flags.frame - 1
	if flags.frame < 0 {
		index = file.Len() + flags.frame
	}
	if index < 0 || index >= file.Len() {
		return fmt.Errorf("--frame %d: the recording has frames 1 to %d", flags.frame, file.Len())
	}
	steps := &replay{recording: file, player: recording.Play(recording.Frame{})}
	if err := steps.Step(index); err != nil {
		return err
	}
	cluster.Replay = steps
	t := target{name: file.Cluster, Cluster: config.Cluster{ReadOnly: true, As: "replay"}, endpoints: []yarnclient.Endpoint{recording.Endpoint}}
	return p.wire(context.Background(), cluster, t, steps.player)
}
