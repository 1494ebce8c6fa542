package scheduling

import (
	"cmp"
	"math"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// MaxKills is the longest kill remedy that is offered.
const MaxKills = 20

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
		return KillSearch{TooMany: w.exhausted()}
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
	var others []int
	for i := range alone.apps {
		if i != target {
			others = append(others, i)
		}
	}
	alone.killAtOnce(others)
	// Estimated AM sizes need not add up to the queue's figure.
	if a := &alone.apps[target]; a.stage == inactive && len(others) > 0 {
		alone.queues[a.queue].amUsed = Resource{}
		alone.activate(a.queue)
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
