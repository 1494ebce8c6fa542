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

// shares are an amount's shares of the partition, the dominant one first.
func (w *World) shares(amount Resource) (dominant, other float64) {
	memory := float64(amount.MB) / float64(max(1, w.Total.MB))
	if !w.vcores {
		return memory, 0
	}
	vcores := float64(amount.VCores) / float64(max(1, w.Total.VCores))
	return max(memory, vcores), min(memory, vcores)
}

// compare orders two amounts as the Capacity Scheduler's resource calculator does.
func (w *World) compare(a, b Resource) int {
	aFirst, aSecond := w.shares(a)
	bFirst, bSecond := w.shares(b)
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

// free is what is not allocated on the partition's nodes, reserved or not.
func (w *World) free() Resource {
	if w.kind == yarnclient.Fair || len(w.nodes) == 0 {
		return w.Total.Minus(w.queues[0].used)
	}
	var free Resource
	for _, n := range w.nodes {
		free = free.Plus(n.free)
	}
	return free
}

// withinAMLimit applies an AM limit as the scheduler does.
func (w *World) withinAMLimit(amount, limit Resource) bool {
	if w.eachResource || w.kind == yarnclient.Fair {
		return w.fits(amount, limit)
	}
	return w.compare(amount, limit) <= 0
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
	left := parentLimit.Minus(w.queues[q.parent].used).Plus(q.used)
	left.MB -= left.MB % w.step.MB
	return left.Min(q.ceiling)
}

// amLimitAt is the AM limit of a Capacity leaf that may hold this much now.
func (w *World) amLimitAt(q *queue, current Resource) yarnclient.Maybe[Resource] {
	if w.Partition != "" || !w.fits(q.guarantee, current) {
		current = q.guarantee
	}
	return yarnclient.Known(w.roundUp(scaledUp(current, q.amFraction)))
}

// demand sums up the users of a Capacity leaf that want containers.
type demand struct {
	// users includes those whose applications an AM limit holds; the other figures do not.
	users  int
	weight float64
	used   Resource
}

func (w *World) demandIn(leaf int) demand {
	var sum demand
	counted := map[int]stage{}
	q := &w.queues[leaf]
	for n, i := range append(slices.Clip(q.asking), q.askingElsewhere...) {
		a := &w.apps[i]
		if a.wanted == 0 && n < len(q.asking) || a.stage == capped || a.stage == gone {
			continue
		}
		before, seen := counted[a.user]
		if !seen {
			sum.users++
		}
		if a.stage >= admitted && before < admitted {
			sum.weight += w.users[a.user].weight
			sum.used = sum.used.Plus(w.users[a.user].used)
		}
		counted[a.user] = max(before, a.stage)
	}
	*w.work += len(w.queues[leaf].asking)
	return sum
}

// userAMLimit is what one user's AMs may hold in a Capacity leaf.
func (w *World) userAMLimit(a *app, wanting demand) Resource {
	q := &w.queues[a.queue]
	fraction := q.amFraction
	if q.limitFactor >= 0 {
		share := max(q.minUserPercent/100, 1/float64(max(1, wanting.users)))
		fraction *= min(1, share*w.users[a.user].weight) * q.limitFactor
	}
	return w.lesser(w.roundUp(scaledUp(q.guarantee, fraction)), q.amLimit.Value)
}

// userCap is the most that the user limit of a Capacity leaf can be, however idle the queue.
func (w *World) userCap(q *queue) Resource {
	if q.limitFactor < 0 || q.guarantee.MB == 0 && w.eachResource {
		return q.ceiling
	}
	return w.greater(q.guarantee, w.step).Scaled(q.limitFactor)
}

// userLimit is what one user may hold in a Capacity leaf and still be given a container.
func (w *World) userLimit(a *app, wanting demand) Resource {
	q, u := &w.queues[a.queue], w.users[a.user]
	current := w.greater(q.guarantee, w.step)
	if w.compare(q.used, current) >= 0 {
		current = q.used.Plus(w.step)
	}
	if wanting.weight == 0 {
		wanting.weight, wanting.used = u.weight, u.used
	}
	limit := w.greater(scaledUp(wanting.used.Plus(w.step), 1/wanting.weight), scaledUp(current, q.minUserPercent/100))
	return w.roundUp(w.lesser(limit, w.userCap(q))).Scaled(u.weight)
}

// credit is what an application has reserved and may trade for a container. Before 3.3 only the default partition allows that.
func (w *World) credit(a *app) Resource {
	if w.kind == yarnclient.Capacity && (w.Partition == "" || w.eachResource) {
		return a.reserved
	}
	return Resource{}
}

func (w *World) overUserLimit(a *app, limit Resource) bool {
	return w.compare(w.users[a.user].used.Minus(w.credit(a)), limit) > 0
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
