// Package draw turns styled text into terminal lines. Every span is cleaned on its way out,
// so nothing that others wrote can reach the terminal as anything but text.
package draw

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/yarntop/yarntop/yarnclient/plain"
)

// Style is a role. Roles use the terminal's own 16 colours, so that they suit dark and light themes alike.
type Style uint8

// The styles.
const (
	Plain Style = iota
	Bold
	Faint
	Accent
	Key
	Good
	Warn
	Bad
	Selected
)

// Theme is the escape codes of each style.
type Theme [Selected + 1]string

// The themes. Mono, for NO_COLOR, keeps bold and reverse; the zero Theme writes no codes at all.
var (
	Colour = Theme{Bold: "1", Faint: "2", Accent: "36", Key: "1;36", Good: "32", Warn: "33", Bad: "1;31", Selected: "7"}
	Mono   = Theme{Bold: "1", Faint: "2", Key: "1", Bad: "1", Selected: "7"}
)

// Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// Of makes a span.
func (s Style) Of(text string) Span { return Span{text, s} }

// Line is a row of spans.
type Line []Span

// Width is how many cells clean text takes.
func Width(text string) int {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return ansi.StringWidth(text)
		}
	}
	return len(text)
}

// Width is how many cells the line takes.
func (l Line) Width() (width int) {
	for _, span := range l {
		width += Width(plain.Line(span.Text))
	}
	return width
}

// Cut cleans text and shortens it to a width, with an ellipsis.
func Cut(text string, width int) string {
	// No cell takes more bytes than this in practice, and a huge text must cost no more than a short one.
	const bytesPerCell = 32
	text = plain.Line(text[:min(len(text), bytesPerCell*(max(0, width)+8))])
	if Width(text) <= width {
		return text
	}
	return ansi.Truncate(text, max(0, width), "…")
}

// Spaces is a run of blanks.
func Spaces(count int) string { return strings.Repeat(" ", max(0, count)) }

// Fit cuts or pads a line to exactly this width.
func (l Line) Fit(width int) Line {
	fitted := make(Line, 0, len(l)+1)
	for _, span := range l {
		span.Text = Cut(span.Text, width)
		width -= Width(span.Text)
		fitted = append(fitted, span)
	}
	return append(fitted, Plain.Of(Spaces(width)))
}

// Render writes a line in at most this width.
func (t *Theme) Render(line Line, width int) string {
	var out strings.Builder
	current := ""
	for _, span := range line {
		text := Cut(span.Text, width)
		if text == "" {
			continue
		}
		width -= Width(text)
		if code := t[span.Style]; code != current {
			out.WriteString("\x1b[0")
			if code != "" {
				out.WriteString(";" + code)
			}
			out.WriteByte('m')
			current = code
		}
		out.WriteString(text)
	}
	if current != "" {
		out.WriteString("\x1b[0m")
	}
	return out.String()
}

// Apart puts two lines at the two ends of a width. The left one gives way.
func Apart(left, right Line, width int) Line {
	return append(left.Fit(width-right.Width()), right...)
}

// In is the line in one style.
func (l Line) In(style Style) Line {
	styled := make(Line, len(l))
	for i, span := range l {
		styled[i] = style.Of(span.Text)
	}
	return styled
}

// Highlighted is the line as the cursor's row. Meters stay as they are, since in reverse a full one would look empty.
func (l Line) Highlighted() Line {
	highlighted := l.In(Selected)
	for i, span := range l {
		if first, _ := utf8.DecodeRuneInString(span.Text); first >= '█' && first <= '▏' {
			highlighted[i] = span
		}
	}
	return highlighted
}
