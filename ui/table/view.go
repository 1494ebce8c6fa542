package table

import (
	"github.com/yarntop/yarntop/ui/draw"
)

// Column describes one column.
type Column[T any] struct {
	Title string
	// Width is the least it takes, and Max the most (Width when zero).
	Width, Max int
	// Text, if set, lets it stop growing once the longest text fits. Cell defaults to it.
	Text func(T) string
	Cell func(row T, width int) draw.Span
	// Drop says which columns go when room is short: the highest first, and never 0.
	Drop  int
	Right bool
	// Spill lets a long cell run on into the next column when that is empty.
	Spill bool
	// Compare must break every tie, so that rows do not shuffle.
	Compare func(a, b T) int
}

func (t *Table[T]) measure() {
	t.natural = t.natural[:0]
	for _, column := range t.Columns {
		most := max(column.Width, column.Max)
		natural := most
		if column.Text != nil {
			natural = max(column.Width, len(column.Title)+1)
			for _, row := range t.given {
				if natural = max(natural, len(column.Text(row))); natural >= most {
					break
				}
			}
		}
		t.natural = append(t.natural, min(natural, most))
	}
}

const gutter = 2

// layout gives each column its width, or 0, and returns the gap between them.
func (t *Table[T]) layout(width int) (widths []int, gap int) {
	widths = make([]int, len(t.Columns))
	// Where there is room, a number never touches the text beside it.
	const roomy = 120
	gap = 1 + min(1, width/roomy)
	left, shown := width-gutter, len(t.Columns)
	for i, column := range t.Columns {
		widths[i] = column.Width
		left -= column.Width + gap
	}
	for left < 0 {
		next := 0
		for i, column := range t.Columns {
			if widths[i] > 0 && (widths[next] == 0 || column.Drop > t.Columns[next].Drop) {
				next = i
			}
		}
		if t.Columns[next].Drop == 0 {
			break
		}
		left, widths[next], shown = left+widths[next]+gap, 0, shown-1
	}
	for grown := true; grown; {
		grown = false
		for i := range widths {
			if left > 0 && widths[i] > 0 && i < len(t.natural) && widths[i] < t.natural[i] {
				widths[i], left, grown = widths[i]+1, left-1, true
			}
		}
	}
	return widths, min(3, gap+max(0, left)/shown)
}

// View draws the header and as many rows as fit. Alert gives a one-cell sign for the gutter, and may be nil.
func (t *Table[T]) View(width, height int, alert func(T) draw.Span) []draw.Line {
	t.height = max(1, height-1)
	t.top = max(0, min(max(t.top, t.cursor-t.height+1), t.cursor, len(t.rows)-t.height))
	widths, gap := t.layout(width)
	cells := make([]draw.Span, len(t.Columns))
	for i := range t.Columns {
		cells[i] = draw.Bold.Of(t.Columns[i].Title)
		if t.sortBy == &t.Columns[i] {
			cells[i] = draw.Key.Of(draw.Cut(cells[i].Text, widths[i]-1) + map[bool]string{false: "↓", true: "↑"}[t.reversed])
		}
	}
	lines := []draw.Line{t.line(draw.Line{draw.Plain.Of(draw.Spaces(gutter))}, cells, widths, gap)}
	for n, row := range t.InView() {
		for i, column := range t.Columns {
			switch {
			case widths[i] == 0:
				cells[i] = draw.Span{}
			case column.Cell != nil:
				cells[i] = column.Cell(row, widths[i])
			default:
				cells[i] = draw.Plain.Of(column.Text(row))
			}
		}
		signs := append(make(draw.Line, 0, 2+3*len(cells)), draw.Plain.Of(" "), draw.Plain.Of(" "))
		if t.marks[t.ID(row)] {
			signs[1] = draw.Key.Of("*")
		} else if alert != nil {
			signs[1] = alert(row)
		}
		line := t.line(signs, cells, widths, gap)
		if t.top+n == t.cursor {
			line[0].Text = "▸"
			line = line.Fit(width).Highlighted()
		}
		lines = append(lines, line)
	}
	return lines
}

func (t *Table[T]) line(line draw.Line, cells []draw.Span, widths []int, gap int) draw.Line {
	for i := 0; i < len(cells); i++ {
		cell, width, column := cells[i], widths[i], t.Columns[i]
		if width == 0 {
			continue
		}
		if column.Spill && cells[i+1].Text == "" && widths[i+1] > 0 {
			width, i = width+gap+widths[i+1], i+1
		}
		cell.Text = draw.Cut(cell.Text, width)
		padding := width - draw.Width(cell.Text)
		if column.Right {
			line, padding = append(line, draw.Plain.Of(draw.Spaces(padding))), 0
		}
		if i < len(cells)-1 {
			padding += gap
		}
		line = append(line, cell, draw.Plain.Of(draw.Spaces(padding)))
	}
	return line
}
