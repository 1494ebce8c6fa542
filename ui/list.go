package ui

import (
	"fmt"

	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/table"
)

// list is what the main screens share: a table in a box, with a filter, and a panel on the current row.
type list[T any] struct {
	m     *model
	name  string
	table table.Table[T]
}

func (l *list[T]) keys(own ...binding) []binding {
	own = append(own, bind("/", "filter", "filter; all words must match, and a leading ! inverts", func() {
		l.m.ask(&prompt{label: "/", initial: l.table.Filter(), changed: l.table.SetFilter})
	}))
	return append(own, moving(l.table.Move, l.table.PageSize)...)
}

func (l *list[T]) sortKey(keys, title, help string) binding {
	return bind(keys, "", "sort by "+help+"; again to reverse", func() { l.table.SortBy(title) })
}

func (l *list[T]) markKey() binding {
	return bind("space", "mark", "mark or unmark", func() {
		l.table.ToggleMark()
		l.table.Move(1)
	})
}

// targets are the rows to act on. There are none, with a notice, when the filter hides every mark.
func (l *list[T]) targets() []T {
	rows := l.table.Targets()
	if len(rows) == 0 && l.table.Marks() > 0 {
		l.m.say(draw.Warn, "The filter hides every marked row; esc clears it.")
	}
	return rows
}

func (l *list[T]) back() bool {
	switch {
	case l.table.Filter() != "":
		l.table.SetFilter("")
	case l.table.Marks() > 0:
		l.table.ClearMarks()
	default:
		return false
	}
	return true
}

// layout says how a list is drawn. Alert and panel may be nil.
type layout[T any] struct {
	empty []draw.Line
	alert func(T) draw.Span
	panel func(row T, page *draw.Page)
}

func (l *list[T]) draw(width, height int, how layout[T]) []draw.Line {
	m := l.m
	listed, all := l.table.Counts()
	title := draw.Line{draw.Bold.Of(l.name), draw.Plain.Of(fmt.Sprintf(" %d", all))}
	if filter := l.table.Filter(); filter != "" {
		title = draw.Line{title[0], draw.Plain.Of(fmt.Sprintf(" %d of %d ", listed, all)), draw.Accent.Of("/" + filter)}
	}
	if marks := l.table.Marks(); marks > 0 {
		title = append(title, draw.Key.Of(fmt.Sprintf("  %d marked", marks)))
	}
	panelHeight := 0
	if how.panel != nil && height >= 14 {
		panelHeight = min(2+height/16, 5)
	}
	var body []draw.Line
	switch {
	case m.overview.Report == nil && m.overview.Err != nil:
		title, body = title[:1], message(width, draw.Bad.Of("The ResourceManager cannot be reached"), m.overview.Err.Error(), m.retrying())
	case m.overview.Report == nil:
		title, body = title[:1], message(width, draw.Faint.Of("Loading from "+m.cluster.RM.Endpoint().Root+"…"))
	case all == 0:
		body = how.empty
	case listed == 0:
		body = message(width, draw.Warn.Of(fmt.Sprintf("None of the %d rows matches the filter", all)), "Esc clears it.")
	default:
		body = l.table.View(width-2, height-2-panelHeight, how.alert)
	}
	frame := draw.Faint
	if m.overview.Report != nil && m.stale() {
		frame = draw.Bad
	}
	page := draw.NewPage(width - 2)
	if row, ok := l.table.Current(); ok && panelHeight > 0 {
		how.panel(row, page)
	}
	return append(draw.Box(title, m.tabStrip(), body, width, height-panelHeight, frame), draw.Indent(page.Lines, 1)...)
}

func (m *model) retrying() string {
	if m.overview.Stopped {
		return "Polling has stopped, so that the account is not locked."
	}
	return "yarntop keeps trying. Give another address with --rm, or look around with --demo."
}

// onRow makes a key act on the current row.
func (l *list[T]) onRow(act func(T)) func() {
	return func() {
		if row, ok := l.table.Current(); ok {
			act(row)
		}
	}
}
