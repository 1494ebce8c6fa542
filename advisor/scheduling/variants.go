package scheduling

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// rest is how well a variant agrees with a cluster that has had many heartbeats to settle.
type rest uint8

const (
	serves   rest = iota // it would hand out a container
	reserves             // it would make or drop a reservation
	still
)

// guesses are states of the scheduler that no API shows.
type guesses struct {
	// fairOrder is the ordering policy of Capacity leaves, which is hidden before 3.2.
	fairOrder bool
	// offeredElsewhere has a leaf last offered a node of another partition, which can drop its AM limit to that of its guarantee.
	offeredElsewhere bool
	// offeredLess has a leaf that no heartbeat reaches now last offered only the room that is left to it now.
	offeredLess bool
	// wholeCeilings has a Fair queue's maxResources bind in both resources, though one is as large as the cluster.
	wholeCeilings bool
}

// guessVariants tries those guesses, and places for the reservations, which are not shown either.
// It keeps the ones under which least would move, and a remedy has to work under all of them.
func (w *World) guessVariants() {
	const tries, mostVariants = 192, 32
	var holders []int
	for i, a := range w.apps {
		if a.reserved.MB > 0 {
			holders = append(holders, i)
		}
	}
	slices.SortStableFunc(holders, func(a, b int) int { return cmp.Compare(w.apps[b].ask.MB, w.apps[a].ask.MB) })
	order := make([]int, len(w.nodes))
	for i := range order {
		order[i] = i
	}
	// The emptiest nodes come first: had they not been reserved, they would have been used.
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(w.nodes[b].free.MB, w.nodes[a].free.MB) })
	settings, usable := w.hiddenSettings(), make([]int, len(w.nodes))
	random := rand.New(rand.NewPCG(1, 1))
	var kept []*World
	best := serves
	for try := 0; try == 0 || try < tries && len(holders) > 0 && (best < still || len(kept) < mostVariants) && *w.work < maxWork/16; try++ {
		for _, set := range settings {
			variant := w.clone()
			set(variant)
			variant.placeReservations(holders, order)
			after := variant.clone()
			after.run(none, false)
			agreement := after.restSince(variant, usable)
			if agreement == serves {
				after = variant
			}
			if after.guessed.offeredLess {
				after.guessOffers()
			}
			if agreement > best {
				best, kept = agreement, nil
			}
			if agreement == best && (best > serves || kept == nil) && len(kept) < mostVariants && !slices.ContainsFunc(kept, after.sameGuess) {
				kept = append(kept, after)
			}
		}
		random.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		random.Shuffle(len(holders), func(a, b int) { holders[a], holders[b] = holders[b], holders[a] })
		slices.SortStableFunc(order, func(a, b int) int { return usable[b] - usable[a] })
	}
	w.variants = kept
}

// hiddenSettings lists the ways in which the unseen settings may be set, the likeliest first.
func (w *World) hiddenSettings() []func(*World) {
	settings := []func(*World){func(*World) {}}
	add := func(kind yarnclient.SchedulerKind, matters func(q queue) bool, set func(*World)) {
		if w.kind == kind && slices.ContainsFunc(w.queues, matters) {
			settings = append(settings, set)
		}
	}
	add(yarnclient.Capacity, func(q queue) bool { return q.Policy == "" && len(q.asking) > 1 }, func(w *World) { w.guessed.fairOrder = true })
	add(yarnclient.Capacity, func(q queue) bool { return len(q.asking) > 0 && len(q.askingElsewhere) > 0 }, func(w *World) { w.guessed.offeredElsewhere = true })
	add(yarnclient.Capacity, w.mayHaveBeenOfferedLess, func(w *World) { w.guessed.offeredLess = true })
	add(yarnclient.Fair, func(q queue) bool { return (q.ceiling.MB < w.Total.MB) != (q.ceiling.VCores < w.Total.VCores) }, func(w *World) { w.guessed.wholeCeilings = true })
	return settings
}

// A leaf's AM limit follows its last offer, which may have come after the limit that it shows.
func (w *World) mayHaveBeenOfferedLess(q queue) bool {
	return q.Leaf && q.running > 0 && w.amLimitAt(&q, q.guarantee).Value.MB < q.amLimit.Value.MB
}

func (w *World) guessOffers() {
	for i, q := range w.queues {
		if !q.offered.Known && w.mayHaveBeenOfferedLess(q) {
			current := w.currentLimit(i)
			w.queues[i].offered = yarnclient.KnownIf(w.amLimitAt(&q, current).Value.MB < q.amLimit.Value.MB, current)
		}
	}
}

func (w *World) sameGuess(other *World) bool {
	return w.guessed == other.guessed && slices.Equal(w.nodes, other.nodes)
}

// restSince says what has moved, and marks the nodes that gave a container: they can only have been left alone for a reservation.
func (w *World) restSince(before *World, usable []int) rest {
	agreement := still
	for i, n := range w.nodes {
		if n.free != before.nodes[i].free {
			agreement, usable[i] = serves, 1
		} else if n != before.nodes[i] {
			agreement = min(agreement, reserves)
		}
	}
	return agreement
}

func (w *World) placeReservations(holders, order []int) {
	for _, i := range holders {
		a := &w.apps[i]
		left := a.reserved.MB / a.ask.MB
		for _, index := range order {
			if n := &w.nodes[index]; left > 0 && n.reservedFor == none && w.within(w.eachResource, a.ask, n.total) && !w.fits(a.ask, n.free) {
				n.reservedFor = i
				left--
			}
		}
		*w.work += len(order)
	}
}
