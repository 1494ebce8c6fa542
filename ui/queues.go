package ui

import (
	"cmp"
	"fmt"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/table"
	"github.com/yarntop/yarntop/yarnclient"
)

type queuesScreen struct{ derived[advisor.QueueUse] }

func newQueuesScreen(m *model) *queuesScreen {
	type row = *advisor.QueueUse
	s := &queuesScreen{}
	s.m, s.name, s.derive = m, "Queues", advisor.Queues
	s.table.ID = func(q row) string { return q.Partition + " " + q.Path }
	s.table.Search = func(q row, into []string) []string { return append(into, q.Path, q.Partition) }
	size := func(title string, drop int, mb func(row) yarnclient.Maybe[int64]) table.Column[row] {
		return table.Column[row]{Title: title, Width: max(8, len(title)), Drop: drop, Right: true, Cell: func(q row, _ int) draw.Span { return memoryCell(mb(q)) }}
	}
	s.table.Columns = []table.Column[row]{
		{Title: "QUEUE", Width: 12, Max: 50, Text: queueLabel},
		{Title: "OF CEILING", Width: 10, Max: 30, Drop: 3, Cell: func(q row, width int) draw.Span {
			meter := draw.Meter(float64(q.UsedMB)/float64(max(1, q.CeilingMB)), width, draw.Good)
			return queueStyle(q, m.cluster.Thresholds).Of(meter[0].Text + meter[1].Text)
		}},
		size("USED", 0, func(q row) yarnclient.Maybe[int64] { return yarnclient.Known(q.UsedMB) }),
		size("GUARANTEE", 0, func(q row) yarnclient.Maybe[int64] { return yarnclient.Known(q.GuaranteeMB) }),
		size("CEILING", 0, func(q row) yarnclient.Maybe[int64] { return yarnclient.Known(q.CeilingMB) }),
		{Title: "AM USED/LIMIT", Width: 13, Max: 15, Drop: 1, Right: true, Cell: func(q row, _ int) draw.Span {
			if !q.AMLimitMB.Known {
				return dash
			}
			return draw.Plain.Of(units.MemoryOf(q.AMUsedMB.Value, "/", q.AMLimitMB.Value))
		}},
		size("PER USER", 4, func(q row) yarnclient.Maybe[int64] { return q.UserLimitMB }),
		{Title: "RUN+WAIT", Width: 9, Max: 11, Drop: 2, Right: true, Cell: func(q row, _ int) draw.Span {
			if q.Waiting > 0 {
				return draw.Warn.Of(fmt.Sprintf("%d+%d", q.Running, q.Waiting))
			}
			return draw.Plain.Of(fmt.Sprint(q.Running))
		}},
		{Title: "USERS", Width: 20, Max: 90, Drop: 5, Cell: func(q row, _ int) draw.Span { return draw.Faint.Of(usersOf(q)) }},
	}
	return s
}

func queueLabel(q *advisor.QueueUse) string {
	label := draw.Spaces(2*q.Depth) + q.Name
	if q.Partition != "" {
		label += " [" + q.Partition + "]"
	}
	if q.Stopped {
		label += " (stopped)"
	}
	return label
}

// queueStyle shows a queue that borrows, and one that is at its ceiling.
func queueStyle(q *advisor.QueueUse, thresholds advisor.Thresholds) draw.Style {
	if q.UsedMB > 0 && 100*float64(q.UsedMB) >= thresholds.SaturatedPercent*float64(q.CeilingMB) {
		return draw.Bad
	} else if q.UsedMB > q.GuaranteeMB {
		return draw.Warn
	}
	return draw.Good
}

func usersOf(q *advisor.QueueUse) string {
	const most = 5
	users := make([]string, len(q.Users))
	for i, user := range q.Users[:min(len(q.Users), most)] {
		users[i] = user.User + " " + memoryCell(user.MemoryMB).Text
	}
	return units.List(users, most)
}

func (s *queuesScreen) bindings() []binding {
	return s.keys(
		bind("enter", "its apps", "its applications", s.onRow(func(q *advisor.QueueUse) { s.m.showApps("queue:" + q.Path) })),
		bind("s", "size", "the Spark executors that fit it", s.onRow(func(q *advisor.QueueUse) {
			(&sizingScreen{pager: pager{m: s.m}, queue: q.Path, partition: yarnclient.Known(q.Partition)}).open()
		})),
	)
}

func (s *queuesScreen) view(width, height int) []draw.Line {
	return s.draw(width, height, layout[*advisor.QueueUse]{
		empty: s.nothing(width, yarnclient.PartQueues, "There are no queues"),
		panel: func(q *advisor.QueueUse, page *draw.Page) {
			text := fmt.Sprintf(" uses %d%% of its guarantee", 100*q.UsedMB/max(1, q.GuaranteeMB))
			if q.UserLimitMB.Known {
				text += "; one user gets at most " + units.Memory(q.UserLimitMB.Value)
			}
			if q.MaxRunningApps.Known {
				text += "; " + units.Count(q.MaxRunningApps.Value, "app") + " at once"
			}
			page.Add(draw.Bold.Of(q.Path), draw.Plain.Of(text))
			page.Aside(0, "Used by "+cmp.Or(usersOf(q), "nobody"))
		},
	})
}
