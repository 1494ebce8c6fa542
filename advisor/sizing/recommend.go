package sizing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// The rules within which a shape is looked for.
const (
	// MaxCores is the classic limit on tasks in one JVM.
	MaxCores = 5
	// MaxHeapMB keeps compressed pointers, which a JVM gives up at 32 GB.
	MaxHeapMB = 31 << 10
	MinHeapMB = 512
	// HeapPerCoreMB is the least for each task, unless nothing else fits.
	HeapPerCoreMB = 1024
	MaxApps       = 50
	// Tolerance is how much of the best product of slots and heap a shape with more cores must reach to be preferred.
	Tolerance = 0.85

	defaultFactor = 0.1
	// pythonFactor is Spark's own factor for jobs outside the JVM on Kubernetes.
	pythonFactor = 0.4
)

// Options say what is to run.
type Options struct {
	Apps           int64 // 1 when zero
	ClusterMode    bool
	Python         bool
	OverheadFactor float64 // Spark's own when zero
	DriverMB       int64   // the driver's heap in cluster mode; 1g when zero
}

func (o Options) factor() float64 {
	if o.Python {
		return cmp.Or(o.OverheadFactor, pythonFactor)
	}
	return cmp.Or(o.OverheadFactor, defaultFactor)
}

// amHeapMB is the heap of the AM: the driver in cluster mode, and a small launcher otherwise.
func (o Options) amHeapMB() int64 {
	if o.ClusterMode {
		return cmp.Or(o.DriverMB, 1024)
	}
	return 512
}

// AM is the container that a site grants the ApplicationMaster.
func (s Site) AM(o Options) Resource {
	return s.Grant(Resource{MB: o.amHeapMB() + spark.Overhead(o.amHeapMB(), defaultFactor), VCores: 1})
}

// Shape is a number of equal executors. Heap and overhead add up to the container exactly.
type Shape struct {
	Executors   int64 `json:"executors"`
	Cores       int64 `json:"cores"`
	HeapMB      int64 `json:"heapMB"`
	OverheadMB  int64 `json:"overheadMB"`
	ContainerMB int64 `json:"containerMB"`
}

// String writes a shape as in "17 × 5c × 19g".
func (s Shape) String() string {
	return fmt.Sprintf("%d × %dc × %s", s.Executors, s.Cores, units.JVM(s.HeapMB))
}

// Heaps are the sizes worth writing down: steps of 128m up to 8g, and whole gigabytes above.
var Heaps = func() (heaps []int64) {
	for mb := int64(MinHeapMB); mb <= MaxHeapMB; mb += 128 {
		if mb <= 8<<10 || mb%1024 == 0 {
			heaps = append(heaps, mb)
		}
	}
	return heaps
}()

// Fit is what a site will grant in full.
type Fit struct {
	Site    Site
	Options Options
	AM      Resource
	// Shape has no executors when nothing fits, and Obstacle then says why.
	Shape    Shape
	Bound    Bound
	Obstacle string
}

// Fits reports whether there is a recommendation.
func (f Fit) Fits() bool { return f.Shape.Executors > 0 }

func (s Site) container(cores, heapMB int64, o Options) Resource {
	return s.Grant(Resource{MB: heapMB + spark.Overhead(heapMB, o.factor()), VCores: cores})
}

// Recommend finds the shape that makes most of a site: the largest product of task slots and heap,
// and among those close to it, the one with the most cores in each executor.
func (s Site) Recommend(o Options) Fit {
	o.Apps = max(1, o.Apps)
	fit := Fit{Site: s, Options: o, AM: s.AM(o)}
	if !s.allows(fit.AM) || s.onNodes(fit.AM, fit.AM, 0) < o.Apps {
		fit.Obstacle = s.obstacle(fit.AM, o)
		return fit
	}
	// The shape is chosen within the user limit, so that passing it by one container cannot inflate the heap.
	shape := cmp.Or(s.best(o, MaxCores, HeapPerCoreMB), s.best(o, 1, MinHeapMB))
	if shape.Executors == 0 && s.allows(s.container(1, MinHeapMB, o)) {
		shape = Shape{Cores: 1, HeapMB: MinHeapMB}
	}
	if shape.Cores > 0 {
		container := s.container(shape.Cores, shape.HeapMB, o)
		shape.ContainerMB, shape.OverheadMB = container.MB, container.MB-shape.HeapMB
		shape.Executors, fit.Bound = s.executors(container, fit.AM, o.Apps, true)
	}
	if shape.Executors == 0 {
		fit.Obstacle = s.obstacle(fit.AM, o)
		return fit
	}
	fit.Shape = shape
	return fit
}

func (s Site) best(o Options, mostCores, heapPerCore int64) Shape {
	score := func(shape Shape) float64 {
		return float64(shape.Executors*shape.Cores) * float64(shape.Executors*shape.HeapMB)
	}
	am := s.AM(o)
	var bestByCores []Shape
	for cores := mostCores; cores >= 1; cores-- {
		var best Shape
		var larger Resource
		for _, heap := range slices.Backward(Heaps) {
			container := s.container(cores, heap, o)
			if heap < cores*heapPerCore || container == larger || !s.allows(container) {
				continue
			}
			larger = container
			shape := Shape{Cores: cores, HeapMB: heap}
			if shape.Executors, _ = s.executors(container, am, o.Apps, false); score(shape) > score(best) {
				best = shape
			}
		}
		bestByCores = append(bestByCores, best)
	}
	top := score(slices.MaxFunc(bestByCores, func(a, b Shape) int { return cmp.Compare(score(a), score(b)) }))
	return bestByCores[slices.IndexFunc(bestByCores, func(shape Shape) bool { return score(shape) >= Tolerance*top })]
}

// obstacle says what keeps even the smallest executor from running.
func (s Site) obstacle(am Resource, o Options) string {
	smallest := s.container(1, MinHeapMB, o)
	needs := fmt.Sprintf("an ApplicationMaster of %s and the smallest executor (%s, 1 core)", units.Memory(am.MB), units.Memory(smallest.MB))
	if o.Apps > 1 {
		needs += fmt.Sprintf(" for each of %d applications", o.Apps)
	}
	count, bound := s.executors(smallest, am, o.Apps, true)
	switch {
	case len(s.Groups) == 0:
		return "there are no usable nodes in this partition"
	case !s.allows(am) || !s.allows(smallest):
		return fmt.Sprintf("the maximum allocation, %s, is too small for %s; raise yarn.scheduler.maximum-allocation-mb", units.Memory(s.Maximum.MB), needs)
	case count == 0 && bound != ByNodes:
		return fmt.Sprintf("%s in %s leaves no room for %s", bound, s.Queue, needs)
	}
	total := s.total()
	return fmt.Sprintf("the nodes offer %s and %s in all, which cannot hold %s", units.Memory(total.MB), units.Count(total.VCores, "vcore"), needs)
}
