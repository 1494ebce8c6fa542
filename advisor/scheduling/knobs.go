package scheduling

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/yarntop/yarntop/yarnclient"
)

// Change is one configuration key and the value that it needs. Under the Fair Scheduler the key is an element
// of the allocation file, written as in queue[root.etl].maxAMShare or user[ana].maxRunningApps.
type Change struct {
	Key     string                   `json:"key"`
	Current yarnclient.Maybe[string] `json:"current"`
	Value   string                   `json:"value"`
}

// knob is a setting that loosens a limit the further it is turned, from 1 to steps.
type knob struct {
	key     string
	current yarnclient.Maybe[string]
	steps   int
	turn    func(w *World, step int) (value string)
}

// Lifting is the smallest change of configuration that takes a cause away from an application. There may be none.
type Lifting struct {
	Changes []Change
	// Next are the limits that hold it after that. There are none when it starts.
	Next []Limit
}

// Lift works out how to take away one cause, counting the applications that would use the new room first.
func (w *World) Lift(id string, cause Cause) Lifting {
	target := w.appIndex[id]
	*w.work = 0
	var lifting Lifting
	var turns []func(*World)
	changed, left := w.variants[0], w.Judge().Limits(id)
	for range 30 {
		at := slices.IndexFunc(left, func(l Limit) bool { return l.Cause == cause })
		if at == none {
			lifting.Next = append(left, w.inOtherVariants(cause, func(variant *World) []Limit {
				for _, turn := range turns {
					turn(variant)
				}
				return variant.afterRefresh(target)
			})...)
			return lifting
		}
		limit := left[at]
		knobs := slices.DeleteFunc(changed.knobs(target, limit), func(k knob) bool { return k.steps < 1 })
		if len(knobs) == 0 {
			break
		}
		base := changed
		try := func(k knob, step int) (turned *World, value string, left []Limit) {
			turned = base.clone()
			value = k.turn(turned, step)
			return turned, value, turned.afterRefresh(target)
		}
		lifts := func(k knob, step int) bool {
			_, _, left := try(k, step)
			return !slices.ContainsFunc(left, func(l Limit) bool { return l.Cause == cause && l.Queue == limit.Queue })
		}
		k := knobs[max(0, slices.IndexFunc(knobs, func(k knob) bool { return lifts(k, k.steps) }))]
		var value string
		step := 1 + sort.Search(k.steps-1, func(i int) bool { return lifts(k, i+1) })
		// Releases round differently, so a share gets one step to spare.
		if cause != AppLimit && step+1 < k.steps && lifts(k, step+1) {
			step++
		}
		changed, value, left = try(k, step)
		turns = append(turns, func(variant *World) { k.turn(variant, step) })
		// Lifting a parent's limit can let others fill a child whose limit had just been raised.
		if again := slices.IndexFunc(lifting.Changes, func(c Change) bool { return c.Key == k.key }); again != none {
			lifting.Changes[again].Value = value
		} else {
			lifting.Changes = append(lifting.Changes, Change{k.key, k.current, value})
		}
	}
	without := func(variant *World) []Limit { return variant.without(target, cause) }
	return Lifting{Next: append(without(w.variants[0]), w.inOtherVariants(cause, without)...)}
}

// inOtherVariants gathers the limits besides a lifted one that are left in a copy of each variant but the first.
func (w *World) inOtherVariants(lifted Cause, left func(*World) []Limit) (limits []Limit) {
	for _, variant := range w.variants[1:] {
		if *w.work < maxWork/4 {
			limits = append(limits, left(variant.clone())...)
		}
	}
	return slices.DeleteFunc(limits, func(l Limit) bool { return l.Cause == lifted })
}

// afterRefresh lists the limits that still hold the target once the RM has reloaded its queues, whichever node reports first.
func (w *World) afterRefresh(target int) []Limit {
	var limits []Limit
	for _, variant := range []struct {
		room      float64
		backwards bool
	}{{1, false}, {1, true}, {0.85, false}} {
		limits = append(limits, w.refreshed(func(i int) Resource { return w.currentLimit(i).Scaled(variant.room) }).limitsLeft(target, variant.backwards)...)
	}
	if w.kind == yarnclient.Capacity && w.reloadsGenerously {
		limits = append(limits, w.refreshed(func(int) Resource { return w.Total }).limitsLeft(target, false)...)
	}
	// Before 3.2 the RM does not show a queue's ordering policy.
	if leaf := w.apps[target].queue; w.kind == yarnclient.Capacity && w.queues[leaf].Policy == "" {
		fair := w.refreshed(w.currentLimit)
		fair.guessed.fairOrder = true
		limits = append(limits, fair.limitsLeft(target, false)...)
	}
	return limits
}

// refreshed reloads the queues. AM limits follow the room that other queues leave, which is given for each.
func (w *World) refreshed(room func(leaf int) Resource) *World {
	after := w.clone()
	for i := range after.queues {
		if q := &after.queues[i]; q.Leaf && after.kind == yarnclient.Capacity && q.amFraction >= 0 {
			q.offered = yarnclient.Known(room(i))
			after.activate(i)
		}
	}
	after.uncap()
	return after
}

func (w *World) limitsLeft(target int, backwards bool) []Limit {
	if w.run(target, backwards); w.apps[target].served {
		return nil
	}
	return w.Judge().Limits(w.apps[target].ID)
}

// without lists the limits that would hold the target if a cause that no setting lifts were simply gone.
func (w *World) without(target int, cause Cause) []Limit {
	after := w.clone()
	switch cause {
	case AMLimit, UserAMLimit:
		const unlimited = 1000
		after.queues[after.apps[target].queue].amFraction = unlimited
	case QueueOrder:
		for range MaxKills {
			limits := after.limitsLeft(target, false)
			if len(limits) == 0 || limits[0].Cause != QueueOrder {
				return limits
			}
			after.kill(after.appIndex[limits[0].Ahead.ID])
		}
	case ClusterFull, Fragmentation, TooLarge:
		after.growTenfold(after.apps[target].ask)
	}
	return after.afterRefresh(target)
}

// growTenfold adds room for everyone. Shares of the cluster grow with it, and absolute limits stay.
func (w *World) growTenfold(ask Resource) {
	added := w.Total.Times(9).Max(ask)
	for i := range w.queues {
		if q := &w.queues[i]; q.Mode != "absolute" && (w.kind != yarnclient.Fair || q.ceiling == w.Total) || i == 0 {
			q.guarantee, q.ceiling = q.guarantee.Times(10), q.ceiling.Times(10)
		}
	}
	w.nodes, w.Total, w.cluster = append(w.nodes, node{added, added, none}), w.Total.Plus(added), w.cluster.Plus(added)
	if w.kind == yarnclient.Fair {
		w.queues[0].fairShare = w.Total
		w.reshare(0)
	}
}

func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 32) }

const capacityPrefix = "yarn.scheduler.capacity."

func (w *World) key(q *queue, capacityName, fairName string, perPartition bool) string {
	switch {
	case w.kind == yarnclient.Fair:
		return "queue[" + q.Path + "]." + fairName
	case perPartition && w.Partition != "":
		return capacityPrefix + q.Path + ".accessible-node-labels." + w.Partition + "." + capacityName
	}
	return capacityPrefix + q.Path + "." + capacityName
}

// knobs lists the settings that bear on a limit, the most direct first.
func (w *World) knobs(target int, limit Limit) []knob {
	index := w.queueIndex[limit.Queue]
	switch limit.Cause {
	case AppLimit:
		return []knob{w.appsKnob(target, limit)}
	case AMLimit:
		return []knob{w.amKnob(index)}
	case UserAMLimit:
		return []knob{w.factorKnob(index), w.minUserKnob(index), w.amKnob(index)}
	case UserLimit:
		return []knob{w.factorKnob(index), w.minUserKnob(index)}
	case QueueMax:
		return []knob{w.ceilingKnob(index, limit.Ask)}
	case Partition:
		if limit.Queue != nil && w.Total.MB > 0 {
			return []knob{w.ceilingKnob(index, limit.Ask)}
		}
	}
	return nil
}

func (w *World) appsKnob(target int, limit Limit) knob {
	a := &w.apps[target]
	k := knob{key: capacityPrefix + "user." + a.User + ".max-parallel-apps", steps: len(w.apps)}
	if limit.Queue != nil {
		k.key = w.key(&w.queues[w.queueIndex[limit.Queue]], "max-parallel-apps", "maxRunningApps", false)
		k.current = yarnclient.KnownIf(!limit.Inferred, strconv.FormatInt(limit.MaxRunning, 10))
	} else if w.kind == yarnclient.Fair {
		k.key = "user[" + a.User + "].maxRunningApps"
	}
	k.turn = func(w *World, step int) string {
		most := yarnclient.Known(limit.Running + int64(step))
		if limit.Queue != nil {
			w.queues[w.queueIndex[limit.Queue]].maxRunning = most
		} else {
			w.owners[a.owner].maxRunning = most
		}
		return strconv.FormatInt(most.Value, 10)
	}
	return k
}

func (w *World) amKnob(index int) knob {
	q := &w.queues[index]
	percent := int(q.amFraction*100 + 0.01)
	k := knob{key: w.key(q, "maximum-am-resource-percent", "maxAMShare", true), current: yarnclient.KnownIf(q.amFraction >= 0, decimal(q.amFraction)), steps: 100 - percent}
	if w.kind == yarnclient.Fair {
		k.steps++ // The last step turns the limit off.
	}
	k.turn = func(w *World, step int) string {
		w.queues[index].amFraction = float64(percent+step) / 100
		if percent+step > 100 {
			w.queues[index].amFraction = -1
		}
		return decimal(w.queues[index].amFraction)
	}
	return k
}

func (w *World) factorKnob(index int) knob {
	q := &w.queues[index]
	tenths := int(q.limitFactor*10 + 0.01)
	k := knob{key: w.key(q, "user-limit-factor", "", false), current: yarnclient.Known(decimal(q.limitFactor)), turn: func(w *World, step int) string {
		w.queues[index].limitFactor = float64(tenths+step) / 10
		return decimal(w.queues[index].limitFactor)
	}}
	if q.limitFactor >= 0 {
		k.steps = int(10*w.Total.MB/max(q.guarantee.MB, w.step.MB)) + 10 - tenths
	}
	return k
}

func (w *World) minUserKnob(index int) knob {
	q := &w.queues[index]
	percent := int(q.minUserPercent)
	return knob{w.key(q, "minimum-user-limit-percent", "", false), yarnclient.Known(decimal(q.minUserPercent)), 100 - percent, func(w *World, step int) string {
		w.queues[index].minUserPercent = float64(percent + step)
		return strconv.Itoa(percent + step)
	}}
}

func (w *World) ceilingKnob(index int, ask Resource) knob {
	q := &w.queues[index]
	above := w.Total
	if q.parent != none {
		above = w.queues[q.parent].ceiling
	}
	k := knob{key: w.key(q, "maximum-capacity", "maxResources", true)}
	if w.kind == yarnclient.Capacity && q.Mode != "absolute" {
		percent := q.maxPercent
		k.current, k.steps = yarnclient.Known(decimal(math.Round(1000*percent)/1000)), 100-int(percent)
		k.turn = func(w *World, step int) string {
			w.queues[index].maxPercent = float64(int(percent) + step)
			w.setCeiling(index, above.Scaled(float64(int(percent)+step)/100))
			return strconv.Itoa(int(percent) + step)
		}
		return k
	}
	format := "[memory=%d,vcores=%d]"
	if w.kind == yarnclient.Fair {
		format = "%d mb, %d vcores"
	}
	k.current = yarnclient.Known(fmt.Sprintf(format, q.ceiling.MB, q.ceiling.VCores))
	k.steps = int(max(above.MB/max(1, ask.MB), above.VCores/max(1, ask.VCores))) + 1
	ceiling, used := q.ceiling, q.used
	k.turn = func(w *World, step int) string {
		raised := ceiling.Max(used.Plus(ask.Times(int64(step)))).Min(above)
		w.setCeiling(index, raised)
		return fmt.Sprintf(format, raised.MB, raised.VCores)
	}
	return k
}

// setCeiling changes a queue's ceiling, and those below it that are a percentage of it or were only clamped by it.
func (w *World) setCeiling(index int, ceiling Resource) {
	q := &w.queues[index]
	before := q.ceiling
	q.ceiling = ceiling
	for _, i := range q.children {
		if child := &w.queues[i]; w.kind == yarnclient.Capacity && child.Mode != "absolute" {
			w.setCeiling(i, ceiling.Scaled(child.maxPercent/100))
		} else if child.ceiling == before {
			w.setCeiling(i, ceiling)
		}
	}
	if w.kind == yarnclient.Fair {
		w.queues[0].fairShare = w.Total
		w.reshare(0)
	}
}
