package scheduling

import (
	"cmp"
	"math"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// fits reports whether an amount is within a limit in every resource that the scheduler enforces.
func (w *World) fits(amount, limit Resource) bool {
	return amount.MB <= limit.MB && (!w.vcores || amount.VCores <= limit.VCores)
}

// shares are an amount's shares of a whole, the dominant one first.
func (w *World) shares(amount, whole Resource) (dominant, other float64) {
	memory := float64(amount.MB) / float64(max(1, whole.MB))
	if !w.vcores {
		return memory, 0
	}
	vcores := float64(amount.VCores) / float64(max(1, whole.VCores))
	return max(memory, vcores), min(memory, vcores)
}

// compare orders two amounts as the Capacity Scheduler's resource calculator does.
func (w *World) compare(a, b Resource) int { return w.compareIn(w.cluster, a, b) }

func (w *World) compareIn(whole, a, b Resource) int {
	aFirst, aSecond := w.shares(a, whole)
	bFirst, bSecond := w.shares(b, whole)
	return cmp.Or(cmp.Compare(aFirst, bFirst), cmp.Compare(aSecond, bSecond))
}

func (w *World) lesser(a, b Resource) Resource {
	if w.compare(a, b) <= 0 {
		return a
	}
	return b
}

func (w *World) greater(a, b Resource) Resource {
	if w.compare(a, b) >= 0 {
		return a
	}
	return b
}

func scaledUp(amount Resource, by float64) Resource {
	up := func(value int64) int64 { return int64(math.Ceil(float64(value) * by * (1 - 1e-6))) }
	return Resource{MB: up(amount.MB), VCores: up(amount.VCores)}
}

func (w *World) roundUp(amount Resource) Resource {
	up := func(value, step int64) int64 { return (value + step - 1) / step * step }
	return Resource{MB: up(amount.MB, w.step.MB), VCores: up(amount.VCores, w.step.VCores)}
}

func (w *World) roundDown(amount Resource) Resource {
	amount.MB -= amount.MB % w.step.MB
	return amount
}

// free is what is not allocated on the partition's nodes, reserved or not.
func (w *World) free() Resource {
	if root := &w.queues[0]; w.kind == yarnclient.Fair {
		return w.Total.Minus(root.used)
	} else if len(w.nodes) == 0 {
		return w.Total.Minus(root.used.Minus(root.reserved))
	}
	var free Resource
	for _, n := range w.nodes {
		free = free.Plus(n.free)
	}
	return free
}

// demand sums up the users of a Capacity leaf among whom it is shared out.
type demand struct {
	// users includes those whose applications an AM limit holds; the other figures do not.
	users  int
	weight float64
	used   Resource
}

func (w *World) demandIn(leaf int) demand {
	q := &w.queues[leaf]
	sum, counted := demand{users: q.heldUsers}, map[int]bool{}
	for _, apps := range [][]int{q.asking, q.askingElsewhere} {
		for _, i := range apps {
			if a := &w.apps[i]; a.counted && !counted[a.user] {
				counted[a.user] = true
				sum = demand{sum.users + 1, sum.weight + w.users[a.user].weight, sum.used.Plus(w.users[a.user].used)}
			}
		}
		*w.work += len(apps)
	}
	return sum
}

// recountHeldUsers counts the users of a leaf whose applications are all held by an AM limit.
// The RM does so only when it next offers that leaf a node, and a kill before that sees the old count.
func (w *World) recountHeldUsers(leaf int) {
	q, held := &w.queues[leaf], map[int]bool{}
	for _, apps := range [][]int{q.asking, q.askingElsewhere} {
		for _, i := range apps {
			if a := &w.apps[i]; a.stage == inactive && w.users[a.user].admitted == 0 {
				held[a.user] = true
			}
		}
	}
	q.heldUsers = len(held)
}

// userBase is the guarantee from which the limits on a leaf's users are worked out.
func (w *World) userBase(q *queue) Resource {
	if w.roundsGuaranteesUp {
		return w.roundUp(scaledUp(w.Total, float64(q.guarantee.MB)/float64(max(1, w.Total.MB))))
	}
	return q.guarantee
}

// userAMLimit is what one user's AMs may hold in a Capacity leaf.
func (w *World) userAMLimit(a *app, wanting demand) Resource {
	q := &w.queues[a.queue]
	fraction := q.amFraction
	if q.limitFactor >= 0 {
		share := max(q.minUserPercent/100, 1/float64(max(1, wanting.users)))
		fraction *= min(1, share*w.users[a.user].weight) * q.limitFactor
	}
	return w.lesser(w.roundUp(scaledUp(w.userBase(q), fraction)), q.amLimit.Value)
}

// userCap is the most that the user limit of a Capacity leaf can be, however idle the queue.
func (w *World) userCap(q *queue) Resource {
	if q.limitFactor < 0 || q.guarantee.MB == 0 && w.eachResource {
		return q.ceiling
	}
	return w.greater(w.userBase(q), w.step).Scaled(q.limitFactor)
}

// userLimit is what one user may hold in a Capacity leaf and still be given a container.
func (w *World) userLimit(a *app, wanting demand) Resource {
	q, u := &w.queues[a.queue], w.users[a.user]
	// Unlike the other limits, this one goes by shares of the partition.
	order := func(a, b Resource) int { return w.compareIn(w.Total, a, b) }
	current := slices.MaxFunc([]Resource{w.userBase(q), w.step}, order)
	if order(q.used, current) >= 0 {
		current = q.used.Plus(w.step)
	}
	limit := scaledUp(current, q.minUserPercent/100)
	if wanting.weight > 0 {
		limit = slices.MaxFunc([]Resource{scaledUp(wanting.used.Plus(w.step), 1/wanting.weight), limit}, order)
	}
	return w.roundUp(slices.MinFunc([]Resource{limit, w.userCap(q)}, order)).Scaled(u.weight)
}

// credit is what an application has reserved and may trade for a container.
func (w *World) credit(a *app) Resource {
	if w.kind == yarnclient.Capacity && (w.Partition == "" || w.tradesInPartitions) {
		return a.reserved
	}
	return Resource{}
}

func (w *World) overUserLimit(a *app, credit, limit Resource) bool {
	return w.compare(w.users[a.user].used.Minus(credit), limit) > 0
}

// Allowance is the most that a leaf queue could grant one user if the cluster were free.
type Allowance struct {
	Ceiling Resource
	// PerUser is passed by one container, since the scheduler checks it before it allocates.
	PerUser yarnclient.Maybe[Resource]
	AMLimit yarnclient.Maybe[Resource]
}

// Allowance works out a leaf's allowance for a user, who may be unnamed.
func (w *World) Allowance(leaf *yarnclient.Queue, userName string) Allowance {
	index := w.queueIndex[leaf]
	q := &w.queues[index]
	allowance := Allowance{Ceiling: w.Total}
	for i := index; i != none; i = w.queues[i].parent {
		allowance.Ceiling = allowance.Ceiling.Min(w.queues[i].ceiling)
	}
	if q.amFraction >= 0 {
		allowance.AMLimit = yarnclient.Known(w.roundUp(scaledUp(allowance.Ceiling, q.amFraction)))
	}
	if w.kind == yarnclient.Capacity {
		allowance.PerUser = yarnclient.Known(w.roundUp(w.userCap(q)).Scaled(w.userOf(index, userName).weight))
	}
	return allowance
}
