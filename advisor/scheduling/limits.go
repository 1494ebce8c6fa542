package scheduling

import (
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// Cause names why an application waits. The names are part of the public interface.
type Cause string

// The causes.
const (
	NoNodes       Cause = "no-nodes"
	AppLimit      Cause = "app-limit"
	AMLimit       Cause = "am-limit"
	UserAMLimit   Cause = "user-am-limit"
	UserLimit     Cause = "user-limit"
	QueueMax      Cause = "queue-max"
	ClusterFull   Cause = "cluster-full"
	Partition     Cause = "partition"
	Fragmentation Cause = "fragmentation"
	TooLarge      Cause = "too-large"
	QueueOrder    Cause = "queue-order"
	Placement     Cause = "placement"
	AMStarting    Cause = "am-starting"
	UnmanagedAM   Cause = "unmanaged-am"
	AMRetry       Cause = "am-retry"
	RMRecovering  Cause = "rm-recovering"
	Unknown       Cause = "unknown"
)

// Limit is one thing that holds an application, with its figures.
type Limit struct {
	Cause Cause
	// Queue is where the limit is set. It is nil for one on a user or on the cluster.
	Queue *yarnclient.Queue
	// Ask is the container wanted. Used and Max are what counts against the limit and the limit;
	// for Fragmentation they are what is reserved and the largest free slot, and for TooLarge Max is the largest node.
	Ask, Used, Max Resource
	// InVCores is set when memory alone would fit.
	InVCores bool
	// Running and MaxRunning are the figures of an AppLimit.
	Running, MaxRunning int64
	// Ahead is the application in the way under QueueOrder.
	Ahead *yarnclient.App
	// Inferred is set where the figures do not prove it.
	Inferred bool
}

// Holds reports whether another application counts against a limit that holds this one.
func (l Limit) Holds(waiting, other *yarnclient.App) bool {
	switch l.Cause {
	case AppLimit, AMLimit, UserAMLimit, UserLimit, QueueMax:
		ownOnly := l.Queue == nil || l.Cause == UserAMLimit || l.Cause == UserLimit
		return (l.Queue == nil || yarnclient.InQueue(other.Queue, l.Queue.Path)) && (!ownOnly || other.User == waiting.User)
	case QueueOrder:
		return other.ID == l.Ahead.ID
	}
	return l.Cause == ClusterFull || l.Cause == Fragmentation
}

// Judge finds the limits that hold the applications of a world, each in constant time.
type Judge struct {
	w              *World
	free, reserved Resource
	demands        map[int]demand
	slots          map[Resource]slots
	inTheWay       map[int]int // by application
	cannotTrade    map[int]bool
	// spoiler is the first application whose container is refused at the last step, which ends each heartbeat.
	spoiler        int
	keptFromQueue  map[int]blockage
	largest, roomy Resource
	fairOrder      *Judge
}

// slots tells whether any node could hold a container, and whether one has room for it now.
type slots struct{ ever, now bool }

// blockage is headroom kept from a queue for an application that is offered nodes before it.
type blockage struct {
	by    int
	limit Resource
	// full is set below a parent that offers nothing.
	full bool
}

// Judge prepares to judge the world as it is now.
func (w *World) Judge() *Judge {
	j := &Judge{w: w, free: w.free(), demands: map[int]demand{}, slots: map[Resource]slots{}, inTheWay: map[int]int{},
		cannotTrade: map[int]bool{}, spoiler: none, keptFromQueue: map[int]blockage{}}
	for _, n := range w.nodes {
		j.largest, j.roomy = j.largest.Max(n.total), j.roomy.Max(n.free)
	}
	for i := range w.apps {
		j.reserved = j.reserved.Plus(w.apps[i].reserved)
	}
	if w.kind == yarnclient.Capacity {
		j.findBlockages(0, blockage{by: none, limit: w.Total})
	}
	return j
}

// findBlockages walks the queues as a heartbeat would, and returns the headroom that is kept back within one, and by whom.
func (j *Judge) findBlockages(index int, given blockage) (kept Resource, by int) {
	w, q := j.w, &j.w.queues[index]
	by = none
	j.keptFromQueue[index] = given
	for _, child := range w.childrenInOrder(index) {
		below, keeper := j.findBlockages(child, blockage{given.by, w.limitWithin(&w.queues[child], given.limit.Minus(kept)), given.full || w.parentIsFull(q, given.limit)})
		if keeper != none {
			kept, by, given.by = kept.Plus(below), keeper, keeper
		}
	}
	if by != none && w.parentsKeepAll {
		kept = w.headroom(q, given.limit)
	}
	full := given.full
	for _, i := range w.appsInOrder(index) {
		switch {
		case j.spoiler != none:
			j.inTheWay[i] = j.spoiler
		case by != none:
			j.inTheWay[i] = by
		case !full:
			switch w.turnOf(i, given.limit, j.demandIn(index)) {
			case blocks:
				kept, by = w.headroom(q, given.limit), i
			case queueFull:
				full = true
			case refused:
				if j.cannotTrade[i] = true; j.slotsFor(w.apps[i].ask).ever || !w.eachResource {
					j.spoiler = i
				}
			case passedOver:
				j.cannotTrade[i] = true
			}
		}
		if full {
			j.cannotTrade[i] = true
		}
	}
	return kept, by
}

// credit is what an application may count as its own when the limits are applied.
func (j *Judge) credit(index int) Resource {
	if j.cannotTrade[index] {
		return Resource{}
	}
	return j.w.credit(&j.w.apps[index])
}

func (j *Judge) demandIn(leaf int) demand {
	wanting, known := j.demands[leaf]
	if !known {
		wanting = j.w.demandIn(leaf)
		j.demands[leaf] = wanting
	}
	return wanting
}

func (j *Judge) slotsFor(ask Resource) slots {
	found, known := j.slots[ask]
	if !known {
		found.ever = slices.ContainsFunc(j.w.nodes, func(n node) bool { return j.w.fits(ask, n.total) })
		found.now = j.w.fits(ask, j.roomy) && slices.ContainsFunc(j.w.nodes, func(n node) bool { return j.w.fits(ask, n.free) })
		j.slots[ask] = found
	}
	return found
}

// Limits lists all that hold an application, the one to lift first at the head. It is empty when the figures show none.
func (j *Judge) Limits(id string) []Limit {
	index, known := j.w.appIndex[id]
	if !known {
		return nil
	}
	w, a := j.w, &j.w.apps[index]
	if w.Partition != "" && !w.snapshot.Holds(yarnclient.PartNodes) {
		return j.appLimits(a) // Only the nodes tell a partition's size.
	}
	if w.Partition != "" && (w.Total.MB == 0 || w.queues[a.queue].ceiling.MB == 0) {
		return append([]Limit{{Cause: Partition, Queue: w.queues[a.queue].Queue, Ask: a.ask, Max: w.Total}}, j.appLimits(a)...)
	}
	if w.Total.MB == 0 {
		limits := append([]Limit{{Cause: Partition, Ask: a.ask}}, j.appLimits(a)...)
		// The Fair Scheduler goes on showing the AM limit from when it had nodes.
		if q := &w.queues[a.queue]; w.kind == yarnclient.Fair && a.stage != started && q.amLimit.Known && a.ask.MB > q.amLimit.Value.MB {
			limits = append(limits, j.limit(AMLimit, a.queue, a.ask, q.amUsed, q.amLimit.Value))
		}
		return limits
	}
	admission, room := j.admissionLimits(a), j.roomLimits(index)
	if w.kind == yarnclient.Fair && len(admission) == 1 && admission[0].Cause == AMLimit && len(room) > 0 {
		// An AM limit in vcores is a share of the free ones, so it only echoes their shortage. And the RM goes on
		// showing a limit that has been turned off, so that comes first only if its text says so too.
		if admission[0].InVCores && j.free.VCores < a.ask.VCores && room[0].Cause == ClusterFull || !a.Says(yarnclient.OverAMShare) {
			return append(room, admission...)
		}
	}
	if len(room) > 0 && room[0].Cause == TooLarge {
		return slices.Concat(room[:1], admission, room[1:])
	}
	if len(admission)+len(room) == 0 && a.wanted > 0 {
		return j.underFairOrder(id)
	}
	return append(admission, room...)
}

// underFairOrder tries the other ordering policy, where the RM does not show which is set.
func (j *Judge) underFairOrder(id string) []Limit {
	w := j.w
	if w.kind != yarnclient.Capacity || w.guessed.fairOrder || w.queues[w.apps[w.appIndex[id]].queue].Policy != "" {
		return nil
	}
	if j.fairOrder == nil {
		other := *w
		other.guessed.fairOrder = true
		j.fairOrder = other.Judge()
	}
	limits := j.fairOrder.Limits(id)
	for i := range limits {
		limits[i].Inferred = true
	}
	return limits
}

func (j *Judge) limit(cause Cause, index int, ask, used, most Resource) Limit {
	limit := Limit{Cause: cause, Ask: ask, Used: used, Max: most, InVCores: j.w.vcores && used.MB+ask.MB <= most.MB}
	if index != none {
		limit.Queue = j.w.queues[index].Queue
	}
	return limit
}

func (j *Judge) appLimits(a *app) (limits []Limit) {
	w := j.w
	if a.stage == capped {
		if i := w.cappingQueue(a.queue); i != none {
			limits = append(limits, Limit{Cause: AppLimit, Queue: w.queues[i].Queue, Running: w.queues[i].running, MaxRunning: w.queues[i].maxRunning.Value, Inferred: !w.queues[i].MaxRunningApps.Known})
		}
		if owner := w.owners[a.owner]; w.ownerIsCapped(a) {
			limits = append(limits, Limit{Cause: AppLimit, Running: owner.running, MaxRunning: owner.maxRunning.Value, Inferred: true})
		}
	}
	return limits
}

func (j *Judge) admissionLimits(a *app) []Limit {
	w, q, limits := j.w, &j.w.queues[a.queue], j.appLimits(a)
	if w.kind == yarnclient.Fair && a.wanted > 0 && w.overFairAMLimit(a) {
		limits = append(limits, j.limit(AMLimit, a.queue, a.ask, q.amUsed, w.fairAMLimit(q)))
	}
	if w.kind != yarnclient.Capacity || a.stage >= admitted {
		return limits
	}
	wanting := j.demandIn(a.queue)
	ofQueue := j.limit(AMLimit, a.queue, a.am, q.amUsed, q.amLimit.Value)
	ofUser := j.limit(UserAMLimit, a.queue, a.am, w.users[a.user].amUsed, w.userAMLimit(a, wanting))
	if w.overQueueAMLimit(a) {
		limits = append(limits, ofQueue)
	}
	if w.overUserAMLimit(a, wanting) && (len(limits) == 0 || ofUser.Max != ofQueue.Max) {
		limits = append(limits, ofUser)
	}
	if a.stage == inactive && len(limits) == 0 {
		// It was refused when the figures were different, and the RM has had no reason to look again.
		if a.Says(yarnclient.OverUserAMLimit) {
			ofQueue = ofUser
		}
		ofQueue.Inferred, ofQueue.InVCores = true, false
		limits = append(limits, ofQueue)
	}
	return limits
}

func (j *Judge) roomLimits(index int) []Limit {
	w, a := j.w, &j.w.apps[index]
	if a.wanted == 0 {
		return nil
	}
	var limits []Limit
	hasNodes, slot := w.snapshot.Holds(yarnclient.PartNodes), j.slotsFor(a.ask)
	if hasNodes && !slot.ever {
		limits = append(limits, j.limit(TooLarge, none, a.ask, Resource{}, j.largest))
	}
	ownReservation := j.credit(index)
	if w.kind == yarnclient.Capacity {
		if most := w.userLimit(a, j.demandIn(a.queue)); w.overUserLimit(a, ownReservation, most) {
			limits = append(limits, j.limit(UserLimit, a.queue, a.ask, w.users[a.user].used, most))
			limits[len(limits)-1].InVCores = w.users[a.user].used.MB <= most.MB
		}
	}
	for i := a.queue; i != none; i = w.queues[i].parent {
		q := &w.queues[i]
		limit := j.limit(QueueMax, i, a.ask, q.used.Minus(ownReservation), q.ceiling)
		// A ceiling that is all that the parent has is the parent's limit, not one of this queue's own.
		above := w.Total
		if q.parent != none {
			above = w.queues[q.parent].ceiling
		}
		after := limit.Used.Plus(a.ask)
		if after.MB > q.ceiling.MB && q.ceiling.MB < above.MB || w.vcores && after.VCores > q.ceiling.VCores && q.ceiling.VCores < above.VCores {
			limits = append(limits, limit)
		}
	}
	taken := w.Total.Minus(j.free)
	if w.kind == yarnclient.Capacity {
		taken = taken.Plus(j.reserved).Minus(ownReservation)
	}
	crowded := Limit{Cause: Fragmentation, Ask: a.ask, Used: j.reserved.Minus(a.reserved), Max: j.roomy, InVCores: a.ask.MB <= j.roomy.MB && !slot.now}
	switch {
	case !w.fits(taken.Plus(a.ask), w.Total):
		limits = append(limits, j.limit(ClusterFull, none, a.ask, taken, w.Total))
	case hasNodes && slot.ever && !slot.now:
		limits = append(limits, crowded)
	}
	if ahead := j.aheadOf(index); ahead != none && ahead != index {
		limits = append(limits, Limit{Cause: QueueOrder, Queue: w.queues[w.apps[ahead].queue].Queue, Ask: w.apps[ahead].ask, Ahead: w.apps[ahead].App})
	}
	if len(limits) == 0 && a.stage >= admitted && crowded.Used.MB > 0 {
		crowded.Inferred = true
		limits = append(limits, crowded)
	}
	return limits
}

// aheadOf is the application for which the room that this one could use is kept.
func (j *Judge) aheadOf(index int) int {
	if ahead, found := j.inTheWay[index]; found {
		return ahead
	}
	a := &j.w.apps[index]
	if kept, found := j.keptFromQueue[a.queue]; found && !j.w.fits(a.ask, kept.limit.Minus(j.w.queues[a.queue].used).Plus(j.credit(index))) {
		return kept.by
	}
	return none
}
