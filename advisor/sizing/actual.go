package sizing

import (
	"fmt"
	"slices"
	"time"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// Source is where the actual figures come from, the best first.
type Source string

// The sources.
const (
	FromSpark      Source = "spark"
	FromHistory    Source = "history"
	FromContainers Source = "containers"
	Estimate       Source = "estimate"
)

type optional = yarnclient.Maybe[int64]

// Actual is how an application's executors are sized.
type Actual struct {
	Executors   int64    `json:"executors"`
	Cores       optional `json:"cores"`
	HeapMB      optional `json:"heapMB"`
	OverheadMB  optional `json:"overheadMB"`
	ContainerMB optional `json:"containerMB"`
	Source      Source   `json:"source"`
	// Wanted is the fixed number asked for; under dynamic allocation there is a range instead.
	Wanted       optional `json:"wantedExecutors"`
	Dynamic      bool     `json:"dynamic"`
	MinExecutors optional `json:"minExecutors"`
	MaxExecutors optional `json:"maxExecutors"`
}

// ActualOf takes the best source at hand. Facts and detail may be nil.
func (s Site) ActualOf(app *yarnclient.App, facts *spark.Facts, detail *yarnclient.Detail) yarnclient.Maybe[Actual] {
	usage := app.Usage.Value
	var actual Actual
	switch {
	case facts != nil:
		return yarnclient.Known(s.fromSpark(app, facts))
	case !app.IsSpark() || app.State != yarnclient.Running || !app.Usage.Known || usage.Containers == 0:
		return yarnclient.Maybe[Actual]{}
	case detail != nil && len(detail.Containers) > 0:
		actual = Actual{Source: FromContainers, Executors: int64(len(detail.Containers) - 1)}
		actual.size(detail.Containers[actual.Executors].Size, s)
	default:
		actual = Actual{Source: Estimate, Executors: usage.Containers - 1}
		actual.size(s.guessExecutor(app), s)
	}
	if len(app.Asks) > 0 {
		actual.Wanted = yarnclient.Known(actual.Executors + app.Asks[0].Count)
	}
	return yarnclient.Known(actual)
}

func (a *Actual) size(container Resource, s Site) {
	a.ContainerMB, a.Cores = yarnclient.KnownIf(a.Executors > 0, container.MB), yarnclient.KnownIf(a.Executors > 0 && s.EnforcesVCores, container.VCores)
}

// guessExecutor divides what an application holds, trying the usual sizes of an AM until the rest divides evenly.
func (s Site) guessExecutor(app *yarnclient.App) Resource {
	usage := app.Usage.Value
	count := max(1, usage.Containers-1)
	if len(app.Asks) > 0 {
		return app.Asks[0].Size
	}
	size := Resource{MB: usage.Held.MB / usage.Containers, VCores: max(1, (usage.Held.VCores-1)/count)}
	for _, heap := range []int64{512, 1024, 2048, 4096, 8192} {
		am := s.AM(Options{ClusterMode: true, DriverMB: heap}).MB
		if rest := usage.Held.MB - am; rest > 0 && rest%(count*s.Step.MB) == 0 {
			size.MB = rest / count
			break
		}
	}
	return size
}

func (s Site) fromSpark(app *yarnclient.App, facts *spark.Facts) Actual {
	config, known := facts.Config, yarnclient.Known[int64]
	actual := Actual{
		Source: FromSpark, Cores: known(config.Cores), HeapMB: known(config.HeapMB), OverheadMB: known(config.OverheadMB), Dynamic: config.Dynamic,
		ContainerMB: known(s.ContainerOf(config).MB), Wanted: yarnclient.KnownIf(!config.Dynamic, config.Instances),
	}
	if config.Dynamic {
		actual.MinExecutors, actual.MaxExecutors = known(config.MinExecutors), config.MaxExecutors
	}
	for _, executor := range facts.Executors {
		if executor.Alive {
			actual.Executors++
		}
	}
	switch {
	case facts.FromHistory:
		actual.Source = FromHistory
		if !config.Dynamic {
			actual.Executors = min(config.Instances, int64(len(facts.Executors)))
		}
	case app.Usage.Known && !app.Unmanaged:
		// YARN's count is the fresher one.
		actual.Executors = max(0, app.Usage.Value.Containers-1)
	}
	return actual
}

// String writes it as in "12 × 5c × 19g". With a "~", the heap is only what such a container would usually hold.
func (a Actual) String() string {
	text := fmt.Sprint(a.Executors)
	switch {
	case a.Dynamic && a.MaxExecutors.Known:
		text += fmt.Sprintf(" (%d–%d)", a.MinExecutors.Value, a.MaxExecutors.Value)
	case a.Dynamic:
		text += fmt.Sprintf(" (%d+)", a.MinExecutors.Value)
	case a.Wanted.Value > a.Executors:
		text += fmt.Sprintf("/%d", a.Wanted.Value)
	}
	if a.Cores.Known {
		text += fmt.Sprintf(" × %dc", a.Cores.Value)
	}
	switch {
	case a.HeapMB.Known:
		return text + " × " + units.JVM(a.HeapMB.Value)
	case a.ContainerMB.Known:
		heap := min(a.ContainerMB.Value-384, a.ContainerMB.Value*10/11)
		if heap >= 1024 {
			heap -= heap % 1024
		}
		return "~" + text + " × " + units.JVM(max(0, heap))
	}
	return "~" + text
}

// Flag is something about an application's sizing that is worth acting on.
type Flag struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

const (
	strandedPercent = 25
	// largePercent of a site makes an idle application worth a flag.
	largePercent = 10
)

// Flags lists what is worth acting on. Being smaller than the recommendation is not.
func (s Site) Flags(app *yarnclient.App, actual Actual, facts *spark.Facts, idleAfter time.Duration, now time.Time) (flags []Flag) {
	add := func(label, format string, values ...any) {
		flags = append(flags, Flag{label, fmt.Sprintf(format, values...)})
	}
	total, am := s.total(), s.AM(Options{})
	if facts != nil {
		if died := len(slices.DeleteFunc(slices.Clone(facts.Executors), func(e spark.Executor) bool { return e.Death != spark.OutOfHeap && e.Death != spark.OverContainer })); died > 0 {
			add("OOM deaths", "%s died for lack of memory.", units.Count(died, "executor"))
		}
		if held := app.Usage.Value.Held.MB; facts.IdleSince.Known && facts.At.Sub(facts.IdleSince.Value) >= idleAfter && held > 0 && 100*held >= largePercent*total.MB {
			quiet := units.Duration(now.Sub(facts.IdleSince.Value))
			add("idle "+quiet, "It holds %s and has run no task for %s.", units.Memory(held), quiet)
		}
	}
	if actual.Source == Estimate || actual.ContainerMB.Value == 0 || len(s.Groups) == 0 {
		return flags
	}
	container := Resource{MB: actual.ContainerMB.Value, VCores: actual.Cores.Or(1)}
	if most := s.Grantable(container, am); actual.Wanted.Value > max(most, actual.Executors) {
		add("too many", "It asks for %d executors, and at most %d of that size can ever be granted here.", actual.Wanted.Value, max(most, actual.Executors))
	}
	if cores := actual.Executors * actual.Cores.Value; cores > total.VCores {
		add("over cores", "Its executors run %d tasks at once on %d vcores; the scheduler counts only memory.", cores, total.VCores)
	}
	// Only a size that leaves room which it cannot use itself strands anything, and only when there are enough to fill nodes.
	node := slices.MaxFunc(s.Groups, func(a, b Group) int { return int(a.Count - b.Count) }).Offers
	each := within(node, container)
	left := node.Minus(container.Times(each))
	if each > 0 && left.MB < container.MB && 100*left.MB >= strandedPercent*node.MB && actual.Executors >= 2*each {
		add("strands RAM", "Only %d of its executors fit a node, which strands %s of each (%d%%).", each, units.Memory(left.MB), 100*left.MB/node.MB)
	}
	return flags
}
