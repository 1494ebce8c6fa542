// Package output writes results: aligned and coloured for a terminal, tab-separated for a pipe, or as JSON.
package output

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/plain"
	"github.com/yarntop/yarntop/yarnclient/wire"
)

// unlimited is the width of a pipe: nothing is cut or wrapped.
const unlimited = 1 << 20

// Printer writes to one stream.
type Printer struct {
	Out      io.Writer
	Terminal bool
	Width    int
	Theme    *draw.Theme
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// New makes a printer that suits its stream.
func New(out io.Writer, getenv func(string) string) *Printer {
	printer := &Printer{Out: out, Terminal: IsTerminal(out), Width: unlimited, Theme: &draw.Theme{}}
	if !printer.Terminal {
		return printer
	}
	if width, _, _ := term.GetSize(int(out.(*os.File).Fd())); width > 0 {
		printer.Width = width
	}
	switch {
	case getenv("TERM") == "dumb":
	case getenv("NO_COLOR") != "":
		printer.Theme = &draw.Mono
	default:
		printer.Theme = &draw.Colour
	}
	return printer
}

// Lines writes lines in full; the terminal wraps the long ones.
func (p *Printer) Lines(lines ...draw.Line) error {
	out := bufio.NewWriter(p.Out)
	for _, line := range lines {
		_, _ = out.WriteString(strings.TrimRight(p.Theme.Render(line, unlimited), " ") + "\n")
	}
	return out.Flush()
}

// Say writes one remark. It is for standard error, where a failure to write has nobody to be told to.
func (p *Printer) Say(format string, values ...any) {
	_ = p.Lines(draw.Line{draw.Plain.Of(fmt.Sprintf(format, values...))})
}

// JSON writes a value. Characters that a terminal would act on are escaped, not dropped.
func (p *Printer) JSON(value any) error {
	encoded, err := json.Marshal(value, wire.Options, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(p.Out)
	for _, r := range string(encoded) {
		if r >= utf8.RuneSelf-1 && plain.Unsafe(r) {
			_, _ = fmt.Fprintf(out, `\u%04x`, r)
		} else {
			_, _ = out.WriteRune(r)
		}
	}
	_ = out.WriteByte('\n')
	return out.Flush()
}

// Cell is one value of a table: as people read it, and whole for a pipe.
type Cell struct {
	Shown draw.Span
	Raw   string
	Right bool
	// Minor cells give way, the last first, on a terminal that is too narrow for the table.
	Minor bool
}

// AsMinor marks a cell as Minor.
func (c Cell) AsMinor() Cell {
	c.Minor = true
	return c
}

// Text is a cell of text that others may have written.
func Text(text string) Cell { return Styled(draw.Plain.Of(text)) }

// Styled is Text with a style.
func Styled(span draw.Span) Cell {
	raw := plain.Line(span.Text)
	// A spreadsheet would run such a cell as a formula, or read past the tab to a closing quote.
	if first := strings.TrimLeft(raw, " "); first != "" && strings.ContainsRune(`=+-@"`, rune(first[0])) {
		raw = "'" + raw
	}
	return Cell{Shown: span, Raw: raw}
}

// Number is a cell for a figure that may be unknown: a dash on a terminal, and empty in a pipe.
func Number(value yarnclient.Maybe[int64], show func(int64) string) Cell {
	if !value.Known {
		return Cell{Shown: draw.Faint.Of("–"), Right: true}
	}
	return Cell{Shown: draw.Plain.Of(show(value.Value)), Raw: strconv.FormatInt(value.Value, 10), Right: true}
}

// Count is a Number that is shown as it is.
func Count(value yarnclient.Maybe[int64]) Cell {
	return Number(value, func(n int64) string { return strconv.FormatInt(n, 10) })
}

// Memory is a Number in MiB.
func Memory(mb yarnclient.Maybe[int64]) Cell { return Number(mb, units.Memory) }

// Table writes rows. A pipe gets no header.
func (p *Printer) Table(header []string, count int, row func(int) []Cell) error {
	if !p.Terminal {
		out := bufio.NewWriterSize(p.Out, 64<<10)
		for i := range count {
			separator := ""
			for _, cell := range row(i) {
				_, _ = out.WriteString(separator)
				_, _ = out.WriteString(cell.Raw)
				separator = "\t"
			}
			_ = out.WriteByte('\n')
		}
		return out.Flush()
	}
	const widest = 40
	rows, widths := make([][]Cell, count+1), make([]int, len(header))
	for i := range count {
		rows[i+1] = row(i)
	}
	for column, title := range header {
		rows[0] = append(rows[0], Cell{Shown: draw.Bold.Of(title), Right: count > 0 && rows[1][column].Right})
	}
	for _, cells := range rows {
		for column := range cells {
			if column < len(header)-1 {
				cells[column].Shown.Text = draw.Cut(cells[column].Shown.Text, widest)
			}
			widths[column] = max(widths[column], draw.Line{cells[column].Shown}.Width())
		}
	}
	if count > 0 {
		narrow(widths, rows[1], p.Width)
	}
	lines := make([]draw.Line, len(rows))
	for i, cells := range rows {
		for column, cell := range cells {
			if widths[column] == 0 {
				continue
			}
			cell.Shown.Text = draw.Cut(cell.Shown.Text, widths[column])
			padding := draw.Plain.Of(draw.Spaces(widths[column] - draw.Line{cell.Shown}.Width()))
			if cell.Right {
				lines[i] = append(lines[i], padding, cell.Shown, draw.Plain.Of("  "))
			} else {
				lines[i] = append(lines[i], cell.Shown, padding, draw.Plain.Of("  "))
			}
		}
	}
	return p.Lines(lines...)
}

// narrow sets the widths of minor columns to zero until the table fits, and then shortens the names in its second column.
func narrow(widths []int, sample []Cell, room int) {
	needed := -2
	for _, width := range widths {
		needed += width + 2
	}
	for column := len(widths) - 1; column >= 0 && needed > room; column-- {
		if sample[column].Minor {
			needed, widths[column] = needed-widths[column]-2, 0
		}
	}
	const shortestName = 12
	if slices.Contains(widths, 0) && needed > room && widths[1] > shortestName {
		widths[1] = max(shortestName, widths[1]-(needed-room))
	}
}
