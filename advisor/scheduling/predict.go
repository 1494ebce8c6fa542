package scheduling

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// MaxKills is the longest kill remedy that is offered.
const MaxKills = 20

// Stuck reports whether the model agrees that an application will not be served unless something changes.
func (w *World) Stuck(id string) bool {
	target, known := w.appIndex[id]
	return known && w.apps[target].wanted > 0 && !w.servedAfter(target, nil)
}

// StartedBy lists the waiting applications that these kills should start.
func (w *World) StartedBy(ids []string) []*yarnclient.App {
	anyway, after := w.variants[0].clone(), w.variants[0].clone()
	*w.work = 0
	anyway.run(none, false)
	for _, id := range ids {
		if index, known := w.appIndex[id]; known {
			after.kill(index)
		}
	}
	after.run(none, false)
	var apps []*yarnclient.App
	for i, a := range after.apps {
		if a.served && w.apps[i].stage != started && !anyway.apps[i].served {
			apps = append(apps, a.App)
		}
	}
	return apps
}

// timing is one way in which heartbeats can fall among a row of kills.
type timing struct {
	// pauseFrom is how many kills from the end the scheduler begins to get its turn between them.
	pauseFrom int
	backwards bool
}

var timings = []timing{{1, false}, {0, true}, {3 * MaxKills, false}, {0, false}}

// outcomes yields, for each way that things could go, whether kills in this order get the target a container.
func (w *World) outcomes(target int, victims []int) iter.Seq[bool] {
	return func(yield func(bool) bool) {
		for _, timing := range timings[:min(len(timings), 2*max(1, len(victims)))] {
			for _, variant := range w.variants {
				after := variant.clone()
				for i, victim := range victims {
					if i > 0 && len(victims)-i <= timing.pauseFrom {
						after.run(target, timing.backwards)
					}
					after.kill(victim)
				}
				if after.run(target, timing.backwards); !yield(after.apps[target].served) {
					return
				}
			}
		}
	}
}

func always(outcomes iter.Seq[bool]) bool {
	for outcome := range outcomes {
		if !outcome {
			return false
		}
	}
	return true
}

// servedAfter reports whether some kills get the target a container, however the heartbeats fall.
func (w *World) servedAfter(target int, victims []int) bool {
	return !w.exhausted() && always(w.outcomes(target, w.inKillOrder(target, victims)))
}

// decisiveLast orders kills that work so that the last is needed in as many outcomes as can be.
func (w *World) decisiveLast(target int, victims []int) []int {
	usual := w.inKillOrder(target, victims)
	best, fewestEarly := usual, math.MaxInt
	*w.work = 0
	for i, last := range slices.Backward(usual) {
		if fewestEarly == 0 || *w.work > maxWork/6 {
			break
		}
		others, early := slices.Delete(slices.Clone(usual), i, i+1), 0
		for served := range w.outcomes(target, others) {
			if served {
				early++
			}
		}
		if order := append(others, last); early < fewestEarly && always(w.outcomes(target, order)) {
			best, fewestEarly = order, early
		}
	}
	return best
}

// inKillOrder ends first those that would take the room, and last those whose leaving has the target's queue looked at again.
func (w *World) inKillOrder(target int, victims []int) []int {
	rank := func(i int) int {
		switch a := &w.apps[i]; {
		case a.stage != started:
			return int(a.stage)
		case a.wanted > 0:
			return 3
		case a.queue != w.apps[target].queue:
			return 4
		}
		return 5
	}
	return slices.SortedFunc(slices.Values(victims), func(a, b int) int { return cmp.Or(rank(a)-rank(b), b-a) })
}

// KillSearch is the outcome of looking for kills that start an application.
type KillSearch struct {
	// Apps are to be killed in this order. There are none when no kill helps or when TooMany.
	Apps []*yarnclient.App
	// TooMany is set when no way was found within MaxKills.
	TooMany bool
}

// FewestKills finds the fewest of the allowed applications whose end starts this one; among equals, those that lose least work.
func (w *World) FewestKills(id string, allowed func(*yarnclient.App) bool) KillSearch {
	target := w.appIndex[id]
	*w.work = 0
	var candidates []int
	for i, a := range w.apps {
		if i != target && allowed(a.App) {
			candidates = append(candidates, i)
		}
	}
	if !w.couldRunAlone(target) {
		return KillSearch{}
	}
	slices.SortFunc(candidates, w.byLoss)
	promising := w.byPromise(target, candidates)
	best := w.growAndPrune(target, promising)
	if len(candidates) > 64 {
		// Exhaustive search is for the most promising and the cheapest among them.
		candidates = slices.SortedFunc(slices.Values(promising[:min(len(promising), 256)]), w.byLoss)
		candidates = slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(candidates[:32], promising[:32])), w.byLoss))
	}
	for size := 1; size <= cmp.Or(len(best), 3); size++ {
		if found := w.cheapestOfSize(target, candidates, size); found != nil {
			if size < len(best) || best == nil || w.loss(found) <= w.loss(best) {
				best = found
			}
			break
		}
	}
	search := KillSearch{TooMany: best == nil && len(promising) > MaxKills || len(best) > MaxKills}
	if !search.TooMany {
		for _, i := range w.decisiveLast(target, best) {
			search.Apps = append(search.Apps, w.apps[i].App)
		}
	}
	return search
}

// couldRunAlone reports whether the target would be served with every other application gone.
func (w *World) couldRunAlone(target int) bool {
	alone := w.variants[0].clone()
	for i := range alone.apps {
		if i != target {
			alone.remove(i)
			alone.apps[i].counted = false
		}
	}
	if len(alone.apps) > 1 {
		// Estimated AM sizes need not add up to the queue's figure.
		if a := &alone.apps[target]; a.stage <= inactive {
			alone.queues[a.queue].amUsed = Resource{}
		}
		alone.activate(alone.apps[target].queue)
		alone.uncap()
	}
	alone.run(target, false)
	return alone.apps[target].served
}

func (w *World) byLoss(a, b int) int {
	return cmp.Or(cmp.Compare(w.loss([]int{a}), w.loss([]int{b})), b-a)
}

// loss is the work that is thrown away, in MiB-seconds. What is held now breaks ties among young applications.
func (w *World) loss(victims []int) (sum int64) {
	for _, i := range victims {
		sum += w.apps[i].MemorySeconds + w.apps[i].held.MB
	}
	return sum
}

// byPromise puts first the applications whose end is most likely to matter to the target.
func (w *World) byPromise(target int, candidates []int) []int {
	goal := &w.apps[target]
	limits := w.Judge().Limits(goal.ID)
	promise := func(i int) (score int) {
		a := &w.apps[i]
		if a.stage != started && i > target && a.Priority <= goal.Priority && a.reserved.MB == 0 {
			return -1
		}
		for _, limit := range limits {
			if limit.Holds(goal.App, a.App) {
				score += 2
			}
		}
		if a.wanted > 0 && a.stage >= admitted {
			score++
		}
		return score
	}
	scores := make([]int, len(w.apps))
	for _, i := range candidates {
		scores[i] = promise(i)
	}
	return slices.SortedStableFunc(slices.Values(candidates), func(a, b int) int {
		return cmp.Or(scores[b]-scores[a], cmp.Compare(w.apps[b].held.MB, w.apps[a].held.MB))
	})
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

// growAndPrune takes ever more applications until that works, and then gives back each that is not needed, the dearest first.
func (w *World) growAndPrune(target int, promising []int) []int {
	most := min(len(promising), 3*MaxKills)
	for size := min(1, most); size > 0; size = min(2*size, most) {
		if victims := slices.Clone(promising[:size]); w.servedAfter(target, victims) {
			slices.SortFunc(victims, w.byLoss)
			for i := len(victims) - 1; i >= 0; i-- {
				if fewer := slices.Delete(slices.Clone(victims), i, i+1); w.servedAfter(target, fewer) {
					victims, i = fewer, len(fewer)
				}
			}
			return victims
		}
		if size == most {
			break
		}
	}
	return nil
}

// cheapestOfSize tries every set of one size, in rising order of loss, unless there are too many.
func (w *World) cheapestOfSize(target int, candidates []int, size int) []int {
	const maxSets = 5000
	var sets [][]int
	var extend func(set []int, from int)
	extend = func(set []int, from int) {
		if len(set) == size {
			sets = append(sets, slices.Clone(set))
			return
		}
		for i := from; i <= len(candidates)-(size-len(set)) && len(sets) < maxSets; i++ {
			extend(append(set, candidates[i]), i+1)
		}
	}
	extend(nil, 0)
	slices.SortStableFunc(sets, func(a, b []int) int { return cmp.Compare(w.loss(a), w.loss(b)) })
	for _, set := range sets {
		// This only improves on a set that works, so it is not worth keeping the operator waiting for.
		if *w.work > maxWork/6 {
			break
		}
		if w.servedAfter(target, set) {
			return set
		}
	}
	return nil
}

// BestMove is the leaf with the most room among those allowed in which the application would be served, or nil.
func (w *World) BestMove(id string, allowed func(*yarnclient.Queue) bool) *yarnclient.Queue {
	target := w.appIndex[id]
	*w.work = 0
	var leaves []int
	for i, q := range w.queues {
		if q.Leaf && i != w.apps[target].queue && allowed(q.Queue) {
			leaves = append(leaves, i)
		}
	}
	room := func(i int) int64 { return w.queues[i].guarantee.MB - w.queues[i].used.MB }
	slices.SortStableFunc(leaves, func(a, b int) int { return cmp.Compare(room(b), room(a)) })
	for _, leaf := range leaves[:min(len(leaves), 16)] {
		if !slices.ContainsFunc(w.variants, func(variant *World) bool {
			after := variant.clone()
			moved := after.move(target, leaf)
			after.run(target, false)
			return !moved || !after.apps[target].served
		}) {
			return w.queues[leaf].Queue
		}
	}
	return nil
}

// AMShareIsGuessed reports whether predictions for a waiting application rest on a maxAMShare that the RM has not shown.
func (w *World) AMShareIsGuessed(id string) bool {
	a := &w.apps[w.appIndex[id]]
	return a.stage != started && w.queues[a.queue].amGuessed
}
