package sizing

import (
	"fmt"
	"math"
	"time"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// Advice is one conclusion from a job's own measurements.
type Advice struct {
	// Kind is more-heap, more-overhead, less-heap, fewer-executors, fine or not-enough-data.
	Kind     string `json:"kind"`
	Change   string `json:"change"`
	Evidence string `json:"evidence"`
	// Settings are the Spark properties to submit it with.
	Settings map[string]string `json:"settings"`
	FreesMB  int64             `json:"freesMB"`
}

const (
	// enoughTime spans three of the heartbeats at which Spark samples memory.
	enoughTime   = 30 * time.Second
	heavyGCShare = 0.10
	// A smaller heap is headroom × the peak, plus what Spark reserves, and is advised only if it saves a third.
	headroom   = 1.5
	reservedMB = 300
	// Below busyShare of its slots in use, a job is advised to run on enough executors to be targetShare busy.
	busyShare   = 0.25
	targetShare = 0.5
)

type measurements struct {
	deaths                 map[spark.Death]int
	alive, withPeak, ran   int64
	slots, active          int64
	peakMB                 int64
	task, gc, offered, age time.Duration
}

func measure(facts *spark.Facts) measurements {
	m := measurements{deaths: map[spark.Death]int{}}
	for _, e := range facts.Executors {
		m.deaths[e.Death]++
		m.task, m.gc, m.offered = m.task+e.TaskTime, m.gc+e.GCTime, m.offered+time.Duration(e.Slots)*e.Lifetime
		m.age, m.peakMB = max(m.age, e.Lifetime), max(m.peakMB, e.PeakHeapMB)
		if e.Alive {
			m.alive, m.slots, m.active = m.alive+1, m.slots+e.Slots, m.active+e.ActiveTasks
		}
		if e.Tasks > 0 {
			m.ran++
			m.withPeak += min(1, e.PeakHeapMB)
		}
	}
	return m
}

// Needs says what a job needs, from Spark's measurements alone. Facts may be nil.
func (s Site) Needs(app *yarnclient.App, facts *spark.Facts) []Advice {
	unknown := func(evidence string) []Advice {
		return []Advice{{Kind: "not-enough-data", Change: "Not enough data", Evidence: evidence}}
	}
	if facts == nil {
		return unknown("Spark's own measurements are not available.")
	}
	m := measure(facts)
	if growth := moreMemory(facts, m); len(growth) > 0 {
		return growth
	}
	switch {
	case m.deaths[spark.KilledBySignal] > 0:
		return unknown(units.Count(m.deaths[spark.KilledBySignal], "executor") + " died of SIGKILL, which is often a node short of memory; see the node's kernel log.")
	case app.Outcome() == yarnclient.Failed:
		return unknown("It failed, and its executors' figures do not show why; see its log.")
	case m.age < enoughTime:
		return unknown("Its executors have run for under " + units.Duration(enoughTime) + ".")
	}
	var advice []Advice
	config := facts.Config
	container := s.ContainerOf(config).MB
	// Running tasks add their time only when they end.
	busy := max(m.task.Seconds()/max(1, m.offered.Seconds()), float64(m.active)/float64(max(1, m.slots)))
	executors := m.alive
	if fewer := max(1, int64(math.Ceil(float64(m.alive)*busy/targetShare))); busy < busyShare && fewer < m.alive && !config.Dynamic {
		executors = fewer
		advice = append(advice, Advice{
			Kind: "fewer-executors", Change: fmt.Sprintf("Run %s instead of %d, or turn dynamic allocation on", units.Count(fewer, "executor"), m.alive),
			Evidence: fmt.Sprintf("Its task slots were idle %d%% of the time over %s.", int(100*(1-busy)), units.Duration(m.age)),
			Settings: map[string]string{"spark.executor.instances": fmt.Sprint(fewer)}, FreesMB: (m.alive - fewer) * container,
		})
	}
	peaksKnown := m.knowsPeaks() && facts.Stages.Known
	// Fewer executors each hold more data, so the heap is left alone then.
	if heap, savesEnough := m.smallerHeap(config.HeapMB); peaksKnown && advice == nil && facts.Stages.Value.SpilledMB == 0 && savesEnough {
		// The overhead holds what was not measured, so it stays.
		if frees := container - s.Grant(Resource{MB: heap + config.OverheadMB + config.ExtraMB}).MB; frees > 0 {
			advice = append(advice, Advice{
				Kind: "less-heap", Change: fmt.Sprintf("Lower the heap from %s to %s", units.JVM(config.HeapMB), units.JVM(heap)),
				Evidence: fmt.Sprintf("The highest sampled heap was %s, garbage included, with %d%% of task time in GC and no spill.", units.Memory(m.peakMB), 100*m.gc/m.task),
				Settings: map[string]string{"spark.executor.memory": units.JVM(heap), "spark.executor.memoryOverhead": fmt.Sprint(config.OverheadMB)}, FreesMB: frees * executors,
			})
		}
	}
	switch {
	case len(advice) > 0:
		return advice
	case !peaksKnown:
		return unknown("Too few tasks have finished with their memory sampled.")
	}
	return []Advice{{Kind: "fine", Change: "No change", Evidence: fmt.Sprintf(
		"Peak heap %s of %s, %d%% of task time in GC, %s spilled, task slots %d%% busy.",
		units.Memory(m.peakMB), units.Memory(config.HeapMB), 100*m.gc/m.task, units.Memory(facts.Stages.Value.SpilledMB), int(100*min(1, busy)))}}
}

// SpareHeap flags a large job that uses little of its heap. It needs no stages, so it only says that Needs is worth asking.
func (s Site) SpareHeap(facts *spark.Facts) []Flag {
	if facts == nil {
		return nil
	}
	m, heap := measure(facts), facts.Config.HeapMB
	smaller, enough := m.smallerHeap(heap)
	if !enough || !m.knowsPeaks() || len(moreMemory(facts, m)) > 0 || 100*(heap-smaller)*m.alive < largePercent*s.total().MB {
		return nil
	}
	return []Flag{{"spare heap", fmt.Sprintf("Its highest sampled heap is %s of %s; s says how far it can shrink.", units.Memory(m.peakMB), units.Memory(heap))}}
}

func (m measurements) knowsPeaks() bool {
	return m.task >= enoughTime && m.withPeak > 0 && 2*m.withPeak >= m.ran
}

func (m measurements) smallerHeap(nowMB int64) (mb int64, savesEnough bool) {
	mb = roundHeap(int64(headroom*float64(m.peakMB)) + reservedMB)
	return mb, 3*mb <= 2*nowMB
}

func roundHeap(mb int64) int64 {
	step := int64(512)
	if mb > 4<<10 {
		step = 1024
	}
	return max(1024, (mb+step-1)/step*step)
}

// moreMemory is the advice for a job that is short of it. Such a job is given no other.
func moreMemory(facts *spark.Facts, m measurements) (advice []Advice) {
	config := facts.Config
	if died := m.deaths[spark.OverContainer]; died > 0 {
		overhead := max(2*config.OverheadMB, 1024)
		advice = append(advice, Advice{
			Kind: "more-overhead", Change: fmt.Sprintf("Raise the overhead from %d to %d MB", config.OverheadMB, overhead),
			Evidence: fmt.Sprintf("YARN killed %s for outgrowing the container; more heap would not help.", units.Count(died, "executor")),
			Settings: map[string]string{"spark.executor.memoryOverhead": fmt.Sprint(overhead)},
		})
	}
	var evidence string
	switch spilled := facts.Stages.Value.SpilledMB; {
	case m.deaths[spark.OutOfHeap] > 0:
		evidence = units.Count(m.deaths[spark.OutOfHeap], "executor") + " died of OutOfMemoryError."
	case facts.Stages.Value.OutOfMemory:
		evidence = "A stage failed with OutOfMemoryError."
	case m.deaths[spark.Terminated] > 0:
		evidence = units.Count(m.deaths[spark.Terminated], "executor") + " died of SIGTERM, which Spark sends itself on OutOfMemoryError; their logs would prove it."
	case m.task >= enoughTime && m.gc.Seconds() > heavyGCShare*m.task.Seconds():
		evidence = fmt.Sprintf("%d%% of task time goes to garbage collection.", 100*m.gc/m.task)
	case spilled > config.HeapMB*max(1, m.alive):
		evidence = fmt.Sprintf("It spilled %s to disk; more partitions would help too.", units.Memory(spilled))
	default:
		return advice
	}
	grow := Advice{Kind: "more-heap", Evidence: evidence}
	if heap := min(roundHeap(2*config.HeapMB), MaxHeapMB); 2*heap >= 3*config.HeapMB || config.Cores == 1 {
		heap = max(heap, roundHeap(3*config.HeapMB/2))
		grow.Change = fmt.Sprintf("Raise the heap from %s to %s", units.JVM(config.HeapMB), units.JVM(heap))
		grow.Settings = map[string]string{"spark.executor.memory": units.JVM(heap)}
	} else {
		grow.Change = fmt.Sprintf("Give each task more of the heap, with %s instead of %d", units.Count(config.Cores/2, "core"), config.Cores)
		grow.Settings = map[string]string{"spark.executor.cores": fmt.Sprint(config.Cores / 2)}
	}
	return append(advice, grow)
}
