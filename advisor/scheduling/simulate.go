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
	// fruitless remembers the nodes that nothing could use, since others like them will fare no better.
	fruitless := map[node]bool{}
	for moved := true; moved && !w.exhausted(); {
		moved = false
		w.reshareIfNeeded()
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
		if !moved && w.losePatience() {
			moved = true
			clear(fruitless)
		}
	}
}

// losePatience lets Capacity applications whose reservations have come to nothing reserve more nodes than they want containers.
func (w *World) losePatience() (changed bool) {
	for _, n := range w.nodes {
		if n.reservedFor != none && w.kind == yarnclient.Capacity && !w.apps[n.reservedFor].impatient {
			w.apps[n.reservedFor].impatient, changed = true, true
		}
	}
	return changed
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

// childrenInOrder lists the children in which something has asked for a container, the least served first.
func (w *World) childrenInOrder(index int) []int {
	type ranked struct {
		index       int
		served, tie float64
	}
	parent := &w.queues[index]
	*w.work += 1 + len(parent.children)
	ranks := make([]ranked, 0, len(parent.children))
	for _, i := range parent.children {
		if q := &w.queues[i]; q.Leaf && len(q.asking) == 0 {
			continue
		} else if w.kind == yarnclient.Fair {
			ranks = append(ranks, ranked{index: i, served: w.fairlyServed(parent, q)})
		} else {
			used, _ := w.shares(q.used, w.Total)
			guarantee, _ := w.shares(q.guarantee, w.Total)
			ranks = append(ranks, ranked{i, float64(float32((used + 1e-18) / max(guarantee, 1e-24))), -guarantee})
		}
	}
	slices.SortFunc(ranks, func(a, b ranked) int {
		if order := cmp.Or(cmp.Compare(a.served, b.served), cmp.Compare(a.tie, b.tie)); order != 0 {
			return order
		}
		return cmp.Compare(w.queues[a.index].Name, w.queues[b.index].Name)
	})
	order := make([]int, len(ranks))
	for i, rank := range ranks {
		order[i] = rank.index
	}
	return order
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
	if w.ordersFairly(q) {
		slices.SortFunc(apps, func(a, b int) int { return w.inLine(leaf, a, b) })
	}
	return apps
}

func (w *World) ordersFairly(q *queue) bool {
	return q.Policy == "fair" || q.Policy == "drf" || q.Policy == "" && w.guessed.fairOrder
}

// inLine orders two applications of a leaf.
func (w *World) inLine(leaf, a, b int) int {
	q, first, second := &w.queues[leaf], &w.apps[a], &w.apps[b]
	switch {
	case !w.ordersFairly(q):
		return w.byPriority(a, b)
	case w.kind == yarnclient.Fair:
		return cmp.Or(cmp.Compare(w.fairUsage(q, first.held), w.fairUsage(q, second.held)), a-b)
	}
	return cmp.Or(cmp.Compare(first.held.MB+first.elsewhereMB, second.held.MB+second.elsewhereMB), a-b)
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
	a.counted = a.counted && a.wanted > 0
	a.containers = &container{nodeIndex, a.ask, a.containers}
	w.nodes[nodeIndex].free = w.nodes[nodeIndex].free.Minus(a.ask)
	w.charge(a, a.ask)
}

func (w *World) reserve(index, nodeIndex int) {
	w.nodes[nodeIndex].reservedFor, w.apps[index].impatient = index, false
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
	w.chargeReserved(a, amount)
}

// chargeReserved counts a reservation as use, which only the Capacity Scheduler does.
func (w *World) chargeReserved(a *app, amount Resource) {
	if w.kind != yarnclient.Capacity {
		return
	}
	w.charge(a, amount)
	for q := a.queue; q != none; q = w.queues[q].parent {
		w.queues[q].reserved = w.queues[q].reserved.Plus(amount)
	}
}
