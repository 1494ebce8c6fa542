package ops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
)

// freshFor is how old a snapshot may be for something to be planned from it.
const freshFor = 3 * time.Second

// Fresh returns the snapshot, which may be nil, if it is whole and new enough to plan from; otherwise a new one.
func (c *Cluster) Fresh(ctx context.Context, s *yarnclient.Snapshot) (*yarnclient.Snapshot, error) {
	switch {
	case s == nil || !s.Holds(yarnclient.PartSettings):
		return c.RM.Fetch(ctx, yarnclient.Everything, s)
	case s.Holds(yarnclient.PartAsks) && c.Now().Sub(s.ListAt).Abs() < freshFor:
		return s, nil
	}
	return c.RM.Fetch(ctx, yarnclient.Everything&^yarnclient.PartSettings, s)
}

// detailCache keeps an application's containers for as long as what it holds stays the same, up to a minute.
type detailCache struct {
	sync.Mutex
	entries map[string]cachedDetail
}

type cachedDetail struct {
	detail *yarnclient.Detail
	usage  yarnclient.Usage
	at     time.Time
}

// Details fetches the containers of some live applications.
func (c *Cluster) Details(ctx context.Context, s *yarnclient.Snapshot, ids []string) map[string]*yarnclient.Detail {
	c.details.Lock()
	defer c.details.Unlock()
	if c.details.entries == nil {
		c.details.entries = map[string]cachedDetail{}
	}
	maps.DeleteFunc(c.details.entries, func(id string, entry cachedDetail) bool {
		app := s.App(id)
		return app == nil || app.Usage.Value != entry.usage || c.Now().Sub(entry.at).Abs() > time.Minute
	})
	missing := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return s.App(id) == nil || c.details.entries[id].detail != nil })
	for id, detail := range c.RM.Details(ctx, missing) {
		c.details.entries[id] = cachedDetail{detail, s.App(id).Usage.Value, c.Now()}
	}
	details := map[string]*yarnclient.Detail{}
	for id, entry := range c.details.entries {
		details[id] = entry.detail
	}
	return details
}

// Inquire prepares to work out remedies for some applications of a fresh snapshot.
func (c *Cluster) Inquire(ctx context.Context, s *yarnclient.Snapshot, apps []*yarnclient.App) *advisor.Inquiry {
	inquiry := &advisor.Inquiry{Snapshot: s, Now: c.Now(), Idle: c.IdleNotebooks(s)}
	inquiry.Details = c.Details(ctx, s, inquiry.WorthDetailing(apps))
	return inquiry
}

// KillNotes says what killing some applications frees, and which waiting ones it should start.
func (c *Cluster) KillNotes(ctx context.Context, s *yarnclient.Snapshot, victims []*yarnclient.App) []string {
	s, err := c.Fresh(ctx, s)
	if err != nil {
		return []string{advisor.Frees(victims), "Which waiting applications this starts is unknown: " + err.Error()}
	}
	inquiry := &advisor.Inquiry{Snapshot: s, Now: c.Now()}
	if slices.ContainsFunc(s.Apps, func(app *yarnclient.App) bool { return app.State.Waiting() }) {
		running := slices.DeleteFunc(slices.Clone(victims), func(app *yarnclient.App) bool { return app.Usage.Value.Containers == 0 })
		inquiry.Details = c.Details(ctx, s, advisor.IDs(running[:min(len(running), advisor.MaxDetails)]))
	}
	return inquiry.KillNotes(victims)
}

// MovePlan checks a target queue and plans to move applications there.
func (c *Cluster) MovePlan(s *yarnclient.Snapshot, apps []*yarnclient.App, queue string, guard action.Guard) (action.Plan, error) {
	if s.Scheduler == nil {
		return action.Plan{}, fmt.Errorf("the target cannot be checked, since the queues are unknown: %w", s.Missing[yarnclient.PartQueues])
	}
	to, err := s.Scheduler.Find(queue)
	if err != nil {
		return action.Plan{}, err
	}
	for _, app := range apps {
		if live := s.App(app.ID); live != nil {
			app = live
		}
		if err := advisor.CheckMove(s, app, to); err != nil {
			return action.Plan{}, err
		}
	}
	return c.Actions.Move(apps, s.Scheduler, to, guard), nil
}

// RemedyPlan turns a kill, move or stop-sessions remedy for an application into a plan.
func (c *Cluster) RemedyPlan(ctx context.Context, s *yarnclient.Snapshot, app *yarnclient.App, remedy advisor.Remedy) (action.Plan, error) {
	var targets []*yarnclient.App
	for _, id := range remedy.Apps {
		targets = append(targets, s.App(id))
	}
	var plan action.Plan
	var err error
	switch remedy.Action {
	case advisor.Move:
		return c.MovePlan(s, []*yarnclient.App{app}, remedy.Queue, action.SpareIfStarted)
	case advisor.StopSessions:
		plan, err = c.stopSessionsPlan(ctx, s, remedy.Apps, true)
	case advisor.Kill:
		plan = c.Actions.Kill(targets, action.SpareIfStarted)
		plan.Notes = c.KillNotes(ctx, s, targets)
	default:
		err = errors.New("this remedy is not one that yarntop can carry out")
	}
	return c.Actions.UntilServed(plan, app), err
}

// StockKillPlan hands confirmed kills to `yarn application -kill`, and reads each back.
func (c *Cluster) StockKillPlan(refused action.Plan, apps []*yarnclient.App) action.Plan {
	return c.Actions.KillBy(refused, apps, c.StockKill)
}

// RefusedOverHTTP lists the targets of a plan that only `yarn application -kill` can kill.
func RefusedOverHTTP(plan action.Plan, outcomes []action.Outcome) (apps []*yarnclient.App) {
	for i, outcome := range outcomes {
		if errors.Is(outcome.Err, action.ErrNoRESTKill) {
			apps = append(apps, plan.Steps[i].App)
		}
	}
	return apps
}
