package ui

import (
	"cmp"
	"fmt"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/ui/table"
	"github.com/yarntop/yarntop/yarnclient"
)

type nodesScreen struct{ derived[advisor.NodeUse] }

func newNodesScreen(m *model) *nodesScreen {
	type row = *advisor.NodeUse
	s := &nodesScreen{}
	s.m, s.name, s.derive = m, "Nodes", advisor.Nodes
	s.table.ID = func(n row) string { return n.ID }
	s.table.Search = func(n row, into []string) []string {
		return append(into, n.ID, n.State, n.Partition, n.Rack, n.HealthReport)
	}
	s.table.Columns = []table.Column[row]{
		{Title: "NODE", Width: 16, Max: 50, Text: func(n row) string { return n.ID }, Compare: func(a, b row) int { return cmp.Compare(a.ID, b.ID) }},
		{Title: "STATE", Width: 9, Max: 15, Text: func(n row) string { return n.State }, Cell: func(n row, _ int) draw.Span { return ops.NodeStateSpan(*n) }},
		{Title: "LABEL", Width: 5, Max: 16, Drop: 1, Text: func(n row) string { return n.Partition }},
		{Title: "MEMORY", Width: 13, Max: 15, Right: true, Cell: func(n row, _ int) draw.Span {
			if !n.TotalMB.Known {
				return dash
			}
			return draw.Plain.Of(units.MemoryOf(n.UsedMB.Value, "/", n.TotalMB.Value))
		}},
		{Title: "FREE SLOT", Width: 10, Right: true, Cell: func(n row, _ int) draw.Span { return memoryCell(n.FreeMB) },
			Compare: func(a, b row) int {
				return cmp.Or(cmp.Compare(b.FreeMB.Value, a.FreeMB.Value), cmp.Compare(a.ID, b.ID))
			}},
		{Title: "VCORES", Width: 7, Drop: 3, Right: true, Cell: func(n row, _ int) draw.Span {
			if !n.TotalVCores.Known {
				return dash
			}
			return draw.Plain.Of(fmt.Sprintf("%d/%d", n.UsedVCores.Value, n.TotalVCores.Value))
		}},
		{Title: "CONTAINERS", Width: 10, Drop: 4, Right: true, Cell: func(n row, _ int) draw.Span { return countCell(yarnclient.Known(n.Containers)) }},
		{Title: "HEALTH", Width: 16, Max: 130, Drop: 2, Text: func(n row) string { return n.HealthReport }},
	}
	return s
}

func (s *nodesScreen) bindings() []binding {
	return s.keys(s.sortKey("N", "NODE", "name"), s.sortKey("M", "FREE SLOT", "the largest free slot"),
		bind("O", "", "the default order: the sick first", func() { s.table.SortBy("") }))
}

func (s *nodesScreen) view(width, height int) []draw.Line {
	return s.draw(width, height, layout[*advisor.NodeUse]{
		empty: s.nothing(width, yarnclient.PartNodes, "No NodeManager has registered"),
		alert: func(n *advisor.NodeUse) draw.Span { return draw.Bad.Of(map[bool]string{true: "!", false: " "}[n.Sick]) },
		panel: func(n *advisor.NodeUse, page *draw.Page) {
			page.Item(draw.Bold.Of(""), n.ID+": "+cmp.Or(n.HealthReport, "no health report; rack "+n.Rack))
		},
	})
}
