package ui

import (
	"context"
	"path/filepath"
	"time"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
)

// recording is one that is being made. It ends with a switch to another cluster too.
type recording struct {
	stop context.CancelFunc
	// result is written by its goroutine, and read only after that has ended.
	result draw.Span
}

func (m *model) toggleRecording() {
	if m.recording != nil {
		m.recording.stop()
		return
	}
	const longest = 24 * time.Hour
	path, _ := filepath.Abs(time.Now().Format("yarntop-20060102-150405.rec"))
	ctx, stop := context.WithCancel(m.ctx)
	cluster, made := m.cluster, &recording{stop: stop}
	m.recording = made
	m.say(draw.Plain, "Recording to "+path+"; R stops it.")
	m.unfinished.Go(func() {
		defer m.Terminal.ReleaseOnPanic()
		defer stop()
		frames, err := cluster.RecordTo(ctx, path, false, longest, func(error) {})
		if made.result = draw.Good.Of("Saved " + units.Count(frames, "frame") + " in " + path); err != nil {
			made.result = draw.Bad.Of("The recording failed: " + err.Error())
		}
		m.send(outcome{apply: func() {
			m.recording = nil
			m.say(made.result.Style, made.result.Text)
		}})
	})
}

func (m *model) step(by int) {
	replay, poller := m.cluster.Replay, m.poller
	if replay == nil {
		m.say(draw.Faint, "That key steps through a recording; R makes one.")
		return
	}
	if err := replay.Step(by); err != nil {
		m.say(draw.Bad, err.Error())
	}
	poller.Refresh()
}
