package ui

import (
	"cmp"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/table"
	"github.com/yarntop/yarntop/yarnclient"
)

type usersScreen struct{ derived[advisor.UserUse] }

func newUsersScreen(m *model) *usersScreen {
	type row = *advisor.UserUse
	s := &usersScreen{}
	s.m, s.name = m, "Users"
	s.derive = func(s *yarnclient.Snapshot) []advisor.UserUse { return advisor.Users(s.Apps) }
	s.table.ID = func(u row) string { return u.User }
	s.table.Search = func(u row, into []string) []string { return append(into, u.User) }
	most := func(value func(row) yarnclient.Maybe[int64]) func(a, b row) int {
		return func(a, b row) int {
			return cmp.Or(cmp.Compare(value(b).Value, value(a).Value), cmp.Compare(a.User, b.User))
		}
	}
	count := func(title string, drop int, value func(row) yarnclient.Maybe[int64]) table.Column[row] {
		return table.Column[row]{Title: title, Width: len(title) + 1, Drop: drop, Right: true, Compare: most(value), Cell: func(u row, _ int) draw.Span { return countCell(value(u)) }}
	}
	s.table.Columns = []table.Column[row]{
		{Title: "USER", Width: 12, Max: 40, Text: func(u row) string { return u.User }, Compare: func(a, b row) int { return cmp.Compare(a.User, b.User) }},
		{Title: "MEMORY", Width: 8, Right: true, Compare: most(func(u row) yarnclient.Maybe[int64] { return u.MemoryMB }),
			Cell: func(u row, _ int) draw.Span { return memoryCell(u.MemoryMB) }},
		{Title: "OF THE CLUSTER", Width: 14, Max: 40, Drop: 1, Cell: func(u row, width int) draw.Span {
			return draw.Meter(float64(u.MemoryMB.Value)/float64(max(1, m.overview.Report.Whole.Memory.Total)), width, draw.Accent)[0]
		}},
		count("VCORES", 2, func(u row) yarnclient.Maybe[int64] { return u.VCores }),
		count("CONTAINERS", 3, func(u row) yarnclient.Maybe[int64] { return u.Containers }),
		count("RUNNING", 0, func(u row) yarnclient.Maybe[int64] { return yarnclient.Known(u.Running) }),
		count("WAITING", 0, func(u row) yarnclient.Maybe[int64] { return yarnclient.Known(u.Waiting) }),
	}
	return s
}

func (s *usersScreen) bindings() []binding {
	return s.keys(
		bind("enter", "their apps", "their applications", s.onRow(func(u *advisor.UserUse) { s.m.showApps("user:" + u.User) })),
		s.sortKey("U", "USER", "user"), s.sortKey("M", "MEMORY", "memory"), s.sortKey("W", "WAITING", "how many wait"),
	)
}

func (s *usersScreen) view(width, height int) []draw.Line {
	return s.draw(width, height, layout[*advisor.UserUse]{empty: s.nothing(width, yarnclient.PartApps, "Nobody has an application running or waiting")})
}
