package scheduling

import (
	"cmp"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// maxWork bounds the simulations on one world to about a second.
const maxWork = 40_000_000

func (w *World) exhausted() bool { return *w.work > maxWork }

// run plays node heartbeats until the target is served or nothing more happens. The target may be none.
func (w *World) run(target int, backwards bool) {
	w.reshareIfNeeded()
	// fruitless remembers the nodes that nothing could use, since others like them will fare no better.
	fruitless := map[node]bool{}
	for moved := true; moved && !w.exhausted(); {
		moved = false
		for turn := range w.nodes {
			if backwards {
				turn = len(w.nodes) - 1 - turn
			}
			// A round that has begun is worth finishing, but on a huge cluster one round is too much.
			if target != none && w.apps[target].served || *w.work > 4*maxWork {
				return
			}
			if before := w.nodes[turn]; fruitless[before] {
				continue
			} else if w.heartbeat(turn) {
				moved = true
				clear(fruitless)
			} else {
				fruitless[before] = true
			}
		}
		*w.work += len(w.nodes)
	}
}

// heartbeat gives one node its turn, and reports whether anything changed.
func (w *World) heartbeat(index int) bool {
	n := &w.nodes[index]
	if holder := n.reservedFor; holder != none {
		a := &w.apps[holder]
		switch {
		case a.wanted == 0, w.kind == yarnclient.Fair && (w.overFairAMLimit(a) || w.fullQueue(a.queue, a.ask) != none):
			w.unreserve(index)
		case w.fits(a.ask, n.free):
			w.unreserve(index)
			w.allocate(holder, index)
		default:
			return false
		}
		return true
	}
	switch w.kind {
	case yarnclient.Fair:
		return w.offerFair(0, index)
	case yarnclient.FIFO:
		return w.offerFIFO(index)
	}
	return w.fits(w.step, n.free) && w.offerCapacity(0, index, w.Total).taken
}

func (w *World) offerFIFO(index int) (taken bool) {
	for _, i := range w.appsInOrder(1) {
		for a := &w.apps[i]; a.wanted > 0 && w.fits(a.ask, w.nodes[index].free); taken = true {
			w.allocate(i, index)
		}
	}
	return taken
}

// offer is what came of offering a node to a Capacity queue.
type offer struct {
	taken bool
	// kept is headroom that an application too large for it holds back from the queues that come later.
	kept Resource
}

func (w *World) offerCapacity(index, nodeIndex int, limit Resource) offer {
	q, n := &w.queues[index], &w.nodes[nodeIndex]
	var result offer
	for _, child := range w.childrenInOrder(index) {
		below := w.offerCapacity(child, nodeIndex, w.limitWithin(&w.queues[child], limit.Minus(result.kept)))
		if below.taken {
			return below
		}
		result.kept = result.kept.Plus(below.kept)
	}
	apps := w.appsInOrder(index)
	if len(apps) == 0 {
		return result
	}
	q.offered = yarnclient.Known(limit)
	wanting, headroom := w.demandIn(index), limit.Minus(q.used)
	for _, i := range apps {
		a := &w.apps[i]
		if w.compare(q.used.Minus(w.credit(a)), limit) >= 0 {
			break
		}
		userLimit := w.userLimit(a, wanting)
		if w.overUserLimit(a, userLimit) {
			continue
		}
		if !w.fits(a.ask, headroom.Plus(w.credit(a))) {
			return offer{kept: headroom.Max(Resource{})}
		}
		// Over a limit, an application may still trade one of its reservations for a container here.
		mustTrade := !w.fits(a.ask, headroom) || w.compare(w.users[a.user].used, userLimit) > 0
		switch {
		case w.fits(a.ask, n.free):
			if mustTrade {
				w.unreserve(slices.IndexFunc(w.nodes, func(n node) bool { return n.reservedFor == i }))
			}
			w.allocate(i, nodeIndex)
		case w.fits(a.ask, n.total) && !mustTrade && a.reserved.MB/a.ask.MB < a.wanted:
			w.reserve(i, nodeIndex)
		default:
			continue
		}
		return offer{taken: true}
	}
	return result
}

// childrenInOrder puts the least served queue first.
func (w *World) childrenInOrder(index int) []int {
	parent := &w.queues[index]
	*w.work += 1 + len(parent.children)
	if len(parent.children) < 2 {
		return parent.children
	}
	served := func(q *queue) float64 {
		if w.kind == yarnclient.Fair {
			if least := q.Shares[""].MinShare.MB; q.used.MB < least {
				return float64(q.used.MB)/float64(least) - 2
			}
			return w.fairUsage(parent, q.used) / float64(max(1, q.guarantee.MB))
		}
		used, _ := w.shares(q.used)
		guarantee, _ := w.shares(q.guarantee)
		return (used + 1e-12) / max(guarantee, 1e-24)
	}
	return slices.SortedStableFunc(slices.Values(parent.children), func(a, b int) int {
		return cmp.Or(cmp.Compare(served(&w.queues[a]), served(&w.queues[b])), cmp.Compare(w.queues[a].Name, w.queues[b].Name))
	})
}

// appsInOrder lists the applications of a leaf that can be given a container, in the order in which they are offered one.
func (w *World) appsInOrder(leaf int) []int {
	q := &w.queues[leaf]
	var apps []int
	for _, i := range q.asking {
		if a := &w.apps[i]; a.wanted > 0 && a.stage >= admitted {
			apps = append(apps, i)
		}
	}
	*w.work += len(q.asking) + 4*len(apps)
	if q.fairOrder {
		usage := func(a *app) float64 {
			if w.kind == yarnclient.Fair {
				return w.fairUsage(q, a.held)
			}
			return float64(a.held.MB)
		}
		slices.SortFunc(apps, func(a, b int) int { return cmp.Or(cmp.Compare(usage(&w.apps[a]), usage(&w.apps[b])), a-b) })
	}
	return apps
}

func (w *World) charge(a *app, amount Resource) {
	w.users[a.user].used = w.users[a.user].used.Plus(amount)
	for q := a.queue; q != none; q = w.queues[q].parent {
		w.queues[q].used = w.queues[q].used.Plus(amount)
	}
}

func (w *World) chargeAM(a *app, amount Resource) {
	w.users[a.user].amUsed = w.users[a.user].amUsed.Plus(amount)
	w.queues[a.queue].amUsed = w.queues[a.queue].amUsed.Plus(amount)
}

func (w *World) allocate(index, nodeIndex int) {
	a := &w.apps[index]
	if a.stage == admitted && w.kind == yarnclient.Fair {
		w.chargeAM(a, a.am)
	}
	a.stage, a.served, a.wanted, a.held = started, true, a.wanted-1, a.held.Plus(a.ask)
	a.containers = append(slices.Clip(a.containers), container{nodeIndex, a.ask})
	w.nodes[nodeIndex].free = w.nodes[nodeIndex].free.Minus(a.ask)
	w.charge(a, a.ask)
}

func (w *World) reserve(index, nodeIndex int) {
	w.nodes[nodeIndex].reservedFor = index
	w.changeReserved(&w.apps[index], w.apps[index].ask)
}

func (w *World) unreserve(nodeIndex int) {
	if nodeIndex != none {
		a := &w.apps[w.nodes[nodeIndex].reservedFor]
		w.nodes[nodeIndex].reservedFor = none
		w.changeReserved(a, a.ask.Times(-1))
	}
}

func (w *World) changeReserved(a *app, amount Resource) {
	a.reserved = a.reserved.Plus(amount)
	if w.kind == yarnclient.Capacity {
		w.charge(a, amount)
	}
}
