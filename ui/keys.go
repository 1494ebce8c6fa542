package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// binding is the one record of a key: dispatch, footer, help and the manual all come from it.
type binding struct {
	key.Binding
	// hint is its word in the footer. Without one it is only in the help.
	hint string
	run  func()
}

// bind makes a binding for keys that are separated by spaces.
func bind(keys, hint, help string, run func()) binding {
	names := strings.Fields(keys)
	if keys == "space" {
		names = []string{" "}
	}
	return binding{key.NewBinding(key.WithKeys(names...), key.WithHelp(keys, help)), hint, run}
}

// moving are the keys of anything that scrolls.
func moving(move func(by int), page func() int) []binding {
	const far = 1 << 30
	return []binding{
		bind("down j", "", "down", func() { move(1) }),
		bind("up k", "", "up", func() { move(-1) }),
		bind("pgdown ctrl+f", "", "a page down", func() { move(page()) }),
		bind("pgup ctrl+b", "", "a page up", func() { move(-page()) }),
		bind("g home", "", "to the top", func() { move(-far) }),
		bind("G end", "", "to the end", func() { move(far) }),
	}
}

var tabNames = []string{"apps", "queues", "nodes", "services", "users"}

func (m *model) globalBindings() []binding {
	var bindings []binding
	for i, name := range tabNames {
		bindings = append(bindings, bind(fmt.Sprint(i+1), "", "the "+name+" screen", func() { m.switchTab(i) }))
	}
	return append(bindings,
		bind("!", "", "all findings", m.showFindings),
		bind(":", "", "a command: a screen's name, cluster NAME, or quit", m.askCommand),
		bind("ctrl+r", "", "read everything again", m.readAgain),
		bind("R", "", "start or stop a recording", m.toggleRecording),
		bind("]", "", "in a recording, the next frame", func() { m.step(1) }),
		bind("[", "", "in a recording, the frame before", func() { m.step(-1) }),
		bind("esc", "", "back: clear the filter or the marks, or leave the screen", m.goBack),
		bind("?", "help", "help", m.showHelp),
		bind("ctrl+z", "", "suspend", m.suspend),
		bind("ctrl+l", "", "draw the screen again", func() { m.Terminal.Reset() }),
		bind("q ctrl+c", "quit", "quit", m.quit),
	)
}

func (m *model) quit() { m.commands = append(m.commands, tea.Quit) }

func (m *model) suspend() {
	if m.Terminal.Suspend(m.root) != nil {
		m.quit()
	}
	m.width, m.height = m.Terminal.Size()
}

func (m *model) goBack() {
	if m.top().back() {
		return
	}
	m.stack = m.stack[:max(0, len(m.stack)-1)]
	m.top().refresh()
}

func (m *model) press(pressed tea.KeyMsg) {
	switch {
	case pressed.Type == tea.KeyRunes && len(pressed.Runes) > 1 && !pressed.Paste:
		// Keys that arrive together, as they do over SSH, come as one message.
		for _, r := range pressed.Runes {
			m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
		}
	case pressed.Alt && m.prompt != nil && m.overlay == nil && (m.prompt.secret || m.prompt.editsWords(pressed)):
		m.prompt.press(m, pressed)
	case pressed.Alt:
		// So does an Esc with the key after it.
		pressed.Alt = false
		m.press(tea.KeyMsg{Type: tea.KeyEsc})
		m.press(pressed)
	case m.overlay != nil:
		m.overlay.press(pressed)
	case m.prompt != nil && pressed.Type != tea.KeyCtrlC:
		m.prompt.press(m, pressed)
	default:
		m.notice.Text, m.apps.settled = "", m.apps.settled || m.snapshot() != nil
		dispatch(pressed, slices.Concat(m.top().bindings(), m.globalBindings()))
	}
}

func dispatch(pressed tea.KeyMsg, bindings []binding) {
	if at := slices.IndexFunc(bindings, func(b binding) bool { return key.Matches(pressed, b.Binding) }); at >= 0 {
		bindings[at].run()
	}
}

// KeyGroup is the keys of one screen, for the manual.
type KeyGroup struct {
	Screen string
	Keys   []key.Help
}

// Keys lists every key.
func Keys() []KeyGroup {
	m := &model{attachment: &attachment{}}
	group := func(screen string, bindings []binding) KeyGroup {
		keys := KeyGroup{Screen: screen}
		for _, b := range bindings {
			if screen == "Moving" || !slices.ContainsFunc(moving(nil, nil), func(common binding) bool { return common.Help() == b.Help() }) {
				keys.Keys = append(keys.Keys, b.Help())
			}
		}
		return keys
	}
	return []KeyGroup{
		group("Everywhere", m.globalBindings()), group("Moving", moving(nil, nil)), group("Applications", newAppsScreen(m).bindings()),
		group("Details", (&detailsScreen{pager: pager{m: m}}).bindings()), group("Sizing", (&sizingScreen{pager: pager{m: m}}).bindings()),
		group("Logs", (&logsScreen{m: m}).bindings()), group("Queues", newQueuesScreen(m).bindings()), group("Nodes", newNodesScreen(m).bindings()),
		group("Services", newServicesScreen(m).bindings()), group("Tuning", (&tuningScreen{pager: pager{m: m}}).bindings()),
		group("Users", newUsersScreen(m).bindings()),
	}
}
