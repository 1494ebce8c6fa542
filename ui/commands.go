package ui

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
)

func (m *model) askCommand() {
	choices := slices.Concat(tabNames, []string{"links", "help", "quit"})
	for _, name := range m.Clusters {
		choices = append(choices, "cluster "+name)
	}
	m.ask(&prompt{label: ":", choices: choices, done: func(text string) {
		text = strings.Join(strings.Fields(text), " ")
		if name, ok := strings.CutPrefix(text, "cluster "); ok {
			m.switchCluster(name)
			return
		}
		switch at := slices.IndexFunc(choices, func(choice string) bool { return strings.HasPrefix(choice, text) }); {
		case text == "":
		case text == "q" || text == "quit":
			m.quit()
		case at < 0 || strings.HasPrefix(choices[at], "cluster "):
			m.say(draw.Warn, "Commands: "+units.List(choices, 12)+".")
		case at < len(tabNames):
			m.switchTab(at)
		case choices[at] == "links":
			m.showLinks(nil)
		case choices[at] == "help":
			m.showHelp()
		}
	}})
}

func (m *model) switchCluster(name string) {
	m.say(draw.Faint, "Switching to "+name+"…")
	m.background(func(context.Context) func() {
		cluster, err := m.Connect(name)
		return func() {
			switch {
			case err != nil:
				m.say(draw.Bad, err.Error())
			case m.overlay != nil:
				m.say(draw.Warn, "Not switched: a dialog was open.")
			default:
				m.prompt, m.notice = nil, draw.Span{}
				m.attach(cluster)
			}
		}
	})
}

func (m *model) refreshAll() {
	m.poller.Refresh()
	m.services.hurry()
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

func (m *model) toggleRecording() {
	if m.stopRecording != nil {
		m.stopRecording()
		return
	}
	const longest = 24 * time.Hour
	v := m.view
	path, _ := filepath.Abs(time.Now().Format("yarntop-20060102-150405.rec"))
	ctx, stop := context.WithCancel(v.ctx)
	v.stopRecording = stop
	m.say(draw.Plain, "Recording to "+path+"; R stops it.")
	m.finishBeforeExit(func(context.Context) func() {
		defer stop()
		frames, err := v.cluster.RecordTo(ctx, path, false, longest, func(error) {})
		return func() {
			if v.stopRecording = nil; err != nil {
				m.say(draw.Bad, "The recording failed: "+err.Error())
			} else {
				m.say(draw.Good, "Saved "+units.Count(frames, "frame")+" in "+path)
			}
		}
	})
}

// copy sends text to the clipboard of the user's own terminal, and shows it too, since nothing confirms delivery.
func (m *model) copy(text string) {
	m.say(draw.Good, "Copied: "+text)
	m.background(func(ctx context.Context) func() {
		m.Terminal.Copy(text)
		if m.InTmux {
			// By default tmux drops that sequence, but passes on what is loaded into its buffer.
			load := exec.CommandContext(ctx, "tmux", "load-buffer", "-w", "-")
			load.Stdin = strings.NewReader(text)
			_ = load.Run()
		}
		return nil
	})
}

func (m *model) showLinks(app *yarnclient.App) {
	cluster := m.cluster
	m.background(func(ctx context.Context) func() {
		choice := &chooser{m: m, title: "Web pages: enter copies one"}
		for _, link := range cluster.Links(ctx, app) {
			choice.options = append(choice.options, option{link.Name + draw.Spaces(16-len(link.Name)) + link.URL, func() { m.copy(link.URL) }})
		}
		return func() {
			if m.overlay == nil && m.prompt == nil {
				m.overlay = choice
			}
		}
	})
}

func (m *model) showFindings() {
	m.showText("Findings", func(page *draw.Page) {
		if m.overview.Report == nil || len(m.overview.Report.Findings) == 0 {
			page.Add(draw.Faint.Of("There are none."))
			return
		}
		for _, finding := range m.overview.Report.Findings {
			page.Wrap(draw.Plain.Of(""), ops.FindingSpan(finding.At(m.now())))
		}
	})
}

func (m *model) showHelp() {
	own := m.top().bindings()
	m.showText("Help", func(page *draw.Page) {
		section := func(title string, bindings []binding) {
			page.Heading(title)
			for _, b := range bindings {
				page.Item(draw.Bold.Of("  "+b.Help().Key+draw.Spaces(15-len(b.Help().Key))), b.Help().Desc)
			}
		}
		section("This screen", own)
		section("Everywhere", m.globalBindings())
		page.Heading("Signs")
		page.Item(draw.Bad.Of("  !              "), "stuck: it has waited for "+units.Duration(m.cluster.Thresholds.StuckAfter)+" or more")
		page.Item(draw.Warn.Of("  ▲              "), "a likely runaway")
		page.Item(draw.Key.Of("  *              "), "marked")
		page.Item(draw.Plain.Of("  ~              "), "an estimate from YARN's totals")
		page.Item(draw.Plain.Of("  ≤              "), "the most that its queue grants when free; not advice to grow")
	})
}
