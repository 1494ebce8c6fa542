package action

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// hazards looks out for the one kill that is known to harm a ResourceManager: see Scheduler.Endangers.
type hazards struct {
	client  *yarnclient.Client
	targets []*yarnclient.App

	lock      sync.Mutex
	scheduler *yarnclient.Scheduler
	waiting   map[string]waitingApps // by user
}

type waitingApps struct {
	apps      []*yarnclient.App
	goodUntil time.Time
}

// newHazards takes the targets in the order in which they are killed, or none when that order is not ours to set.
func newHazards(client *yarnclient.Client, targets []*yarnclient.App) *hazards {
	return &hazards{client: client, targets: targets, waiting: map[string]waitingApps{}}
}

// of is the application that makes killing this one unsafe now, or nil. It is an error not to be able to tell.
func (h *hazards) of(ctx context.Context, victim *yarnclient.App) (*yarnclient.App, error) {
	if !victim.MayBeCapped() {
		return nil, nil
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	var unread error
	if h.scheduler == nil {
		s, err := h.client.Fetch(ctx, yarnclient.PartQueues, nil)
		if err != nil {
			return nil, err
		}
		h.scheduler, unread = s.Scheduler, s.Missing[yarnclient.PartQueues]
		if h.scheduler == nil && showsNoScheduler(unread) {
			h.scheduler = &yarnclient.Scheduler{}
		}
	}
	if h.scheduler != nil && !h.scheduler.Miscounts() {
		return nil, nil
	}
	waiting, err := h.waitingOf(ctx, victim.User)
	switch {
	case err != nil:
		return nil, err
	case h.scheduler != nil:
		return h.scheduler.Endangers(victim, waiting), nil
	case slices.ContainsFunc(waiting, func(app *yarnclient.App) bool { return app.Says(yarnclient.NotActivated) }):
		return nil, fmt.Errorf("cannot tell whether this kill is safe for the ResourceManager: %w", unread)
	}
	return nil, nil
}

// showsNoScheduler tells a server that has none to show, such as a Router, from one that failed to.
func showsNoScheduler(err error) bool {
	return err == nil || transport.Status(err) == http.StatusNotFound || strings.Contains(strings.ToLower(err.Error()), "not implemented")
}

// waitingOf lists a user's waiting applications. In a bulk kill the RM rests from that for ten times as long as it took.
func (h *hazards) waitingOf(ctx context.Context, user string) ([]*yarnclient.App, error) {
	began := time.Now()
	if known := h.waiting[user]; began.Before(known.goodUntil) {
		return known.apps, nil
	}
	apps, err := h.client.Apps(ctx, yarnclient.AppQuery{States: []yarnclient.State{yarnclient.Accepted}, User: user})
	if err == nil && len(h.targets) > MaxInFlight {
		h.waiting[user] = waitingApps{apps, time.Now().Add(min(10*time.Since(began), time.Second))}
	}
	return apps, err
}

// goesFirst reports whether one application's turn comes before another's in this plan, so that the danger passes by itself.
func (h *hazards) goesFirst(first, second *yarnclient.App) bool {
	position := func(app *yarnclient.App) int {
		return slices.IndexFunc(h.targets, func(target *yarnclient.App) bool { return target.ID == app.ID })
	}
	return position(first) >= 0 && position(first) < position(second)
}
