package ui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/ui/table"
	"github.com/yarntop/yarntop/yarnclient"
)

var dash = draw.Faint.Of("–")

func memoryCell(mb yarnclient.Maybe[int64]) draw.Span {
	if !mb.Known {
		return dash
	}
	return draw.Plain.Of(units.Memory(mb.Value))
}

func countCell(count yarnclient.Maybe[int64]) draw.Span {
	if !count.Known {
		return dash
	}
	return draw.Plain.Of(fmt.Sprint(count.Value))
}

// byID breaks a comparison's ties.
func byID(compare func(a, b *appRow) int) func(a, b *appRow) int {
	return func(a, b *appRow) int {
		if order := compare(a, b); order != 0 {
			return order
		}
		return yarnclient.CompareApps(a.App, b.App)
	}
}

func textColumn(title string, width, most, drop int, text func(*appRow) string) table.Column[*appRow] {
	return table.Column[*appRow]{Title: title, Width: width, Max: most, Drop: drop, Text: text, Compare: byID(func(a, b *appRow) int { return strings.Compare(text(a), text(b)) })}
}

func (s *appsScreen) columns() []table.Column[*appRow] {
	queue := textColumn("QUEUE", 8, 32, 3, func(row *appRow) string { return strings.TrimPrefix(row.Queue, "root.") })
	usage := func(row *appRow, value int64) yarnclient.Maybe[int64] {
		return yarnclient.KnownIf(row.Usage.Known && row.Usage.Value.Containers > 0, value)
	}
	return []table.Column[*appRow]{
		{Title: "ID", Width: 5, Max: 6, Right: true, Compare: byID(func(_, _ *appRow) int { return 0 }), Cell: func(row *appRow, width int) draw.Span {
			number := row.ID[strings.LastIndexByte(row.ID, '_')+1:]
			if len(number) < width {
				return draw.Plain.Of("…" + number)
			}
			return draw.Plain.Of(strings.Repeat("…", min(1, len(number)-width)) + number[len(number)-width+min(1, len(number)-width):])
		}},
		textColumn("NAME", 13, 70, 0, func(row *appRow) string { return row.Name }),
		textColumn("USER", 6, 20, 1, func(row *appRow) string { return row.User }),
		queue,
		textColumn("TYPE", 9, 12, 6, func(row *appRow) string { return row.Type }),
		{Title: "STATE", Width: 8, Max: 10, Cell: func(row *appRow, _ int) draw.Span { return ops.StateSpan(row.App) },
			Compare: byID(func(a, b *appRow) int { return cmp.Compare(a.Outcome(), b.Outcome()) })},
		{Title: "AGE", Width: 4, Right: true, Compare: byID(func(a, b *appRow) int { return a.Started.Compare(b.Started) }), Cell: func(row *appRow, _ int) draw.Span {
			if age := row.Age(s.m.now()); age.Known {
				return draw.Plain.Of(units.Duration(age.Value))
			}
			return dash
		}},
		{Title: "MEMORY", Width: 8, Right: true, Compare: byID(func(a, b *appRow) int { return cmp.Compare(b.Usage.Value.Held.MB, a.Usage.Value.Held.MB) }), Cell: func(row *appRow, _ int) draw.Span {
			cell := memoryCell(usage(row, row.Usage.Value.Held.MB))
			if row.Hidden {
				return draw.Faint.Of("hidden")
			} else if row.Runaway != "" {
				cell.Style = draw.Warn
			}
			return cell
		}},
		{Title: "CONTAINERS", Width: 10, Drop: 7, Right: true, Cell: func(row *appRow, _ int) draw.Span { return countCell(usage(row, row.Usage.Value.Containers)) }},
		{Title: "EXECUTORS", Width: 13, Max: 22, Spill: true, Cell: s.executorsCell},
		{Title: "RECOMMENDED", Width: 11, Max: 17, Drop: 2, Cell: s.recommendedCell},
		{Title: "NOTE", Width: 16, Max: 64, Drop: 4, Cell: s.noteCell},
	}
}

// compact drops the spaces of a shape that would not fit with them.
func compact(shape string, width int) string {
	if draw.Width(shape) > width {
		return strings.ReplaceAll(shape, " ", "")
	}
	return shape
}

func (s *appsScreen) actual(row *appRow) (yarnclient.Maybe[sizing.Actual], []sizing.Flag) {
	cluster, site := s.m.cluster, s.m.overview.Fits[row.Queue].Site
	if len(site.Groups) == 0 {
		site = sizing.Site{Step: s.m.snapshot().Step(), EnforcesVCores: s.m.snapshot().EnforcesVCores()}
	}
	facts := cluster.Spark.Cached(row.ID)
	actual := site.ActualOf(row.App, facts, nil)
	if !actual.Known || row.State.Ended() {
		return actual, nil
	}
	flags := append(site.Flags(row.App, actual.Value, facts, cluster.Thresholds.IdleAfter, cluster.Now()), site.SpareHeap(facts)...)
	if quiet := cluster.IdleFor(row.ID); quiet > 0 {
		flags = []sizing.Flag{{Label: "idle " + units.Duration(quiet), Text: "This notebook has run nothing for " + units.Duration(quiet) + "."}}
	}
	return actual, flags
}

func (s *appsScreen) executorsCell(row *appRow, width int) draw.Span {
	if row.Wait.Known && (row.State.Waiting() || row.Stuck) {
		style, label := draw.Warn, row.Wait.Value.Label()
		if row.Stuck {
			style = draw.Bad
		}
		if !s.m.snapshot().Holds(yarnclient.PartAsks) {
			label = "…"
		}
		return style.Of(map[bool]string{true: "waits: ", false: "starved: "}[row.State.Waiting()] + label)
	}
	actual, flags := s.actual(row)
	if !actual.Known {
		return draw.Span{}
	}
	text := compact(actual.Value.String(), width)
	if len(flags) > 0 {
		return draw.Warn.Of(text)
	}
	return draw.Plain.Of(text)
}

// withNotes is the width from which the NOTE column is shown; below it, a flag takes the place of the recommendation.
const withNotes = 112

// recommendedCell is a ceiling and is drawn as one, so that it never reads as advice to grow.
func (s *appsScreen) recommendedCell(row *appRow, width int) draw.Span {
	fit := s.m.overview.Fits[row.Queue]
	if !row.IsSpark() || row.State != yarnclient.Running || row.Stuck {
		return draw.Span{}
	}
	if _, flags := s.actual(row); len(flags) > 0 && s.m.width < withNotes {
		return draw.Warn.Of(flags[0].Label)
	}
	if !fit.Fits() {
		return dash
	}
	return draw.Faint.Of(compact("≤"+fit.Shape.String(), width))
}

func (s *appsScreen) noteCell(row *appRow, _ int) draw.Span {
	var notes []string
	_, flags := s.actual(row)
	for _, flag := range flags {
		notes = append(notes, flag.Label)
	}
	if row.Runaway != "" {
		notes = append(notes, "runaway? "+row.Runaway)
	}
	if row.Wait.Known && !row.State.Waiting() && !row.Stuck && len(notes) == 0 {
		return draw.Faint.Of("wants more: " + row.Wait.Value.Label())
	}
	return draw.Warn.Of(strings.Join(notes, ", "))
}

// panel says the most useful thing about the current row, from what has been polled alone.
func (s *appsScreen) panel(row *appRow, page *draw.Page) {
	snapshot := s.m.snapshot()
	if row.Runaway != "" {
		page.Wrap(draw.Warn.Of("▲ "), draw.Plain.Of(row.Name+" "+row.Runaway+"."))
	}
	if row.Wait.Known && snapshot.Holds(yarnclient.PartAsks) {
		page.Item(draw.Plain.Of(""), row.Wait.Value.Sentence(row.App))
		if s.holders.row != row {
			s.holders.row, s.holders.text = row, advisor.HeldByText(snapshot, row.App, row.Wait.Value)
		}
		page.Add(draw.Key.Of("enter"), draw.Plain.Of(": the ways out. "), draw.Faint.Of(s.holders.text))
	}
	_, flags := s.actual(row)
	for _, flag := range flags {
		page.Item(draw.Warn.Of("! "), flag.Text)
	}
	page.Add(draw.Bold.Of(row.Name), draw.Plain.Of("  "+row.ID+"  "+row.User+"  "+row.Queue))
	if first, _, _ := strings.Cut(strings.TrimSpace(row.Diagnostics), "\n"); row.State.Ended() {
		page.Aside(0, first)
	} else if fit := s.m.overview.Fits[row.Queue]; row.IsSpark() && fit.Fits() && !row.Wait.Known {
		page.Aside(0, fmt.Sprintf("When free, %s grants at most %s. A ~ marks an estimate.", row.Queue, fit.Shape))
	}
}
