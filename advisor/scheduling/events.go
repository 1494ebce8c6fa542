package scheduling

import (
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// withdraw takes an application's charges off its queue.
func (w *World) withdraw(a *app) {
	w.chargeAll(a, -1)
	if a.stage != capped {
		w.countRunning(a, -1)
	}
}

func (w *World) chargeAll(a *app, sign int64) {
	w.charge(a, a.held.Times(sign))
	w.chargeReserved(a, a.reserved.Times(sign))
	if a.stage >= admitted {
		w.users[a.user].admitted += sign
	}
	if a.stage == started || a.stage == admitted && w.kind == yarnclient.Capacity {
		w.chargeAM(a, a.am.Times(sign))
	}
}

func (w *World) kill(index int) {
	wasRunnable := w.apps[index].stage != capped
	w.remove(index)
	w.activate(w.apps[index].queue)
	if wasRunnable {
		w.uncap()
	}
	// Only now does its user stop counting, too late for the AM limits above.
	w.apps[index].counted = false
}

func (w *World) killAtOnce(victims []int) {
	if len(victims) == 0 {
		return
	}
	left := make([]bool, len(w.queues))
	for _, i := range victims {
		w.remove(i)
		w.apps[i].counted, left[w.apps[i].queue] = false, true
	}
	for leaf := range w.queues {
		if left[leaf] {
			w.activate(leaf)
		}
	}
	w.uncap()
}

// remove frees all that an application holds, and lets nothing follow from it yet.
func (w *World) remove(index int) {
	a := &w.apps[index]
	w.withdraw(a)
	for c := a.containers; c != nil; c = c.next {
		w.nodes[c.node].free = w.nodes[c.node].free.Plus(c.size)
	}
	if a.reserved.MB > 0 {
		for i := range w.nodes {
			if w.nodes[i].reservedFor == index {
				w.nodes[i].reservedFor = none
			}
		}
	}
	a.stage, a.wanted, a.held, a.reserved = gone, 0, Resource{}, Resource{}
}

// uncap lets applications past the limits on running ones, the oldest first.
func (w *World) uncap() {
	*w.work += len(w.apps)
	for i := range w.apps {
		if a := &w.apps[i]; a.stage == capped && w.cappingQueue(a.queue) == none && !w.ownerIsCapped(a) {
			w.enter(a)
		}
	}
}

func (w *World) enter(a *app) {
	w.countRunning(a, 1)
	a.stage = admitted
	if w.kind == yarnclient.Capacity {
		a.stage = inactive
		w.activate(a.queue)
	}
}

// activate lets a Capacity leaf's applications past its AM limits. The RM looks at these only when an
// application joins or leaves that very queue, so room made elsewhere does not raise them.
func (w *World) activate(leaf int) {
	if w.kind != yarnclient.Capacity {
		return
	}
	q, wanting := &w.queues[leaf], w.demandIn(leaf)
	if w.guessed.offeredElsewhere && len(q.askingElsewhere) > 0 {
		q.offered = yarnclient.Known(q.guarantee)
	}
	if q.offered.Known && q.amFraction >= 0 {
		q.amLimit = w.amLimitAt(q, q.offered.Value)
	}
	for _, i := range q.asking {
		if a := &w.apps[i]; a.stage == inactive && !w.overQueueAMLimit(a) && !w.overUserAMLimit(a, wanting) {
			a.stage = admitted
			w.users[a.user].admitted++
			w.chargeAM(a, a.am)
		}
	}
}

// Both AM limits of the Capacity Scheduler are waived for a queue's first application.
func (w *World) overQueueAMLimit(a *app) bool {
	q := &w.queues[a.queue]
	return q.amUsed.MB > 0 && q.amLimit.Known && !w.within(w.eachResource, q.amUsed.Plus(a.am), q.amLimit.Value)
}

func (w *World) overUserAMLimit(a *app, wanting demand) bool {
	q := &w.queues[a.queue]
	return q.amUsed.MB > 0 && q.amFraction >= 0 && !w.within(w.eachResource, w.users[a.user].amUsed.Plus(a.am), w.userAMLimit(a, wanting))
}

// move puts an application in another leaf, and reports whether the scheduler would let it.
func (w *World) move(index, to int) bool {
	a := &w.apps[index]
	from := a.queue
	// The Capacity Scheduler keeps an application held back wherever it is moved.
	if w.kind == yarnclient.Capacity && a.stage == capped {
		return false
	}
	// The Fair Scheduler asks whether one more could run while it still counts this one.
	if w.kind == yarnclient.Fair && a.stage != capped && (w.ownerIsCapped(a) || w.cappingQueue(to) != none) {
		return false
	}
	w.withdraw(a)
	if w.cappingQueue(to) != none || w.kind == yarnclient.Fair && w.fullQueue(to, a.held) != none {
		return false
	}
	w.queues[from].asking = slices.DeleteFunc(slices.Clone(w.queues[from].asking), func(i int) bool { return i == index })
	w.queues[to].asking = slices.SortedFunc(slices.Values(append(slices.Clip(w.queues[to].asking), index)), w.byPriority)
	a.queue, a.user, a.counted = to, len(w.users), false
	if peer := slices.IndexFunc(w.apps, func(o app) bool { return o.queue == to && o.User == a.User && o.ID != a.ID }); peer != none {
		a.user = w.apps[peer].user
	} else {
		w.users = append(w.users, w.userOf(to, a.User))
	}
	if a.stage == started {
		// The Capacity Scheduler gives even a running application nothing more until its AM fits the new queue's limits.
		if w.kind == yarnclient.Capacity && (w.overQueueAMLimit(a) || w.overUserAMLimit(a, w.demandIn(to))) {
			return false
		}
		w.chargeAll(a, 1)
		w.countRunning(a, 1)
	} else if a.stage = capped; !w.ownerIsCapped(a) {
		w.chargeAll(a, 1)
		w.enter(a)
	}
	a.counted = w.users[a.user].admitted > 0
	w.activate(from)
	w.uncap()
	return true
}
