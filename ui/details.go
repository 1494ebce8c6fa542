package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
)

// detailsScreen is one application: what it is, why it waits, and the ways out.
type detailsScreen struct {
	pager
	app    *yarnclient.App
	answer yarnclient.Maybe[advisor.Explanation]
	err    error

	loading bool
	// basis is the snapshot that was on screen when the answer was last asked for, at loadedAt.
	basis    *yarnclient.Snapshot
	loadedAt time.Time
}

func (m *model) openDetails(app *yarnclient.App) {
	m.push(&detailsScreen{pager: pager{m: m}, app: app})
}

// solve reads an application again and, if it waits, works out the remedies.
func solve(ctx context.Context, cluster *ops.Cluster, s *yarnclient.Snapshot, id string) (*yarnclient.App, yarnclient.Maybe[advisor.Explanation], error) {
	app, err := cluster.RM.App(ctx, id)
	if err != nil {
		return nil, yarnclient.Maybe[advisor.Explanation]{}, err
	}
	listed := s.App(id)
	if listed != nil {
		app.Queue = listed.Queue
	}
	if listed == nil || app.State != listed.State || app.State.Ended() {
		return app, yarnclient.Maybe[advisor.Explanation]{}, nil
	}
	answer, waits := cluster.Inquire(ctx, s, []*yarnclient.App{listed}).Solve(listed)
	return app, yarnclient.KnownIf(waits, answer), nil
}

func (s *detailsScreen) refresh() {
	const rest = 2 * time.Second
	cluster, snapshot, id := s.m.cluster, s.m.snapshot(), s.app.ID
	if s.loading || s.basis != nil && (s.basis.Revision == snapshot.Revision || time.Since(s.loadedAt) < rest) || s.m.stale() {
		return
	}
	s.loading, s.basis = true, snapshot
	s.m.background(func(ctx context.Context) func() {
		app, answer, err := solve(ctx, cluster, snapshot, id)
		return func() {
			if s.loading, s.loadedAt, s.err, s.answer = false, time.Now(), err, answer; err == nil {
				s.app = app
			}
		}
	})
}

var remedyKeys = map[advisor.Action]string{advisor.Move: "v", advisor.StopSessions: "i", advisor.StopThrift: "t", advisor.Kill: "x"}

func (s *detailsScreen) bindings() []binding {
	remedy := func(kind advisor.Action, help string) binding {
		return bind(remedyKeys[kind], "", help, func() { s.carryOut(kind) })
	}
	return s.keys(append(s.m.appKeys(
		func(open func(*yarnclient.App)) func() { return func() { open(s.app) } },
		func(act func([]*yarnclient.App)) func() { return func() { act([]*yarnclient.App{s.app}) } }),
		remedy(advisor.Move, "the remedy that moves it"), remedy(advisor.StopSessions, "the remedy that stops idle notebooks"),
		remedy(advisor.StopThrift, "the remedy that stops a Thrift Server"), remedy(advisor.Kill, "the remedy that kills others"),
	)...)
}

func remedyOf(answer advisor.Explanation, kind advisor.Action) (advisor.Remedy, bool) {
	if at := slices.IndexFunc(answer.Remedies, func(r advisor.Remedy) bool { return r.Action == kind }); at >= 0 {
		return answer.Remedies[at], true
	}
	return advisor.Remedy{}, false
}

// carryOut works the remedy out once more from fresh data, so the dialog may name other targets than the page did.
func (s *detailsScreen) carryOut(kind advisor.Action) {
	m, snapshot, app := s.m, s.m.snapshot(), s.app
	shown, offered := remedyOf(s.answer.Value, kind)
	switch {
	case !offered:
		m.say(draw.Faint, "There is no such remedy for this application.")
		return
	case !m.mayChange():
		return
	case kind == advisor.StopThrift && snapshot.App(shown.Apps[0]) != nil:
		m.offerThriftStop(snapshot.App(shown.Apps[0]), func() { s.carryOut(advisor.Kill) })
		return
	}
	m.prepare("Remedy for "+app.Name, func(ctx context.Context, cluster *ops.Cluster) (action.Plan, error) {
		fresh, err := cluster.Fresh(ctx, snapshot)
		if err != nil {
			return action.Plan{}, err
		}
		now, answer, err := solve(ctx, cluster, fresh, app.ID)
		if err != nil {
			return action.Plan{}, err
		}
		remedy, offered := remedyOf(answer.Value, kind)
		if !offered {
			return action.Plan{}, errors.New("the cluster has changed, and this remedy no longer applies")
		}
		return cluster.RemedyPlan(ctx, fresh, now, remedy)
	}).helps = app
}

func (s *detailsScreen) view(width, height int) []draw.Line {
	app := s.app
	return s.draw(app.Name, width, height, func(page *draw.Page) {
		age := "age hidden"
		if known := app.Age(s.m.now()); known.Known {
			age = units.Duration(known.Value)
		}
		page.Add(ops.StateSpan(app), draw.Plain.Of(fmt.Sprintf("  %s  %s  %s  %s", age, app.ID, app.User, app.Queue)))
		if s.err != nil {
			page.Wrap(draw.Bad.Of("! "), draw.Bad.Of("This is old: "+s.err.Error()))
		}
		verdict := s.m.overview.Report.Verdicts[app.ID]
		if verdict.Runaway != "" && !app.State.Ended() {
			page.Item(draw.Warn.Of("▲ "), "It "+verdict.Runaway+".")
		}
		if s.answer.Known && !s.m.stale() {
			ops.WriteExplanation(page, s.answer.Value, func(remedy advisor.Remedy) draw.Span {
				if key := remedyKeys[remedy.Action]; key != "" {
					return draw.Key.Of("[" + key + "] ")
				}
				return draw.Plain.Of(" •  ")
			}, false)
		} else if verdict.Wait.Known && s.loadedAt.IsZero() {
			page.Heading("Why it waits")
			page.Item(draw.Plain.Of("  "), verdict.Wait.Value.Sentence(app))
		}
		writeFacts(page, app)
		if text := strings.TrimSpace(app.Diagnostics); text != "" && !s.answer.Known {
			page.Heading("Diagnostics")
			page.Item(draw.Plain.Of("  "), text)
		}
	})
}

func writeFacts(page *draw.Page, app *yarnclient.App) {
	page.Heading("Application")
	field := func(label, value string) {
		if value != "" {
			page.Field("  "+label, draw.Plain.Of(value))
		}
	}
	field("Type", app.Type)
	field("Tags", strings.Join(app.Tags, ", "))
	if app.Hidden {
		field("Figures", "hidden: you may not view this application")
		return
	}
	field("Submitted", app.Started.Format(time.DateTime+" MST"))
	if app.State.Ended() {
		field("Ended", app.Finished.Format(time.DateTime+" MST")+", "+string(app.State)+" with final status "+app.FinalStatus)
	}
	if usage := app.Usage.Value; usage.Containers > 0 {
		field("Holds", advisor.Describe(usage.Held)+" in "+units.Count(usage.Containers, "container"))
		field("Progress", fmt.Sprintf("%.0f%%, as it reports it", app.Progress))
	}
	if reserved := app.Usage.Value.Reserved.MB; reserved > 0 {
		field("Reserved", units.Memory(reserved))
	}
	field("Priority", fmt.Sprint(app.Priority))
}
