package yarnclient

import (
	"slices"
	"time"
)

// Snapshot is a cluster as it was last fetched. Nothing in it changes once it is made.
type Snapshot struct {
	Endpoint Endpoint
	Info     Info
	Metrics  Metrics
	// Apps are the live applications and Ended the recently ended ones, both in order of submission.
	Apps, Ended []*App
	Scheduler   *Scheduler // nil when unknown
	Nodes       []Node
	Settings    Settings
	// Has lists the parts that it holds. Missing says why one that was asked for is not among them.
	Has     Part
	Missing map[Part]error
	// MetricsAt is when the counters were read; ListAt when the whole list last was. No other part but Info and Settings is older.
	MetricsAt, ListAt time.Time

	// Revision counts the fetches that read more than the counters.
	Revision int

	// listedUpTo is ListAt by the RM's clock.
	listedUpTo time.Time
}

// Part is a set of the things that a snapshot can hold.
type Part uint

// The parts of a snapshot.
const (
	PartMetrics Part = 1 << iota
	PartApps
	// PartAsks is the list with each application's outstanding requests, which makes it dearer.
	PartAsks
	PartQueues
	PartNodes
	PartInfo
	PartSettings
	PartEnded
	// PartArrivals and PartEndings bring a list up to date with what has started or ended since it was fetched.
	PartArrivals
	PartEndings

	// Everything is what a diagnosis needs.
	Everything = PartMetrics | PartApps | PartAsks | PartQueues | PartNodes | PartInfo | PartSettings
)

// Holds reports whether the snapshot has all of these parts.
func (s *Snapshot) Holds(parts Part) bool { return s.Has&parts == parts }

// App finds a live or recently ended application.
func (s *Snapshot) App(id string) *App {
	cluster, sequence, _ := parseAppID(id)
	for _, list := range [][]*App{s.Apps, s.Ended} {
		if i, found := slices.BinarySearchFunc(list, &App{cluster: cluster, sequence: sequence}, CompareApps); found && list[i].ID == id {
			return list[i]
		}
	}
	return nil
}

// Partitions gives the size of each partition, from the nodes that the scheduler counts.
func (s *Snapshot) Partitions() map[string]Resource {
	if !s.Holds(PartNodes) {
		return map[string]Resource{"": s.Metrics.Total}
	}
	sizes := map[string]Resource{"": {}}
	for _, node := range s.Nodes {
		if node.Usable() || node.State == "DECOMMISSIONING" {
			sizes[node.Partition] = sizes[node.Partition].Plus(node.Total)
		}
	}
	return sizes
}

// EnforcesVCores reports whether the scheduler is known to hold containers back for lack of vcores.
func (s *Snapshot) EnforcesVCores() bool {
	return s.Scheduler != nil && s.Scheduler.EnforcesVCores.Value
}

// Step is what a container's size is rounded up to.
func (s *Snapshot) Step() Resource {
	step := s.Settings.MinAllocation
	if s.Scheduler != nil && s.Scheduler.Kind == Fair {
		step = s.Settings.FairStep
	}
	return step.Max(Resource{1, 1})
}
