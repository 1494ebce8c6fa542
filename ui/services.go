package ui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/ui/table"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/ambari"
)

// serviceRow is one of Ambari's components, or else a Livy session.
type serviceRow struct {
	component                ambari.Component
	session                  string
	what, where, state, note string
	holds                    yarnclient.Maybe[int64]
	readAt                   time.Time
}

const shownEvery, hiddenEvery = 5 * time.Second, 20 * time.Second

// outdated rows keep their place under the cursor, but show no state until they have been read again.
func (r *serviceRow) outdated() bool { return time.Since(r.readAt) > 3*shownEvery }

// feed is one service, polled by itself so that it delays nothing else.
type feed struct {
	rows           []*serviceRow
	err            error
	busy, answered bool
	askedAt        time.Time
}

type servicesScreen struct {
	list[*serviceRow]
	ambari, livy feed
}

func newServicesScreen(m *model) *servicesScreen {
	type row = *serviceRow
	s := &servicesScreen{list: list[row]{m: m, name: "Services"}}
	s.table.ID = func(r row) string { return r.session + r.component.Name + r.component.Host }
	s.table.Search = func(r row, into []string) []string { return append(into, r.what, r.where, r.state, r.note) }
	s.table.Columns = []table.Column[row]{
		{Title: "COMPONENT OR SESSION", Width: 22, Max: 50, Text: func(r row) string { return r.what }},
		{Title: "HOST OR OWNER", Width: 14, Max: 50, Text: func(r row) string { return r.where }},
		{Title: "STATE", Width: 9, Max: 14, Text: func(r row) string { return r.state }, Cell: func(r row, _ int) draw.Span {
			if r.outdated() {
				return draw.Faint.Of("…")
			}
			return map[string]draw.Style{"started": draw.Good, "busy": draw.Good, "running": draw.Good, "stopped": draw.Faint, "died": draw.Bad, "unknown": draw.Bad}[r.state].Of(r.state)
		}},
		{Title: "HOLDS", Width: 8, Right: true, Cell: func(r row, _ int) draw.Span {
			return memoryCell(yarnclient.KnownIf(r.holds.Known && !r.outdated(), r.holds.Value))
		}},
		{Title: "NOTE", Width: 15, Max: 40, Drop: 1, Cell: func(r row, _ int) draw.Span { return draw.Warn.Of(r.note) }},
	}
	return s
}

func (s *servicesScreen) hurry() {
	s.ambari.askedAt, s.livy.askedAt = time.Time{}, time.Time{}
	s.poll()
}

func (s *servicesScreen) refresh() { s.poll() }

// poll asks Ambari while this screen is shown, and Livy always, since its idle notebooks matter to the others too.
func (s *servicesScreen) poll() {
	cluster, snapshot := s.m.cluster, s.m.snapshot()
	if snapshot == nil {
		return
	}
	every := hiddenEvery
	if s.m.top() == s {
		every = shownEvery
		s.fetch(&s.ambari, every, func(ctx context.Context) ([]*serviceRow, error) { return componentRows(ctx, cluster, snapshot) })
	}
	s.fetch(&s.livy, every, func(ctx context.Context) (rows []*serviceRow, err error) {
		sessions, err := cluster.Sessions(ctx)
		for _, session := range sessions {
			joined := cluster.SessionRow(snapshot, session)
			row := &serviceRow{session: session.ID(), what: session.ID() + "  " + joined.Name, where: joined.Owner, state: session.State, holds: joined.MemoryMB}
			if rows = append(rows, row); joined.Idle > 0 {
				row.note = "idle for " + units.Duration(joined.Idle)
			}
		}
		return rows, err
	})
}

func (s *servicesScreen) fetch(f *feed, every time.Duration, read func(context.Context) ([]*serviceRow, error)) {
	if f.busy || time.Since(f.askedAt) < every || ops.LoginFailed(f.err) {
		return
	}
	f.busy, f.askedAt = true, time.Now()
	s.m.background(func(ctx context.Context) func() {
		rows, err := read(ctx)
		for _, row := range rows {
			row.readAt = time.Now().Round(0)
		}
		return func() {
			// After a failure its rows go, so that no old state is shown as live.
			first := f == &s.ambari && !f.answered
			f.rows, f.err, f.busy, f.answered = rows, err, false, true
			if s.table.SetRows(slices.Concat(s.ambari.rows, s.livy.rows)); first && len(rows) > 0 {
				s.table.Select(s.table.ID(rows[0]))
			}
		}
	})
}

func componentRows(ctx context.Context, cluster *ops.Cluster, snapshot *yarnclient.Snapshot) ([]*serviceRow, error) {
	components, err := cluster.Services.Components(ctx)
	if err != nil {
		return nil, err
	}
	servers := ambari.Select(components, ambari.Component.IsThrift)
	thrift := cluster.ThriftApps(ctx, snapshot.Apps, servers)
	var rows []*serviceRow
	for _, c := range append(servers, ambari.Select(components, func(c ambari.Component) bool { return !c.IsThrift() && !c.IsClient() })...) {
		apps := thrift.On(c.Host)
		rows = append(rows, &serviceRow{
			component: c, what: c.Name, where: c.Host, state: c.Condition(), note: ops.ComponentNote(c.InMaintenance(), c.Stale),
			holds: yarnclient.KnownIf(c.IsThrift() && len(apps) > 0, advisor.HeldBy(apps).Held.MB),
		})
	}
	return rows, nil
}

func (s *servicesScreen) bindings() []binding {
	tune := func(subject ops.Subject) func() {
		return func() {
			service := ""
			if row, ok := s.table.Current(); ok && row.component.IsSpark() {
				service = row.component.Service
			}
			s.m.openTuning(subject, service)
		}
	}
	return s.keys(
		bind("x", "stop", "stop a Thrift Server, or the current or marked Livy sessions", s.stop),
		bind("S", "start", "start a Thrift Server", func() { s.order(ambari.Start) }),
		bind("r", "restart", "restart a Thrift Server or Jupyter", func() { s.order(ambari.Restart) }),
		bind("t", "tune", "the Thrift Servers' sizes", tune(ops.Thrift)),
		bind("D", "defaults", "Spark's default sizes", tune(ops.Defaults)),
		bind("p", "", "type Ambari's password", s.askPassword),
		bind("L", "", "the cluster's web pages", func() { s.m.showLinks(nil) }),
		s.markKey(),
	)
}

func (s *servicesScreen) stop() {
	var sessions []string
	targets, snapshot := s.targets(), s.m.snapshot()
	for _, row := range targets {
		if row.session != "" {
			sessions = append(sessions, row.session)
		}
	}
	if len(sessions) < len(targets) {
		s.order(ambari.Stop)
	} else if len(sessions) > 0 && s.m.mayChange() {
		s.m.prepare("Livy", func(ctx context.Context, cluster *ops.Cluster) (action.Plan, error) {
			return cluster.StopSessionsPlan(ctx, snapshot, sessions)
		})
	}
}

// order acts on the marked hosts, or asks whether it is for every host or only the current one.
func (s *servicesScreen) order(command ambari.Command) {
	targets := s.targets()
	if len(targets) == 0 || !s.m.mayChange() {
		return
	}
	first := targets[0].component
	if slices.ContainsFunc(targets, func(row *serviceRow) bool { return row.component.Name != first.Name }) {
		s.m.say(draw.Warn, "Mark one kind at a time.")
		return
	}
	if !first.IsThrift() && (!first.IsJupyter() || command != ambari.Restart) {
		s.m.say(draw.Warn, "Not here: Thrift takes x, S and r; Jupyter r; a session x.")
		return
	}
	everywhere := ops.Order{Command: command, Jupyter: first.IsJupyter(), Service: first.Service}
	here := everywhere
	for _, row := range targets {
		here.Hosts = append(here.Hosts, row.component.Host)
	}
	if s.table.Marks() > 0 {
		s.m.order(here)
		return
	}
	s.m.overlay = &chooser{m: s.m, title: first.Name + ": " + string(command) + " where?", options: []option{
		{"On every host", func() { s.m.order(everywhere) }}, {"On " + first.Host + " only", func() { s.m.order(here) }},
	}}
}

func (s *servicesScreen) askPassword() {
	login := s.m.cluster.Services.AmbariLogin
	if login == nil {
		s.m.say(draw.Warn, ops.ErrNoAmbari.Error())
		return
	}
	s.m.ask(&prompt{label: "Ambari password of " + login.User + ": ", secret: true, done: func(password string) {
		if password != "" {
			login.SetPassword(password)
			s.ambari.err, s.livy.err = nil, nil
			s.m.poller.Refresh() // Behind a gateway, the ResourceManager has the same login.
			s.hurry()
		}
	}})
}

func (s *servicesScreen) problems() (problems []string) {
	switch err := s.ambari.err; {
	case errors.Is(err, ops.ErrNoAmbari):
		problems = append(problems, "Thrift Servers, Jupyter and Spark's defaults are controlled through Ambari, but "+err.Error()+".")
	case ops.LoginFailed(err):
		return []string{"Press p to type Ambari's password. " + err.Error() + "."}
	case err != nil:
		problems = append(problems, "Ambari: "+err.Error())
	}
	if err := s.livy.err; err != nil {
		problems = append(problems, "Livy: "+err.Error()+"; ctrl+r asks again.")
	}
	return problems
}

func (s *servicesScreen) view(width, height int) []draw.Line {
	problems := s.problems()
	headline := "No services"
	if len(problems) == 0 && (s.ambari.busy || s.livy.busy) {
		headline = "Asking Ambari and Livy…"
	}
	return s.draw(width, height, layout[*serviceRow]{
		empty: message(width, draw.Plain.Of(headline), problems...),
		panel: func(row *serviceRow, page *draw.Page) {
			for _, problem := range problems {
				page.Wrap(draw.Plain.Of(""), draw.Warn.Of(problem))
			}
			page.Add(draw.Bold.Of(row.what), draw.Plain.Of("  "+cmp.Or(row.where, "owner unknown")+"  "+row.note))
		},
	})
}
