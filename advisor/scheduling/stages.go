package scheduling

import (
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// inferStages works out which waiting applications have been let past the limits on applications and on AMs.
// The queues count them but do not name them, so the RM's text is used where it agrees with the counts.
func (w *World) inferStages() {
	switch w.kind {
	case yarnclient.Capacity:
		w.inferCapacityStages()
	case yarnclient.Fair:
		for i := range w.apps {
			if a := &w.apps[i]; a.stage == admitted && a.Says(yarnclient.OverAppLimit) {
				a.stage = capped
			}
		}
	}
	for i := range w.apps {
		if w.apps[i].stage != capped {
			w.countRunning(&w.apps[i], 1)
		}
	}
	if w.kind == yarnclient.Capacity {
		w.countUsers()
	}
	if w.snapshot.Scheduler.HidesAppLimits {
		w.guessHiddenCaps()
		return
	}
	for i := range w.apps {
		a := &w.apps[i]
		if a.stage != capped {
			continue
		}
		byQueue, owner := w.cappingQueue(a.queue) != none, &w.owners[a.owner]
		byUser := a.Says(yarnclient.OfUser) || w.kind == yarnclient.Capacity && !byQueue
		switch {
		case w.ownerIsCapped(a):
		case byUser && !w.snapshot.Scheduler.UsesAllocationFile() && (owner.running > 0 || !byQueue && w.fits(a.ask, w.free())):
			owner.maxRunning = yarnclient.Known(owner.running)
		case !byQueue:
			a.stage = admitted // The text is old.
			w.countRunning(a, 1)
		}
	}
}

// countUsers works out whom each leaf is shared among. A request counts only if its user had an application
// past the AM limits when it was made, so the RM's own flag is taken where it shows one.
func (w *World) countUsers() {
	for i := range w.apps {
		if a := &w.apps[i]; a.stage >= admitted {
			w.users[a.user].admitted++
		}
	}
	for i := range w.apps {
		a := &w.apps[i]
		a.counted = len(a.Asks) > 0 && w.queues[a.queue].Users[a.User].Active.Or(w.users[a.user].admitted > 0)
	}
	for leaf := range w.queues {
		w.recountHeldUsers(leaf)
	}
}

func (w *World) inferCapacityStages() {
	type unexplained struct{ capped, inactive int64 }
	left := make([]unexplained, len(w.queues))
	for i, q := range w.queues {
		left[i] = unexplained{q.Apps - q.ActiveApps - q.PendingApps, q.PendingApps}
	}
	var silent []*app
	for i := range w.apps {
		switch a := &w.apps[i]; {
		case a.stage != admitted:
		case a.Says(yarnclient.NotActivated):
			a.stage = inactive
			left[a.queue].inactive--
		case !a.Says(yarnclient.Activated):
			silent = append(silent, a)
		}
	}
	for _, a := range slices.Backward(silent) {
		if count := &left[a.queue]; count.capped > 0 {
			a.stage = capped
			count.capped--
		} else if count.inactive > 0 {
			a.stage = inactive
			count.inactive--
		}
	}
}

// guessHiddenCaps finds where the limits on running applications are set, when no queue shows one. A queue or user
// cannot be what holds an application if a later one of theirs runs. Of the rest it takes whichever explains most.
func (w *World) guessHiddenCaps() {
	type scope struct {
		maxRunning *yarnclient.Maybe[int64]
		running    int64
	}
	scopesOf := func(a *app) []scope {
		var scopes []scope
		for q := a.queue; q != none; q = w.queues[q].parent {
			scopes = append(scopes, scope{&w.queues[q].maxRunning, w.queues[q].running})
		}
		return slices.Insert(scopes, 1, scope{&w.owners[a.owner].maxRunning, w.owners[a.owner].running})
	}
	lastLetIn, held := map[scope]int{}, map[scope][]int{}
	for i := range w.apps {
		for _, s := range scopesOf(&w.apps[i]) {
			if w.apps[i].stage != capped {
				lastLetIn[s], held[s] = i, nil
			} else {
				held[s] = append(held[s], i)
			}
		}
	}
	unexplained := func(i int) bool {
		a := &w.apps[i]
		return a.stage == capped && w.cappingQueue(a.queue) == none && !w.ownerIsCapped(a)
	}
	explains := func(s scope) (count int) {
		for _, i := range held[s][:min(len(held[s]), 64)] {
			if unexplained(i) {
				count++
			}
		}
		return count
	}
	for i := range w.apps {
		if !unexplained(i) {
			continue
		}
		possible := slices.DeleteFunc(scopesOf(&w.apps[i]), func(s scope) bool { return s.running == 0 || lastLetIn[s] > i })
		if len(possible) == 0 {
			possible = scopesOf(&w.apps[i])
		}
		best := slices.MaxFunc(possible, func(a, b scope) int { return explains(a) - explains(b) })
		*best.maxRunning = yarnclient.Known(best.running)
	}
}
