package scheduling

import (
	"cmp"
	"math"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

const defaultMaxAMShare = 0.5

// fairAMFraction recovers maxAMShare, which the RM does not show, from the limit that it yields. The limit is worked out
// only while an AM waits, so it may stem from an earlier share: most often all that the queue or a parent may have.
func fairAMFraction(q *yarnclient.Queue, share yarnclient.Share) (fraction float64, known bool) {
	if !share.AMLimit.Known {
		if !share.AMUsed.Known || q.ActiveApps > 0 {
			return -1, true
		}
		return defaultMaxAMShare, false
	}
	bases := []int64{share.FairShare.MB, share.Guarantee.MB}
	for above := q; above != nil; above = above.Parent {
		bases = append(bases, above.Shares[""].Ceiling.MB, above.Shares[""].FairShare.MB)
	}
	for i, base := range bases {
		ratio, steps := float64(share.AMLimit.Value.MB)/float64(max(1, base)), 20.0
		if i == 0 {
			steps = 200
		}
		if round := math.Round(steps*ratio) / steps; round > 0 && round <= 1 && math.Abs(ratio-round)*float64(base) <= 2 {
			return round, i == 0
		}
	}
	return min(defaultMaxAMShare, float64(share.AMLimit.Value.MB)/float64(max(1, share.FairShare.MB))), false
}

// fairAMLimit is a Fair leaf's AM limit. A resource in which it has no share is measured against what is free.
func (w *World) fairAMLimit(q *queue) Resource {
	base, fallback := q.fairShare, w.free().Min(q.ceiling)
	base.MB, base.VCores = cmp.Or(base.MB, fallback.MB), cmp.Or(base.VCores, fallback.VCores)
	// The RM rounds up what a float leaves over, so that 0.8 of 5 vcores is 5.
	up := func(value int64) int64 { return int64(math.Ceil(float64(value) * float64(float32(q.amFraction)))) }
	return Resource{MB: up(base.MB), VCores: up(base.VCores)}
}

func (w *World) overFairAMLimit(a *app) bool {
	q := &w.queues[a.queue]
	return a.stage != started && q.amFraction >= 0 && !w.fits(q.amUsed.Plus(a.ask), w.fairAMLimit(q))
}

// fullQueue is the nearest Fair queue, from a leaf upwards, whose ceiling leaves no room for an ask.
func (w *World) fullQueue(leaf int, ask Resource) int {
	for i := leaf; i != none; i = w.queues[i].parent {
		// Where there is no ceiling, the RM shows the size of the cluster.
		q := &w.queues[i]
		after, whole := q.used.Plus(ask), w.guessed.wholeCeilings && q.ceiling != w.Total
		if after.MB > q.ceiling.MB && (whole || q.ceiling.MB < w.Total.MB) || after.VCores > q.ceiling.VCores && (whole || q.ceiling.VCores < w.Total.VCores) {
			return i
		}
	}
	return none
}

// guessWeights recovers the weights of Fair queues, where the allocation file does not give them, from the shares that no ceiling has cut.
func (w *World) guessWeights() {
	for _, parent := range w.queues {
		scale := 0.0
		uncut := func(q *queue, share Resource) bool { return share.MB > 0 && share.MB < q.ceiling.MB }
		for _, i := range parent.children {
			if q := &w.queues[i]; uncut(q, q.guarantee) && uncut(q, q.fairShare) {
				scale = float64(q.guarantee.MB) / float64(q.fairShare.MB)
			}
		}
		for _, i := range parent.children {
			q := &w.queues[i]
			if q.weight = float64(max(1, q.guarantee.MB)); !uncut(q, q.guarantee) && uncut(q, q.fairShare) {
				q.weight = max(q.weight, scale*float64(q.fairShare.MB))
			}
			q.weight = max(q.Weight.Or(q.weight), 1e-6)
		}
	}
}

// reshare divides a Fair queue's share among its children that run something, and so on downwards.
func (w *World) reshare(index int) {
	parent := &w.queues[index]
	var busy []int
	for _, child := range parent.children {
		w.queues[child].fairShare = Resource{}
		if w.queues[child].running > 0 {
			busy = append(busy, child)
		}
	}
	*w.work += 1 + 4*len(busy)
	pool := parent.fairShare
	if w.losesShares && len(busy) > 0 {
		first := slices.MinFunc(busy, func(a, b int) int {
			return cmp.Or(cmp.Compare(w.fairlyServed(parent, &w.queues[a]), w.fairlyServed(parent, &w.queues[b])), cmp.Compare(w.queues[a].Name, w.queues[b].Name))
		})
		if w.queues[first].ceiling.MB < w.Total.MB {
			pool = pool.Min(w.ownCeilings(busy))
		}
	}
	divide := func(part func(*Resource) *int64) {
		left, weights := float64(*part(&pool)), 0.0
		weight := func(i int) float64 { return w.queues[i].weight }
		ceiling := func(i int) float64 { return float64(*part(&w.queues[i].ceiling)) }
		for _, i := range busy {
			weights += weight(i)
		}
		slices.SortFunc(busy, func(a, b int) int { return cmp.Compare(ceiling(a)/weight(a), ceiling(b)/weight(b)) })
		for _, i := range busy {
			share := min(ceiling(i), left*weight(i)/weights)
			*part(&w.queues[i].fairShare) = int64(math.Round(share))
			left, weights = left-share, weights-weight(i)
		}
	}
	divide(func(r *Resource) *int64 { return &r.MB })
	if parent.Policy == "drf" {
		divide(func(r *Resource) *int64 { return &r.VCores })
	}
	for _, child := range parent.children {
		w.reshare(child)
	}
}

// ownCeilings sums the ceilings of those queues that have one.
func (w *World) ownCeilings(queues []int) (sum Resource) {
	for _, i := range queues {
		if ceiling := w.queues[i].ceiling; ceiling.MB < w.Total.MB {
			sum = sum.Plus(ceiling)
		}
	}
	return sum
}

// reshareIfNeeded recomputes the fair shares when a leaf has become busy or idle, or where they follow the order of the queues.
func (w *World) reshareIfNeeded() {
	if w.losesShares || w.kind == yarnclient.Fair && slices.ContainsFunc(w.queues, func(q queue) bool {
		return q.Leaf && q.ceiling.MB > 0 && (q.running > 0) != (q.fairShare.MB > 0)
	}) {
		w.queues[0].fairShare = w.Total
		w.reshare(0)
	}
}

// fairlyServed ranks a queue among its siblings. Those below their minResources come first.
func (w *World) fairlyServed(parent, q *queue) float64 {
	if least := q.Shares[""].MinShare.MB; q.used.MB < least {
		return float64(q.used.MB)/float64(least) - 2
	}
	return float64(float32(w.fairUsage(parent, q.used) / q.weight))
}

// fairUsage is what a Fair queue ranks its members by.
func (w *World) fairUsage(ranker *queue, used Resource) float64 {
	if ranker.Policy != "drf" {
		used.VCores = 0
	}
	dominant, _ := w.shares(used, w.Total)
	return dominant
}

// offerFair offers a node to a queue of the Fair Scheduler, and reports whether anything came of it.
func (w *World) offerFair(index, nodeIndex int) bool {
	q, n := &w.queues[index], &w.nodes[nodeIndex]
	for _, child := range w.childrenInOrder(index) {
		if w.offerFair(child, nodeIndex) {
			return true
		}
	}
	for _, i := range w.appsInOrder(index) {
		a := &w.apps[i]
		if w.overFairAMLimit(a) || !w.fits(a.ask, n.total) || w.fullQueue(index, a.ask) != none {
			continue
		}
		if w.fits(a.ask, n.free) {
			w.allocate(i, nodeIndex)
			return true
		}
		// Only a starved application reserves, only for a large container, and only on a twentieth of the nodes.
		starved := w.fairUsage(q, a.held) < w.fairUsage(q, scaledUp(q.fairShare, 1/float64(max(1, q.running))))
		large := a.ask.MB >= 2*w.step.MB
		if q.Policy == "drf" {
			large = w.compare(a.ask, w.step.Times(2)) >= 0
		}
		if starved && large && a.reserved.MB/a.ask.MB < int64(len(w.nodes)+19)/20 {
			w.reserve(i, nodeIndex)
			return true
		}
	}
	return false
}
