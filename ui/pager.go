package ui

import (
	"fmt"
	"time"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
)

// pager scrolls prose in a box.
type pager struct {
	m              *model
	offset, height int
}

func (p *pager) keys(own ...binding) []binding {
	return append(own, moving(func(by int) { p.offset = max(0, p.offset+by) }, func() int { return p.height })...)
}

func (*pager) back() bool { return false }

func (p *pager) draw(title string, width, height int, write func(*draw.Page)) []draw.Line {
	page := draw.NewPage(min(width-4, 160))
	write(page)
	p.height = height - 2
	p.offset = max(0, min(p.offset, len(page.Lines)-p.height))
	var remark draw.Line
	if more := len(page.Lines) - p.offset - p.height; more > 0 {
		remark = draw.Line{draw.Accent.Of(fmt.Sprintf("↓ %d more", more))}
	}
	shown := page.Lines[p.offset:min(len(page.Lines), p.offset+p.height)]
	return draw.Box(draw.Line{draw.Bold.Of(title)}, remark, draw.Indent(shown, 1), width, height, draw.Faint)
}

// textScreen is a page with no keys of its own.
type textScreen struct {
	pager
	title string
	write func(*draw.Page)
}

func (m *model) showText(title string, write func(*draw.Page)) {
	if open, ok := m.top().(*textScreen); !ok || open.title != title {
		m.push(&textScreen{pager{m: m}, title, write})
	}
}

func (s *textScreen) bindings() []binding { return s.keys() }
func (s *textScreen) view(width, height int) []draw.Line {
	return s.draw(s.title, width, height, s.write)
}
func (*textScreen) refresh() {}

// asOf dates, in its title, a page that does not follow the polls.
func asOf(read time.Time) string {
	if age := time.Since(read.Round(0)); !read.IsZero() && age >= time.Minute {
		return " · " + units.Duration(age) + " old: ctrl+r"
	}
	return ""
}
