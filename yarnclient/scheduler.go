package yarnclient

import (
	"math"
	"strings"

	"github.com/yarntop/yarntop/yarnclient/wire"
)

type schedulerReply struct {
	Scheduler struct {
		Info struct {
			capacityQueue
			FairRoot   *fairQueue  `json:"rootQueue"`
			FIFOTotal  wire.Number `json:"totalNodeCapacity"`
			FIFOUsed   wire.Number `json:"usedNodeCapacity"`
			FIFOStatus string      `json:"qstate"`
		} `json:"schedulerInfo"`
	} `json:"scheduler"`
}

// The scheduler is told by its fields: the type tag changes its name and form from release to release.
func (r schedulerReply) recognised() bool {
	info := r.Scheduler.Info
	return info.FairRoot != nil || info.FIFOStatus != "" || info.Name != ""
}

// scheduler builds the tree. The sizes of the partitions turn the percentages of Hadoop 2 into resources.
func (r schedulerReply) scheduler(partitions map[string]Resource) *Scheduler {
	info := r.Scheduler.Info
	switch {
	case info.FairRoot != nil:
		scheduler := newScheduler(Fair, info.FairRoot.queue(nil))
		scheduler.EnforcesVCores = Known(true)
		return scheduler
	case info.FIFOStatus != "":
		return fifoScheduler(Resource{info.FIFOTotal.Int(), partitions[""].VCores}, info.FIFOUsed.Int())
	}
	scheduler := newScheduler(Capacity, info.queue(nil, partitions))
	scheduler.EnforcesVCores, scheduler.HidesAppLimits = countsVCores(scheduler), !info.MaxParallelApps.Set
	for queue := range scheduler.Queues() {
		scheduler.ShowsMaxAllocation = scheduler.ShowsMaxAllocation || queue.MaxAllocation.Known
	}
	return scheduler
}

func fifoScheduler(total Resource, usedMB int64) *Scheduler {
	shares := map[string]Share{"": {Guarantee: total, Ceiling: total, Used: Resource{MB: usedMB}}}
	root := &Queue{Path: "root", Name: "root", Shares: shares}
	root.Children = []*Queue{{Path: "root.default", Name: "default", Parent: root, Leaf: true, Policy: "fifo", Shares: shares}}
	scheduler := newScheduler(FIFO, root)
	scheduler.EnforcesVCores = Known(false)
	return scheduler
}

// limitOf reads a count for which the largest int means no limit.
func limitOf(number wire.Number) Maybe[int64] {
	return KnownIf(number.Set && number.Value < math.MaxInt32, number.Int())
}

type fairQueue struct {
	Path          wire.Text            `json:"queueName"`
	Policy        string               `json:"schedulingPolicy"`
	MaxApps       wire.Number          `json:"maxApps"`
	ActiveApps    wire.Number          `json:"numActiveApps"`
	PendingApps   wire.Number          `json:"numPendingApps"`
	Min           wireResource         `json:"minResources"`
	Max           wireResource         `json:"maxResources"`
	Used          wireResource         `json:"usedResources"`
	Reserved      wireResource         `json:"reservedResources"`
	Demand        wireResource         `json:"demandResources"`
	Fair          wireResource         `json:"fairResources"`
	Steady        wireResource         `json:"steadyFairResources"`
	AMUsed        wireResource         `json:"amUsedResources"`
	AMMax         wireResource         `json:"amMaxResources"`
	MaxAllocation wireResource         `json:"maxContainerAllocation"`
	Children      wire.List[fairQueue] `json:"childQueues"`
	Wrapped       wire.List[fairQueue] `json:"queue"`
}

func (w *fairQueue) queue(parent *Queue) *Queue {
	path := string(w.Path)
	queue := &Queue{
		Path: path, Name: path[strings.LastIndex(path, ".")+1:], Parent: parent, Leaf: w.ActiveApps.Set,
		Policy: strings.ToLower(w.Policy), MaxRunningApps: limitOf(w.MaxApps), MaxAllocation: w.MaxAllocation.maybe(),
		Apps: w.ActiveApps.Int() + w.PendingApps.Int(), ActiveApps: w.ActiveApps.Int(), PendingApps: w.PendingApps.Int(),
	}
	share := Share{
		Guarantee: w.Steady.resource(), Ceiling: w.Max.resource(), Used: w.Used.resource(), Reserved: w.Reserved.resource(),
		Pending: w.Demand.resource().Minus(w.Used.resource()).Max(Resource{}), FairShare: w.Fair.resource(), MinShare: w.Min.resource(),
	}
	if queue.Leaf {
		// The maximum stays 0 where maxAMShare is off, and until the queue's first application.
		share.AMUsed, share.AMLimit = w.AMUsed.maybe(), KnownIf(w.AMMax.resource() != Resource{}, w.AMMax.resource())
	}
	queue.Shares = map[string]Share{"": share}
	for _, child := range w.Children {
		// From 2.8 on, childQueues is one nameless object around the list.
		members := child.Wrapped
		if child.Path != "" {
			members = append(members, child)
		}
		for _, member := range members {
			queue.Children = append(queue.Children, member.queue(queue))
		}
	}
	return queue
}
