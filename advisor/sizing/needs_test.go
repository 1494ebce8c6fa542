package sizing

import (
	"slices"
	"testing"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// steadyJob has four executors of 8g that have been busy for an hour and never used more than 1 GiB.
func steadyJob(change func(*spark.Facts)) *spark.Facts {
	executor := spark.Executor{Alive: true, Slots: 2, Tasks: 100, TaskTime: 100 * time.Minute, GCTime: time.Minute, Lifetime: time.Hour, PeakHeapMB: 1024}
	facts := &spark.Facts{
		Config:    spark.Config{Instances: 4, Cores: 2, HeapMB: 8192, OverheadMB: 819},
		Executors: slices.Repeat([]spark.Executor{executor}, 4), Stages: yarnclient.Known(spark.Stages{}),
	}
	change(facts)
	return facts
}

func each(change func(*spark.Executor)) func(*spark.Facts) {
	return func(facts *spark.Facts) {
		for i := range facts.Executors {
			change(&facts.Executors[i])
		}
	}
}

func died(death spark.Death) func(*spark.Facts) {
	return func(facts *spark.Facts) { facts.Executors = append(facts.Executors, spark.Executor{Death: death}) }
}

func TestNeeds(t *testing.T) {
	site, app := equalNodes(6, 64512, 15, 1024), &yarnclient.App{State: yarnclient.Running}
	if advice := site.Needs(app, steadyJob(func(*spark.Facts) {}))[0]; advice.Settings["spark.executor.memory"] != "2g" || advice.FreesMB != 4*6144 {
		t.Errorf("oversized: %+v", advice)
	}
	for name, c := range map[string]struct {
		change func(*spark.Facts)
		want   string
	}{
		"out of heap, with low peaks": {died(spark.OutOfHeap), "more-heap"},
		"terminated":                  {died(spark.Terminated), "more-heap"},
		"over its container":          {died(spark.OverContainer), "more-overhead"},
		"killed by a signal":          {died(spark.KilledBySignal), "not-enough-data"},
		"a stage out of memory":       {func(f *spark.Facts) { f.Stages.Value.OutOfMemory = true }, "more-heap"},
		"a little spill":              {func(f *spark.Facts) { f.Stages.Value.SpilledMB = 1 }, "fine"},
		"heavy GC":                    {each(func(e *spark.Executor) { e.GCTime = 20 * time.Minute }), "more-heap"},
		"no peaks":                    {each(func(e *spark.Executor) { e.PeakHeapMB = 0 }), "not-enough-data"},
		"young":                       {each(func(e *spark.Executor) { e.Lifetime = time.Second }), "not-enough-data"},
		"using its heap":              {each(func(e *spark.Executor) { e.PeakHeapMB = 6000 }), "fine"},
		"idle":                        {each(func(e *spark.Executor) { e.TaskTime, e.GCTime = time.Minute, 0 }), "fewer-executors"},
		"in long tasks":               {each(func(e *spark.Executor) { e.TaskTime, e.ActiveTasks = 0, 2 }), "not-enough-data"},
	} {
		if advice := site.Needs(app, steadyJob(c.change)); len(advice) != 1 || advice[0].Kind != c.want {
			t.Errorf("%s: got %+v, want %s", name, advice, c.want)
		}
	}
}

func TestOnlyWhatIsWorthActingOnIsFlagged(t *testing.T) {
	site, now := equalNodes(6, 64512, 15, 1024), time.Now()
	for want, c := range map[string]struct {
		executors int64
		change    func(*spark.Facts)
	}{
		"":            {4, func(*spark.Facts) {}},
		"OOM deaths":  {4, died(spark.OutOfHeap)},
		"too many":    {4, func(f *spark.Facts) { f.Config.Instances = 100 }},
		"over cores":  {20, func(f *spark.Facts) { f.Config.Cores, f.Config.Instances = 5, 20 }},
		"strands RAM": {4, func(f *spark.Facts) { f.Config.HeapMB, f.Config.OverheadMB = 20480, 2048 }},
		"idle 2h":     {5, func(f *spark.Facts) { f.At, f.IdleSince = now, yarnclient.Known(now.Add(-2*time.Hour)) }},
	} {
		app := &yarnclient.App{Type: "SPARK", State: yarnclient.Running, Usage: yarnclient.Known(yarnclient.Usage{Containers: c.executors + 1, Held: Resource{MB: c.executors * 9216}})}
		facts, got := steadyJob(c.change), ""
		for _, flag := range site.Flags(app, site.ActualOf(app, facts, nil).Value, facts, 30*time.Minute, now) {
			got += flag.Label
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
