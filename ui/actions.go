package ui

import (
	"context"
	"slices"
	"strings"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/ambari"
)

// appKeys are the keys that work on an application wherever one is shown.
func (m *model) appKeys(onOne func(func(*yarnclient.App)) func(), onTargets func(func([]*yarnclient.App)) func()) []binding {
	return []binding{
		bind("K", "kill it", "kill it, or the marked ones; asks first", onTargets(m.kill)),
		bind("m", "move", "move it, or the marked ones, to another queue", onTargets(m.move)),
		bind("l", "logs", "its logs", onOne(m.openLogs)),
		bind("s", "size", "its Spark executors beside the recommendation", onOne(m.openSizing)),
		bind("L", "", "its web pages", onOne(m.showLinks)),
		bind("c", "", "copy its id", onOne(func(app *yarnclient.App) { m.copy(app.ID) })),
	}
}

// live keeps the applications that can still be changed.
func (m *model) live(apps []*yarnclient.App) []*yarnclient.App {
	if !m.mayChange() {
		return nil
	}
	apps = slices.DeleteFunc(apps, func(app *yarnclient.App) bool { return app.State.Ended() })
	if len(apps) == 0 {
		m.say(draw.Warn, "It has already ended.")
	}
	return apps
}

func (m *model) kill(apps []*yarnclient.App) {
	switch apps = m.live(apps); {
	case len(apps) == 1 && apps[0].IsThriftServer() && m.cluster.Services.Ambari != nil:
		m.offerThriftStop(apps[0], func() { m.confirmKill(apps) })
	case len(apps) > 0:
		m.confirmKill(apps)
	}
}

// confirmKill opens at once, on the rows as they are shown. What the kill should start follows when it is known.
func (m *model) confirmKill(apps []*yarnclient.App) {
	cluster, snapshot := m.cluster, m.snapshot()
	var warning []string
	if slices.ContainsFunc(apps, (*yarnclient.App).IsThriftServer) {
		warning = []string{ops.ThriftMayComeBack}
	}
	plan := cluster.Actions.Kill(apps, action.SpareIfStarted)
	if len(apps) == 1 {
		plan.Title = "Kill " + draw.Cut(apps[0].Name, 40)
	}
	plan.Notes = append([]string{advisor.Frees(apps)}, warning...)
	d := m.confirm(plan)
	m.background(func(ctx context.Context) func() {
		notes := cluster.KillNotes(ctx, snapshot, apps)
		return func() { d.plan.Notes = append(notes, warning...) }
	})
}

// offerThriftStop puts stopping through Ambari before the kill, which stays at hand however slow Ambari is.
func (m *model) offerThriftStop(app *yarnclient.App, kill func()) {
	cluster := m.cluster
	choice := &chooser{m: m, title: ops.ThriftMayComeBack, options: []option{{"Asking Ambari which host it is…", func() {}}, {"Kill its application anyway", kill}}}
	m.overlay = choice
	m.background(func(ctx context.Context) func() {
		owners, err := cluster.ThriftOwner(ctx, app)
		return func() {
			stops := []option{}
			for _, owner := range owners {
				stops = append(stops, option{"Stop " + owner.Name + " on " + owner.Host + " through Ambari", func() {
					m.order(ops.Order{Command: ambari.Stop, Service: owner.Service, Hosts: []string{owner.Host}})
				}})
			}
			if err != nil {
				stops = []option{{"Ambari cannot be asked: " + err.Error(), func() { m.switchTab(slices.Index(tabNames, "services")) }}}
			} else if len(stops) == 0 {
				stops = []option{{"Cancel: Ambari runs no Thrift Server", func() {}}}
			}
			choice.options, choice.at = append(stops, choice.options[1]), choice.at*len(stops)
		}
	})
}

func (m *model) order(order ops.Order) {
	m.prepare("Ambari", func(ctx context.Context, cluster *ops.Cluster) (action.Plan, error) {
		return cluster.OrderPlan(ctx, order)
	})
}

func (m *model) move(apps []*yarnclient.App) {
	snapshot := m.snapshot()
	if apps = m.live(apps); len(apps) == 0 {
		return
	}
	var leaves []string
	if snapshot.Scheduler != nil {
		for queue := range snapshot.Scheduler.Queues() {
			if queue.Path != apps[0].Queue && advisor.CheckMove(snapshot, apps[0], queue) == nil {
				leaves = append(leaves, queue.Path)
			}
		}
	}
	m.ask(&prompt{label: "Move to queue: ", choices: leaves, done: func(queue string) {
		if queue = strings.TrimSpace(queue); queue == "" {
			return
		}
		m.prepare("Move", func(ctx context.Context, cluster *ops.Cluster) (action.Plan, error) {
			fresh, err := cluster.Fresh(ctx, snapshot)
			if err != nil {
				return action.Plan{}, err
			}
			return cluster.MovePlan(fresh, apps, queue, action.SpareIfStarted)
		})
	}})
}
