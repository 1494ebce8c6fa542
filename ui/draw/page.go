package draw

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/yarntop/yarntop/yarnclient/plain"
)

// Page is prose laid out for one width.
type Page struct {
	Lines []Line
	Width int
}

// NewPage starts an empty page.
func NewPage(width int) *Page { return &Page{Width: max(20, width)} }

// Add appends one line, which is cut and not wrapped.
func (p *Page) Add(spans ...Span) { p.Lines = append(p.Lines, spans) }

// Heading starts a section.
func (p *Page) Heading(title string, more ...Span) {
	if len(p.Lines) > 0 {
		p.Add()
	}
	p.Add(append(Line{Key.Of(title)}, more...)...)
}

// Field is a label and its value.
func (p *Page) Field(label string, value ...Span) {
	p.Add(append(Line{Faint.Of(label + Spaces(max(1, 13-Width(label))))}, value...)...)
}

// Item wraps text behind a lead, such as a bullet.
func (p *Page) Item(lead Span, text string) { p.Wrap(lead, Plain.Of(text)) }

// Aside wraps a remark at an indent.
func (p *Page) Aside(indent int, text string) { p.Wrap(Plain.Of(Spaces(indent)), Faint.Of(text)) }

// Wrap wraps styled text behind a lead.
func (p *Page) Wrap(lead, text Span) {
	indent := Width(lead.Text)
	for _, paragraph := range plain.Lines(text.Text) {
		for line := range strings.SplitSeq(wrap(paragraph, p.Width-indent), "\n") {
			p.Add(lead, text.Style.Of(line))
			lead = Plain.Of(Spaces(indent))
		}
	}
}

// wrap breaks at spaces only, so that a flag or a key can be copied whole.
func wrap(text string, width int) string {
	const hyphenStandIn = "\u2011"
	if Width(text) <= width {
		return text
	}
	return strings.ReplaceAll(ansi.Wrap(strings.ReplaceAll(text, "-", hyphenStandIn), max(1, width), ""), hyphenStandIn, "-")
}
