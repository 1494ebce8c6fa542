package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yarntop/yarntop/ui/draw"
)

const (
	minWidth, minHeight = 60, 14
	noticeFor           = 8 * time.Second
)

// View implements tea.Model. It paints the frame itself, so Bubble Tea is given none.
func (m *model) View() string {
	defer m.Terminal.ReleaseOnPanic()
	m.Terminal.Paint(m.frame(), m.width)
	return ""
}

func (m *model) frame() []draw.Line {
	var lines []draw.Line
	if m.width < minWidth || m.height < minHeight {
		lines = []draw.Line{{draw.Warn.Of("The window is too small:")}, {draw.Plain.Of(fmt.Sprintf("%dx%d is needed.", minWidth, minHeight))}}
	} else {
		lines = m.header()
		height := m.height - len(lines) - 1
		body := padded(m.top().view(m.width, height), height)
		if m.overlay != nil {
			for i, line := range body {
				body[i] = line.In(draw.Faint)
			}
			box := m.overlay.view(min(m.width-4, 110), height)
			copy(body[(height-len(box))/3:], draw.Indent(box, (m.width-box[0].Width())/2))
		}
		lines = append(append(lines, body...), m.footer())
	}
	return padded(lines, m.height)
}

// padded makes exactly this many lines.
func padded(lines []draw.Line, height int) []draw.Line {
	return append(lines, make([]draw.Line, max(0, height-len(lines)))...)[:height]
}

func (m *model) footer() draw.Line {
	switch {
	case m.overlay != nil:
		return nil
	case m.prompt != nil:
		return m.prompt.view(m.width)
	case m.notice.Text != "" && time.Since(m.noticeAt) < noticeFor:
		return draw.Line{draw.Plain.Of(" "), m.notice}
	}
	hints := func(bindings []binding, room int) (line draw.Line) {
		for _, b := range bindings {
			name, _, _ := strings.Cut(b.Help().Key, " ")
			if hint := (draw.Line{draw.Key.Of(" " + name), draw.Plain.Of(" " + b.hint + " ")}); b.hint != "" && line.Width()+hint.Width() <= room {
				line = append(line, hint...)
			}
		}
		return line
	}
	always, own := hints(m.globalBindings(), m.width), m.top().bindings()
	if len(m.stack) > 0 {
		own = slices.Insert(own, 0, bind("esc", "back", "", nil))
	}
	return append(hints(own, m.width-always.Width()), always...)
}

// tabStrip names the main screens in a box's bottom border.
func (m *model) tabStrip() (line draw.Line) {
	for i, name := range tabNames {
		text := fmt.Sprintf("%d %s", i+1, name)
		if i == m.tab {
			line = append(line, draw.Key.Of(text))
		} else {
			line = append(line, draw.Faint.Of(text))
		}
		line = append(line, draw.Plain.Of("  "))
	}
	return line[:len(line)-1]
}

// message fills a box that has no rows to show.
func message(width int, headline draw.Span, advice ...string) []draw.Line {
	page := draw.NewPage(width - 8)
	page.Add()
	page.Wrap(draw.Plain.Of(""), headline)
	for _, text := range advice {
		page.Add()
		page.Item(draw.Plain.Of(""), text)
	}
	return draw.Indent(page.Lines, 3)
}
