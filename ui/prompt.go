package ui

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
)

// prompt is a line of text being typed in the footer. While it is open, letters are text.
type prompt struct {
	label   string
	initial string
	secret  bool
	// choices are what Tab completes to.
	choices []string
	// changed is called on every edit, and with "" on Esc. Either it or done may be nil.
	changed, done func(string)

	input textinput.Model
}

func (m *model) ask(p *prompt) {
	p.input = textinput.New()
	p.input.CharLimit = 1024
	p.input.SetValue(p.initial)
	p.input.Focus()
	m.prompt = p
}

// matches are the choices that contain what has been typed.
func (p *prompt) matches() (found []string) {
	for _, choice := range p.choices {
		if strings.Contains(choice, p.input.Value()) {
			found = append(found, choice)
		}
	}
	return found
}

// editsWords reports whether a key is one of those with alt that move or delete by words.
func (p *prompt) editsWords(pressed tea.KeyMsg) bool {
	keys := p.input.KeyMap
	return key.Matches(pressed, keys.WordForward, keys.WordBackward, keys.DeleteWordForward, keys.DeleteWordBackward)
}

func (p *prompt) press(m *model, pressed tea.KeyMsg) {
	switch pressed.Type {
	case tea.KeyEnter:
		if m.prompt = nil; p.done != nil {
			p.done(p.input.Value())
		}
		return
	case tea.KeyEsc:
		m.prompt = nil
		p.input.SetValue("")
	case tea.KeyTab:
		if found := p.matches(); len(found) > 0 {
			p.input.SetValue(found[0])
			p.input.CursorEnd()
		}
	default:
		// Its commands only blink the cursor, which is drawn here and stands still.
		p.input, _ = p.input.Update(pressed)
	}
	if p.changed != nil {
		p.changed(p.input.Value())
	}
}

func (p *prompt) view(width int) draw.Line {
	text := []rune(p.input.Value() + " ")
	if p.secret {
		text = []rune(strings.Repeat("*", len(text)-1) + " ")
	}
	at := p.input.Position()
	from := max(0, at-(width-len(p.label))/2)
	line := draw.Line{draw.Key.Of(" " + p.label), draw.Plain.Of(string(text[from:at])), draw.Selected.Of(string(text[at])), draw.Plain.Of(string(text[at+1:]))}
	if found := p.matches(); len(found) > 0 {
		line = append(line, draw.Faint.Of("  tab: "+units.List(found, 8)))
	}
	return line
}

// chooser asks for one of a few options. Choosing changes nothing by itself: any plan that follows is confirmed.
type chooser struct {
	m       *model
	title   string
	options []option
	at      int
}

type option struct {
	text string
	run  func()
}

func (c *chooser) press(pressed tea.KeyMsg) {
	dispatch(pressed, append(moving(func(by int) { c.at = max(0, min(c.at+by, len(c.options)-1)) }, func() int { return 10 }),
		bind("esc q ctrl+c", "", "", func() { c.m.overlay = nil }),
		bind("enter", "", "", func() {
			c.m.overlay = nil
			c.options[c.at].run()
		})))
}

func (c *chooser) view(width, height int) []draw.Line {
	shown := min(len(c.options), height-2)
	first := max(0, c.at-shown+1)
	var body []draw.Line
	for i := first; i < first+shown; i++ {
		line := draw.Line{draw.Plain.Of("  " + c.options[i].text)}
		if i == c.at {
			line = draw.Line{draw.Selected.Of("▸ " + c.options[i].text + " ")}
		}
		body = append(body, line)
	}
	return draw.Box(draw.Line{draw.Bold.Of(c.title)}, draw.Line{draw.Plain.Of("enter chooses · esc cancels")}, body, width, shown+2, draw.Accent)
}
