package scheduling

import (
	"cmp"
	"iter"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// Stuck reports whether the model agrees that an application will not be served unless something changes.
func (w *World) Stuck(id string) bool {
	target, known := w.appIndex[id]
	*w.work = 0
	return known && w.apps[target].wanted > 0 && !w.servedAfter(target, nil)
}

// StartedBy lists the waiting applications that these kills should start. Where too much follows, it lists only the first.
func (w *World) StartedBy(ids []string) yarnclient.Maybe[[]*yarnclient.App] {
	anyway, after := w.variants[0].clone(), w.variants[0].clone()
	*w.work = 0
	anyway.run(none, false)
	var victims []int
	for _, id := range ids {
		if index, known := w.appIndex[id]; known {
			victims = append(victims, index)
		}
	}
	// Only the last few are worth taking one at a time.
	last := max(0, len(victims)-MaxKills)
	after.killAtOnce(victims[:last])
	for _, victim := range victims[last:] {
		after.kill(victim)
	}
	after.run(none, false)
	var apps []*yarnclient.App
	for i, a := range after.apps {
		if a.served && w.apps[i].stage != started && !anyway.apps[i].served {
			apps = append(apps, a.App)
		}
	}
	return yarnclient.KnownIf(len(apps) > 0 || !w.exhausted(), apps)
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
