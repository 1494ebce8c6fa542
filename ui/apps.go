package ui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

type appRow struct {
	*yarnclient.App
	advisor.Verdict
}

// rankApps orders by need of attention: the stuck, then by memory held, then those that have ended, the latest first.
func rankApps(report *advisor.Report) []*appRow {
	s := report.Snapshot
	store := make([]appRow, 0, len(s.Apps)+len(s.Ended))
	rows := make([]*appRow, 0, cap(store))
	for _, app := range slices.Concat(s.Apps, s.Ended) {
		// One that ended since the list of ended ones was made, or the other way round, is in both.
		if !app.State.Ended() || s.App(app.ID) == app {
			store = append(store, appRow{app, report.Verdicts[app.ID]})
			rows = append(rows, &store[len(store)-1])
		}
	}
	tier := func(row *appRow) int {
		if row.Stuck {
			return 0
		} else if row.State.Ended() {
			return 2
		}
		return 1
	}
	slices.SortFunc(rows, func(a, b *appRow) int {
		if order := tier(a) - tier(b); order != 0 || a.Stuck {
			return cmp.Or(order, yarnclient.CompareApps(a.App, b.App))
		}
		return cmp.Or(cmp.Compare(b.Usage.Value.Held.MB, a.Usage.Value.Held.MB), b.Finished.Compare(a.Finished), yarnclient.CompareApps(a.App, b.App))
	})
	return rows
}

type appsScreen struct {
	list[*appRow]
	rows      []*appRow
	showEnded bool
	// settled is set once causes have arrived or a key is pressed. Until then the cursor stays on top of a changing order.
	settled     bool
	askingSpark bool
	// holders is the panel's line for the current row, which takes a pass over all applications.
	holders struct {
		row  *appRow
		text string
	}
}

func newAppsScreen(m *model) *appsScreen {
	s := &appsScreen{list: list[*appRow]{m: m, name: "Applications"}}
	s.table.Columns = s.columns()
	s.table.ID = func(row *appRow) string { return row.ID }
	s.table.Fields = map[string]func(*appRow, string) bool{
		"user": func(row *appRow, user string) bool { return row.User == user },
		"queue": func(row *appRow, path string) bool {
			return yarnclient.InQueue(row.Queue, path) || yarnclient.InQueue(strings.TrimPrefix(row.Queue, "root."), path)
		},
	}
	s.table.Search = func(row *appRow, into []string) []string {
		into = append(into, row.Name, row.User, row.Queue, string(row.Outcome()), row.Type, row.ID[len("application_"):])
		if row.Wait.Known {
			into = append(into, string(row.Wait.Value.Cause()))
		}
		if row.Stuck {
			into = append(into, "stuck")
		}
		// Every id starts alike, so the whole of it counts only for a filter that could be a pasted one.
		if strings.Contains(s.table.Filter(), "n_") {
			into = append(into, row.ID)
		}
		return append(into, row.Tags...)
	}
	return s
}

func (m *model) showApps(filter string) {
	m.apps.table.SetFilter(filter)
	m.switchTab(0)
}

func (s *appsScreen) setRows(rows []*appRow) {
	s.rows = rows
	if first := slices.IndexFunc(rows, func(row *appRow) bool { return row.State.Ended() }); first >= 0 && !s.showEnded {
		rows = rows[:first]
	}
	s.table.SetRows(rows)
	if !s.settled {
		s.table.Move(-len(rows))
		s.settled = s.m.snapshot().Holds(yarnclient.PartAsks)
	}
}

func (s *appsScreen) onCurrent(open func(*yarnclient.App)) func() {
	return s.onRow(func(row *appRow) { open(row.App) })
}

func (s *appsScreen) onTargets(act func([]*yarnclient.App)) func() {
	return func() {
		var apps []*yarnclient.App
		for _, row := range s.targets() {
			apps = append(apps, row.App)
		}
		if len(apps) > 0 {
			act(apps)
		}
	}
}

func (s *appsScreen) bindings() []binding {
	m := s.m
	return slices.Concat(
		[]binding{bind("enter d", "details", "details, why it waits, and the ways out", s.onCurrent(m.openDetails))},
		s.keys(m.appKeys(s.onCurrent, s.onTargets)...),
		[]binding{
			s.markKey(),
			bind("ctrl+a", "", "mark all that are listed", s.table.MarkListed),
			bind("e", "ended", "show or hide those that ended in the last 24 hours", s.toggleEnded),
			s.sortKey("I", "ID", "id"), s.sortKey("N", "NAME", "name"), s.sortKey("U", "USER", "user"), s.sortKey("Q", "QUEUE", "queue"),
			s.sortKey("S", "STATE", "state"), s.sortKey("A", "AGE", "age"), s.sortKey("M", "MEMORY", "memory"),
			bind("O", "", "the default order: stuck first, then by memory", func() { s.table.SortBy("") }),
		})
}

func (s *appsScreen) toggleEnded() {
	if s.m.snapshot() == nil {
		return
	}
	s.showEnded = !s.showEnded
	s.name = map[bool]string{false: "Applications", true: "Applications, with ended"}[s.showEnded]
	s.m.poller.IncludeEnded(s.showEnded)
	s.setRows(s.rows)
}

// refresh asks Spark about the rows in view, one at a time.
func (s *appsScreen) refresh() {
	client := s.m.cluster.Spark
	if s.askingSpark || s.m.stale() || s.m.cluster.Replay != nil {
		return
	}
	if at := slices.IndexFunc(s.table.InView(), func(row *appRow) bool { return client.Due(row.App) }); at >= 0 {
		app := s.table.InView()[at].App
		s.askingSpark = true
		s.m.background(func(ctx context.Context) func() {
			_, _ = client.Ask(ctx, app, spark.Automatic) // The row keeps its estimate, and the sizing screen says why.
			return func() {
				if s.askingSpark = false; s.m.top() == s {
					s.refresh()
				}
			}
		})
	}
}

func (s *appsScreen) view(width, height int) []draw.Line {
	return s.draw(width, height, layout[*appRow]{
		empty: message(width, draw.Good.Of("No applications are running or waiting"), "Press e for those that ended in the last 24 hours."),
		alert: func(row *appRow) draw.Span {
			if row.Stuck {
				return draw.Bad.Of("!")
			} else if row.Runaway != "" {
				return draw.Warn.Of("▲")
			}
			return draw.Plain.Of(" ")
		},
		panel: s.panel,
	})
}
