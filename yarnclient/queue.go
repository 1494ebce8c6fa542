package yarnclient

import (
	"fmt"
	"iter"
	"strings"
)

// SchedulerKind names one of YARN's schedulers.
type SchedulerKind string

// The schedulers.
const (
	Capacity SchedulerKind = "Capacity"
	Fair     SchedulerKind = "Fair"
	FIFO     SchedulerKind = "FIFO"
)

// Scheduler is the queue tree. Under FIFO it is a root with one leaf.
type Scheduler struct {
	Kind SchedulerKind
	Root *Queue
	// EnforcesVCores is unknown on a Capacity cluster too small for its figures to tell.
	EnforcesVCores Maybe[bool]

	// HidesAppLimits is set for a Capacity Scheduler before 3.4, which applies max-parallel-apps without showing it.
	HidesAppLimits bool
	// ShowsMaxAllocation is set for one from 3.3.
	ShowsMaxAllocation bool

	allocations *Allocations
	byPath      map[string]*Queue
	byName      map[string][]*Queue
}

// Queue is one queue. Fields that a scheduler does not have are zero or unknown.
type Queue struct {
	Path, Name string
	Parent     *Queue
	Children   []*Queue
	Leaf       bool
	Stopped    bool
	// Policy orders what is inside it: "fifo", "fair", "drf" or "utilization". Empty when the RM does not say.
	Policy string
	// Mode is how Capacity shares are written: "percentage", "weight" or "absolute".
	Mode string
	// Weight is that of a Fair queue, which only the allocation file tells.
	Weight Maybe[float64]
	// Shares are by partition; "" is the default one.
	Shares map[string]Share
	// Labels are the partitions it may use; "*" is all.
	Labels           []string
	DefaultPartition string
	MaxAllocation    Maybe[Resource]
	// MaxRunningApps holds further applications back; MaxApps rejects them.
	MaxRunningApps, MaxApps Maybe[int64]
	// Apps counts all in a Capacity leaf, ActiveApps those past its AM limits, PendingApps those held by them.
	Apps, ActiveApps, PendingApps        int64
	UserLimitFactor, MinUserLimitPercent float64
	Users                                map[string]QueueUser
}

// Share is a queue's limits and use within one partition.
type Share struct {
	Guarantee, Ceiling Resource
	// Used includes Reserved under the Capacity Scheduler, as its limits do.
	Used, Reserved, Pending Resource
	AMUsed, AMLimit         Maybe[Resource]
	// AMFraction is maximum-am-resource-percent as a fraction, or maxAMShare, which is negative when it is off.
	AMFraction Maybe[float64]
	// Percent and MaxPercent are of the parent, as configured.
	Percent, MaxPercent float64
	// FairShare is the present share under the Fair Scheduler, and MinShare its minResources.
	FairShare, MinShare Resource
}

// QueueUser is one user of a Capacity leaf.
type QueueUser struct {
	Weight float64
	// Active is whether the RM counts them among those who want containers.
	Active Maybe[bool]
	// Limit is the user limit as the RM last computed it.
	Limit        Resource
	Used, AMUsed map[string]Resource // by partition
}

// Queue finds a queue by its full path, or by a shorter name that only one queue has.
func (s *Scheduler) Queue(name string) *Queue {
	queue, _ := s.Find(name)
	return queue
}

// Find is Queue, with an error that says why there is none.
func (s *Scheduler) Find(name string) (*Queue, error) {
	if queue := s.byPath[name]; queue != nil {
		return queue, nil
	}
	matches := s.byName[name]
	if len(matches) == 0 {
		if queue := s.byPath["root."+name]; queue != nil {
			return queue, nil
		}
		return nil, fmt.Errorf("there is no queue %q; `yarntop queues` lists them", name)
	}
	if len(matches) > 1 {
		return nil, fmt.Errorf("queue %q could be %s or %s; give the full path", name, matches[0].Path, matches[1].Path)
	}
	return matches[0], nil
}

// WireName is the name by which every release knows a queue. The Capacity Scheduler before 3.3 takes
// only the short one, which later releases take too as long as it is unique.
func (s *Scheduler) WireName(queue *Queue) string {
	if s.Kind != Fair && s.Queue(queue.Name) == queue {
		return queue.Name
	}
	return queue.Path
}

// Queues yields every queue, each before its children.
func (s *Scheduler) Queues() iter.Seq[*Queue] {
	return func(yield func(*Queue) bool) { s.Root.walk(yield) }
}

func (q *Queue) walk(yield func(*Queue) bool) bool {
	if !yield(q) {
		return false
	}
	for _, child := range q.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// InQueue reports whether path is the given queue or lies below it.
func InQueue(path, queue string) bool {
	rest, ok := strings.CutPrefix(path, queue)
	return ok && (rest == "" || rest[0] == '.')
}

func newScheduler(kind SchedulerKind, root *Queue) *Scheduler {
	scheduler := &Scheduler{Kind: kind, Root: root, byPath: map[string]*Queue{}, byName: map[string][]*Queue{}}
	for queue := range scheduler.Queues() {
		scheduler.byPath[queue.Path] = queue
		scheduler.byName[queue.Name] = append(scheduler.byName[queue.Name], queue)
	}
	return scheduler
}
