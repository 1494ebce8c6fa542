package action

import (
	"context"
	"slices"
	"sync"

	"github.com/yarntop/yarntop/yarnclient"
)

// hazards looks out for the one kill that is known to harm a ResourceManager: see Scheduler.Endangers.
type hazards struct {
	client  *yarnclient.Client
	targets []*yarnclient.App

	lock      sync.Mutex
	asked     bool
	scheduler *yarnclient.Scheduler
}

// of is the application that makes killing this one unsafe now, or nil.
func (h *hazards) of(ctx context.Context, victim *yarnclient.App) (*yarnclient.App, error) {
	if !victim.MayBeCapped() {
		return nil, nil
	}
	h.lock.Lock()
	if !h.asked {
		// A server that shows no scheduler, such as a Router, leaves nothing to go by.
		if s, err := h.client.Fetch(ctx, yarnclient.PartQueues, nil); err == nil && s.Scheduler != nil {
			h.asked, h.scheduler = true, s.Scheduler
		}
	}
	scheduler := h.scheduler
	h.lock.Unlock()
	if scheduler == nil || !scheduler.HidesAppLimits {
		return nil, nil
	}
	waiting, err := h.client.Apps(ctx, yarnclient.AppQuery{States: []yarnclient.State{yarnclient.Accepted}, User: victim.User})
	return scheduler.Endangers(victim, waiting), err
}

// goesFirst reports whether one application's turn comes before another's in this plan, so that the danger passes by itself.
func (h *hazards) goesFirst(first, second *yarnclient.App) bool {
	position := func(app *yarnclient.App) int {
		return slices.IndexFunc(h.targets, func(target *yarnclient.App) bool { return target.ID == app.ID })
	}
	return position(first) >= 0 && position(first) < position(second)
}
