package draw

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
)

// Meter is a bar that is filled to a fraction, in eighths of a cell.
func Meter(fraction float64, width int, style Style) Line {
	eighths := int(min(1, max(0, fraction))*float64(8*width) + 0.5)
	bar := strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
	return Line{style.Of(bar), Faint.Of(strings.Repeat("·", width-(eighths+7)/8))}
}

// Sparkline draws the last fractions that fit.
func Sparkline(fractions []float64, width int) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	var out strings.Builder
	for _, fraction := range fractions[max(0, len(fractions)-max(0, width)):] {
		out.WriteRune(levels[int(min(1, max(0, fraction))*7+0.5)])
	}
	return out.String()
}

// Box frames a body, with a title in the top border and a remark in the bottom one.
func Box(title, remark Line, body []Line, width, height int, frame Style) []Line {
	border := lipgloss.RoundedBorder()
	edge := func(left, fill, right string, text Line) Line {
		if len(text) > 0 {
			text = append(append(Line{Plain.Of(" ")}, text.Fit(min(text.Width(), width-4))...), Plain.Of(" "))
		}
		return append(append(Line{frame.Of(left)}, text...), frame.Of(strings.Repeat(fill, max(0, width-2-text.Width()))+right))
	}
	lines := []Line{edge(border.TopLeft, border.Top, border.TopRight, title)}
	for i := range height - 2 {
		var content Line
		if i < len(body) {
			content = body[i]
		}
		lines = append(lines, append(append(Line{frame.Of(border.Left)}, content.Fit(width-2)...), frame.Of(border.Right)))
	}
	return append(lines, edge(border.BottomLeft, border.Bottom, border.BottomRight, remark))
}

// Indent shifts lines to the right.
func Indent(lines []Line, by int) []Line {
	shifted := make([]Line, len(lines))
	for i, line := range lines {
		shifted[i] = append(Line{Plain.Of(Spaces(by))}, line...)
	}
	return shifted
}
