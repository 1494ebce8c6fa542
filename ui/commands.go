package ui

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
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
		case text == "q" || at >= 0 && choices[at] == "quit":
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

// readAgain also tries what had refused our login, and the screens that do not follow the polls.
func (m *model) readAgain() {
	m.services.livy.err = nil
	m.refreshAll()
	if screen, ok := m.top().(interface{ reload() }); ok {
		screen.reload()
	}
}

func (m *model) refreshAll() {
	m.poller.Refresh()
	m.services.hurry()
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
