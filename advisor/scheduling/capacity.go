package scheduling

import (
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// turn is what the limits of a Capacity leaf allow one application, whichever node is on offer.
type turn uint8

const (
	mayTake    turn = iota
	mustTrade       // over a limit, but it may give up a reservation for a container
	passedOver      // the next application gets the offer
	blocks          // too large for the headroom, which is kept for it
	queueFull       // nothing further in this leaf gets the offer
	refused         // its container passes by the dominant share but is then refused, and the node goes to nobody
)

func (w *World) turnOf(index int, limit Resource, wanting demand) turn {
	a := &w.apps[index]
	q, credit := &w.queues[a.queue], w.credit(a)
	if w.compare(q.used, limit) >= 0 && (w.compare(q.used.Minus(credit), limit) >= 0 || w.contentAppIsAhead(index)) {
		return queueFull
	}
	userLimit, headroom := w.userLimit(a, wanting), limit.Minus(q.used)
	// On labelled nodes the RM takes its second look at a user's use in the default partition, so one over the limit may still block.
	overlooked := w.Partition != "" && w.tradesInPartitions && w.compare(q.Users[a.User].Used[""].Minus(credit), userLimit) <= 0
	if w.overUserLimit(a, credit, userLimit) && !overlooked {
		return passedOver
	}
	if !w.within(w.headroomInEach, a.ask, headroom.Plus(credit)) {
		return blocks
	}
	excess, added := a.ask.Minus(headroom), a.ask
	if used := w.users[a.user].used; w.compare(used, userLimit) > 0 {
		excess = w.greater(excess, used.Minus(userLimit))
	}
	allowed := mayTake
	if !w.fits(excess, Resource{}) {
		if credit.MB == 0 || !w.fits(excess, a.ask) {
			return passedOver
		}
		allowed, added = mustTrade, Resource{}
	}
	for i := a.queue; i != none; i = w.queues[i].parent {
		if !w.fits(w.queues[i].used.Plus(added), w.queues[i].ceiling) {
			return refused
		}
	}
	return allowed
}

// contentAppIsAhead reports whether one that wants nothing here comes first in the leaf. Having no reservation to trade, it finds the leaf full.
func (w *World) contentAppIsAhead(index int) bool {
	leaf := w.apps[index].queue
	*w.work += len(w.apps)
	for i := range w.apps {
		if a := &w.apps[i]; a.queue == leaf && a.stage >= admitted && a.stage != gone && a.wanted == 0 && w.inLine(leaf, i, index) < 0 {
			return true
		}
	}
	return false
}

// parentIsFull reports whether a parent queue offers nothing to those below it. Whatever the node, it allows for what is reserved in the default partition.
func (w *World) parentIsFull(q *queue, limit Resource) bool {
	reserved := q.reserved
	if w.Partition != "" {
		reserved = q.Shares[""].Reserved
	}
	return !q.Leaf && w.compare(q.used.Minus(reserved), limit) >= 0
}

// offer is what came of offering a node to a Capacity queue.
type offer struct {
	// spent is set when the heartbeat is over, and taken when something came of it.
	spent, taken bool
	// blocked is set when an application is too large for the headroom, which is then kept from the queues that come later.
	blocked bool
	kept    Resource
}

func (w *World) offerCapacity(index, nodeIndex int, limit Resource) offer {
	q := &w.queues[index]
	if q.Leaf {
		return w.offerLeaf(index, nodeIndex, limit)
	}
	var result offer
	if w.parentIsFull(q, limit) {
		return result
	}
	for _, child := range w.childrenInOrder(index) {
		below := w.offerCapacity(child, nodeIndex, w.limitWithin(&w.queues[child], limit.Minus(result.kept)))
		if below.spent {
			return below
		}
		result.blocked, result.kept = result.blocked || below.blocked, result.kept.Plus(below.kept)
	}
	if result.blocked && w.parentsKeepAll {
		result.kept = w.headroom(q, limit)
	}
	return result
}

func (w *World) headroom(q *queue, limit Resource) Resource {
	return w.greater(limit.Minus(q.used), Resource{})
}

func (w *World) offerLeaf(leaf, nodeIndex int, limit Resource) offer {
	q, n := &w.queues[leaf], &w.nodes[nodeIndex]
	if !slices.ContainsFunc(q.asking, func(i int) bool { return w.apps[i].wanted > 0 }) {
		return offer{}
	}
	if q.running > 0 && (w.guessed.offeredLess || w.compare(q.used.Minus(q.reserved), limit) < 0) {
		q.offered = yarnclient.Known(limit)
		w.recountHeldUsers(leaf)
	}
	wanting := w.demandIn(leaf)
	for _, i := range w.appsInOrder(leaf) {
		a, allowed := &w.apps[i], w.turnOf(i, limit, wanting)
		hasEnough := a.reserved.MB/a.ask.MB >= a.wanted && !a.impatient
		fitsNow := w.fits(a.ask, n.free)
		switch {
		case allowed == queueFull:
			return offer{}
		case allowed == blocks:
			return offer{blocked: true, kept: w.headroom(q, limit)}
		case allowed == passedOver, !w.within(w.eachResource, a.ask, n.total), !fitsNow && (allowed == mustTrade || hasEnough):
			continue
		case allowed == refused:
			return offer{spent: true}
		case !fitsNow:
			w.reserve(i, nodeIndex)
		default:
			if allowed == mustTrade || hasEnough {
				w.unreserve(slices.IndexFunc(w.nodes, func(n node) bool { return n.reservedFor == i }))
			}
			w.allocate(i, nodeIndex)
		}
		return offer{spent: true, taken: true}
	}
	return offer{}
}

// currentLimit is the most a Capacity queue could hold now: its ceiling, or what its parent has left for it.
func (w *World) currentLimit(index int) Resource {
	q := &w.queues[index]
	if q.parent == none {
		return w.Total
	}
	return w.limitWithin(q, w.currentLimit(q.parent))
}

func (w *World) limitWithin(q *queue, parentLimit Resource) Resource {
	left := w.roundDown(parentLimit.Minus(w.queues[q.parent].used).Plus(q.used))
	if w.headroomInEach {
		return w.lesser(left, q.ceiling)
	}
	return w.lesser(left, w.roundDown(q.ceiling))
}

// amLimitAt is the AM limit of a Capacity leaf that may hold this much now.
func (w *World) amLimitAt(q *queue, current Resource) yarnclient.Maybe[Resource] {
	if current = w.roundDown(current); w.Partition != "" || !w.fits(q.guarantee, current) {
		current = q.guarantee
	}
	return yarnclient.Known(w.roundUp(scaledUp(current, q.amFraction)))
}
