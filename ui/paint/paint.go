// Package paint owns the terminal while the screen is open, and writes only what has changed, when it changes.
// Bubble Tea's own renderer wakes for every frame and rewrites whole lines, which cost more than all the rest of a quiet screen.
package paint

import (
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/yarntop/yarntop/ui/draw"
)

// Painter remembers what a terminal shows.
type Painter struct {
	Out   io.Writer
	Theme *draw.Theme

	shown []draw.Line
	width int
}

// Paint shows a frame.
func (p *Painter) Paint(frame []draw.Line, width int) error {
	var out strings.Builder
	if len(frame) != len(p.shown) || width != p.width {
		p.shown, p.width = make([]draw.Line, len(frame)), width
		out.WriteString(ansi.EraseEntireScreen)
	}
	for row, line := range frame {
		if !slices.Equal(line, p.shown[row]) {
			p.paintLine(&out, row, p.shown[row].Fit(width), line.Fit(width))
			p.shown[row] = slices.Clone(line)
		}
	}
	if out.Len() == 0 {
		return nil
	}
	_, err := io.WriteString(p.Out, out.String())
	return err
}

// paintLine writes the spans between those that two fitted lines begin and end with.
func (p *Painter) paintLine(out *strings.Builder, row int, old, line draw.Line) {
	column, erase := 0, ""
	if slices.ContainsFunc(old, widthMayDiffer) || slices.ContainsFunc(line, widthMayDiffer) {
		out.WriteString(ansi.CursorPosition(1, row+1) + ansi.EraseEntireLine + p.Theme.Render(line[:len(line)-1], p.width))
		return
	}
	for len(old) > 1 && len(line) > 1 && old[0] == line[0] {
		column, old, line = column+draw.Width(line[0].Text), old[1:], line[1:]
	}
	if padding := line[len(line)-1]; padding != old[len(old)-1] && padding.Text != "" {
		line, erase = line[:len(line)-1], ansi.EraseLineRight
	} else {
		for len(old) > 0 && len(line) > 0 && old[len(old)-1] == line[len(line)-1] {
			old, line = old[:len(old)-1], line[:len(line)-1]
		}
	}
	out.WriteString(ansi.CursorPosition(column+1, row+1) + p.Theme.Render(line, p.width-column) + erase)
}

// widthMayDiffer reports whether terminals may disagree on how wide a span is, so that columns after it cannot be trusted.
func widthMayDiffer(span draw.Span) bool {
	return strings.ContainsFunc(span.Text, func(r rune) bool {
		const softHyphen, latinEnd, arrows, arrowsEnd, boxes, shapesEnd = 0xAD, 0x250, 0x2190, 0x2194, 0x2500, 0x25FB
		return r == softHyphen || r >= latinEnd && !strings.ContainsRune("…–≤✓✗•", r) && (r < arrows || r >= arrowsEnd) && (r < boxes || r >= shapesEnd)
	})
}
