package ui

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/logs"
	"github.com/yarntop/yarntop/yarnclient/plain"
)

// logWindow is how much of a log's end is kept, however long it is.
const logWindow = 4 << 20

// logText is a bounded run of lines. The last may be unfinished.
type logText struct {
	lines []string
	size  int
}

// add appends text, and returns how many lines were dropped from the start to make room.
func (t *logText) add(text string) (dropped int) {
	const mostLines = 100_000
	t.size += len(text)
	if last := len(t.lines) - 1; last >= 0 && !strings.HasSuffix(t.lines[last], "\n") {
		text, t.lines = t.lines[last]+text, t.lines[:last]
	}
	if len(text) > logWindow {
		t.size, text = t.size-(len(text)-logWindow), text[len(text)-logWindow:]
	}
	for line := range strings.Lines(text) {
		t.lines = append(t.lines, line)
	}
	for ; t.size > logWindow || len(t.lines)-dropped > mostLines; dropped++ {
		t.size -= len(t.lines[dropped])
		t.lines[dropped] = ""
	}
	t.lines = t.lines[dropped:]
	return dropped
}

// openLog is one file that is being read.
type openLog struct {
	logText
	reader logs.Reader
	busy   bool
}

type logsScreen struct {
	m         *model
	app       *yarnclient.App
	followErr error
	ended     bool
	log       *openLog
	choices   []ops.LogChoice
	err       error

	top, left, height int
	following         bool
	search            string
}

func (m *model) openLogs(app *yarnclient.App) {
	s := &logsScreen{m: m, app: app, ended: app.State.Ended()}
	m.push(s)
	s.open(ops.LogChoice{})
}

func (s *logsScreen) open(choice ops.LogChoice) {
	cluster, log, app := s.m.cluster, &openLog{busy: true}, s.app
	s.log, s.err = log, nil
	s.m.background(func(ctx context.Context) func() {
		var reader logs.Reader
		var text bytes.Buffer
		var failure logs.Failure
		var choices []ops.LogChoice
		source, detail, err := cluster.OpenLogs(ctx, app, logs.Choice{Container: choice.Container})
		if detail != nil {
			choices = ops.LogChoices(source, detail)
		}
		if err == nil {
			if choice.File == "" && (app.Outcome() == yarnclient.Failed || choice.Container != "") {
				failure, _ = source.FindFailure(ctx)
				choice.File = failure.File
			}
			reader.Source = source
			if reader.File, err = source.File(choice.File); err == nil {
				err = reader.Tail(ctx, logWindow, &text)
			}
		}
		var loaded logText
		loaded.add(text.String())
		return func() {
			if s.log != log {
				return
			}
			*log = openLog{logText: loaded, reader: reader}
			s.choices, s.err, s.left, s.following = choices, err, 0, failure.File == ""
			s.top = len(log.lines) - 1 - bytes.Count(text.Bytes()[max(0, text.Len()-int(failure.FromEnd)):], []byte("\n"))
		}
	})
}

func (s *logsScreen) appHasEnded() bool {
	current := s.m.snapshot().App(s.app.ID)
	return current == nil || current.State.Ended()
}

func (s *logsScreen) refresh() {
	log := s.log
	// A NodeManager forgets a container as it ends, often before the list shows that.
	if s.followErr != nil && errors.Is(s.err, s.followErr) && s.appHasEnded() {
		s.err, s.followErr, s.ended = nil, nil, true
	}
	if log == nil || log.busy || log.reader.Source == nil || log.reader.Source.Aggregated || s.ended || !s.following {
		return
	}
	// The read that follows its end is the last.
	s.ended = s.appHasEnded()
	log.busy = true
	reader := log.reader
	s.m.background(func(ctx context.Context) func() {
		var text strings.Builder
		err := reader.More(ctx, logWindow, &text)
		return func() {
			if log.busy, log.reader = false, reader; s.log == log {
				s.top, s.err, s.followErr, s.following = s.top-log.add(text.String()), err, err, s.following && err == nil
			}
		}
	})
}

func (s *logsScreen) scroll(by int) {
	last := max(0, len(s.log.lines)-s.height)
	s.top = max(0, min(s.top+by, last))
	s.following = by > 0 && s.top == last
}

// find goes to the next line, in a direction, that has the text searched for.
func (s *logsScreen) find(direction int) {
	lines, wanted := s.log.lines, strings.ToLower(s.search)
	for step := 1; step <= len(lines) && wanted != ""; step++ {
		if at := ((s.top+direction*step)%len(lines) + len(lines)) % len(lines); strings.Contains(strings.ToLower(lines[at]), wanted) {
			s.top, s.following = at, false
			return
		}
	}
	s.m.say(draw.Warn, "Not found in the part that is loaded.")
}

func (s *logsScreen) bindings() []binding {
	return append([]binding{
		bind("/", "search", "search", func() {
			s.m.ask(&prompt{label: "/", done: func(text string) {
				s.search = text
				s.find(1)
			}})
		}),
		bind("n", "next", "the next match", func() { s.find(1) }),
		bind("N", "", "the match before", func() { s.find(-1) }),
		bind("o", "other log", "another file, container or attempt", s.choose),
		bind("f", "follow", "follow; scrolling up pauses it", func() { s.scroll(len(s.log.lines) + 1) }),
		bind("right", "", "to the right", func() { s.left += 20 }),
		bind("left", "", "to the left", func() { s.left = max(0, s.left-20) }),
	}, moving(s.scroll, func() int { return s.height })...)
}

func (s *logsScreen) choose() {
	choice := &chooser{m: s.m, title: "Which log?"}
	for _, other := range s.choices {
		name := other.File
		if name == "" {
			name = other.Container
		}
		choice.options = append(choice.options, option{fmt.Sprintf("%-22s %s", name, other.What), func() { s.open(other) }})
	}
	if len(choice.options) > 0 {
		s.m.overlay = choice
	}
}

func (s *logsScreen) back() bool {
	searching := s.search != ""
	s.search = ""
	return searching
}

func (s *logsScreen) view(width, height int) []draw.Line {
	log := s.log
	title := draw.Line{draw.Bold.Of("Logs of " + s.app.Name)}
	if log.reader.Source == nil {
		body := message(width, draw.Faint.Of("Looking for the logs…"))
		if s.err != nil {
			body = message(width, draw.Warn.Of("No logs"), s.err.Error())
		}
		return draw.Box(title, nil, body, width, height, draw.Faint)
	}
	if s.height = height - 2; s.following {
		s.top = len(log.lines) - s.height
	}
	s.top = max(0, min(s.top, len(log.lines)-1))
	var body []draw.Line
	for _, raw := range log.lines[s.top:min(len(log.lines), s.top+s.height)] {
		raw = raw[:min(len(raw), 8*(s.left+width))]
		text := ansi.TruncateLeft(plain.Line(strings.ReplaceAll(raw, "\t", "    ")), s.left, "")
		body = append(body, draw.Line{logStyle(raw, s.search).Of(strings.TrimRight(text, " "))})
	}
	remark := draw.Line{draw.Faint.Of(log.reader.Source.Container + "  ")}
	switch {
	case s.err != nil:
		remark = draw.Line{draw.Bad.Of(s.err.Error())}
	case log.reader.Source.Aggregated || s.ended:
		remark = append(remark, draw.Faint.Of("ended"))
	case s.following:
		remark = append(remark, draw.Good.Of("following"))
	default:
		remark = append(remark, draw.Warn.Of("paused"))
	}
	if title = append(title, draw.Accent.Of("  "+log.reader.File)); log.reader.Length > int64(log.size) {
		title = append(title, draw.Faint.Of(fmt.Sprintf("  the last %d lines", len(log.lines))))
	}
	return draw.Box(title, remark, body, width, height, draw.Faint)
}

func logStyle(line, search string) draw.Style {
	switch {
	case search != "" && strings.Contains(strings.ToLower(line), strings.ToLower(search)):
		return draw.Selected
	case strings.Contains(line, "ERROR") || strings.Contains(line, "Exception") || strings.Contains(line, "Error:") || strings.HasPrefix(line, "Traceback"):
		return draw.Bad
	case strings.Contains(line, "WARN"):
		return draw.Warn
	}
	return draw.Plain
}
