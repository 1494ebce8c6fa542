// Package sizing answers two questions about Spark executors and keeps them apart:
// what a cluster will grant, and what one job's measurements say that it needs.
package sizing

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// Resource is an amount of memory and vcores.
type Resource = yarnclient.Resource

// Group is a number of nodes that offer the same.
type Group struct {
	Offers Resource
	Count  int64
}

// Site is where executors are to run.
type Site struct {
	Groups []Group // the largest first
	// Step and Minimum decide how a container is rounded. A zero in Maximum is no limit.
	Step, Minimum, Maximum Resource
	// Queue is empty, and Allowance unknown, without a cluster.
	Queue string
	// Submit is the name by which to submit to it.
	Submit    string
	Allowance yarnclient.Maybe[scheduling.Allowance]
	// OneUser makes all applications share one user limit.
	OneUser        bool
	EnforcesVCores bool
	// Assumed is set when the RM did not show its rounding, and Hadoop's defaults stand in.
	Assumed bool
}

// SiteOf describes a queue of a live cluster, for a user who may be unnamed. An empty queue is the whole partition.
func SiteOf(s *yarnclient.Snapshot, queueName, user string, partition yarnclient.Maybe[string]) (Site, error) {
	return NewSites(s).Site(queueName, user, partition)
}

// Sites describes many queues of one snapshot, and does the work for each partition once.
type Sites struct {
	snapshot *yarnclient.Snapshot
	worlds   map[string]*scheduling.World
	groups   map[string][]Group
}

// NewSites prepares to describe the queues of a snapshot.
func NewSites(s *yarnclient.Snapshot) *Sites {
	return &Sites{s, map[string]*scheduling.World{}, map[string][]Group{}}
}

// Site is SiteOf for this snapshot.
func (all *Sites) Site(queueName, user string, partition yarnclient.Maybe[string]) (Site, error) {
	s := all.snapshot
	if !s.Holds(yarnclient.PartNodes) {
		return Site{}, fmt.Errorf("the nodes are unknown: %w", s.Missing[yarnclient.PartNodes])
	}
	site := Site{
		Step: s.Step(), Minimum: s.Settings.MinAllocation, Maximum: s.Settings.MaxAllocation,
		OneUser: user != "", EnforcesVCores: s.EnforcesVCores(), Assumed: !s.Holds(yarnclient.PartSettings),
	}
	name := partition.Value
	if queueName != "" {
		if s.Scheduler == nil {
			return site, fmt.Errorf("the queues are unknown: %w", s.Missing[yarnclient.PartQueues])
		}
		queue, err := s.Scheduler.Find(queueName)
		if err != nil {
			return site, err
		}
		if !queue.Leaf {
			return site, fmt.Errorf("%s is a parent queue; name one of its leaves", queue.Path)
		}
		name = partition.Or(queue.DefaultPartition)
		if all.worlds[name] == nil {
			all.worlds[name] = scheduling.NewIdleWorld(s, name)
		}
		site.Queue, site.Allowance = queue.Path, yarnclient.Known(all.worlds[name].Allowance(queue, user))
		site.Submit = s.Scheduler.WireName(queue)
		// Under Fair this is lowered to the largest node, which is known anyway.
		if most := queue.MaxAllocation.Value; most.MB > 0 && most.MB < 1<<40 {
			site.Maximum = Resource{MB: min(most.MB, cmp.Or(site.Maximum.MB, most.MB)), VCores: min(most.VCores, cmp.Or(site.Maximum.VCores, most.VCores))}
		}
	}
	if all.groups[name] == nil {
		all.groups[name] = groupNodes(s.Nodes, name)
	}
	site.Groups = all.groups[name]
	return site, nil
}

func groupNodes(nodes []yarnclient.Node, partition string) []Group {
	counts := map[Resource]int64{}
	for _, node := range nodes {
		if node.Usable() && node.Partition == partition {
			counts[node.Total]++
		}
	}
	var groups []Group
	for _, size := range slices.SortedFunc(maps.Keys(counts), func(a, b Resource) int { return cmp.Or(cmp.Compare(b.MB, a.MB), cmp.Compare(b.VCores, a.VCores)) }) {
		groups = append(groups, Group{size, counts[size]})
	}
	return groups
}

// HardwareReserve is left to the operating system and the Hadoop daemons of each node.
var HardwareReserve = Resource{MB: 1024, VCores: 1}

// Grant is the size of the container that the scheduler gives for an ask.
func (s Site) Grant(ask Resource) Resource {
	up := func(value, least, step int64) int64 { return (max(value, least) + step - 1) / step * step }
	granted := Resource{MB: up(ask.MB, s.Minimum.MB, s.Step.MB), VCores: up(ask.VCores, s.Minimum.VCores, s.Step.VCores)}
	if s.Maximum.MB >= ask.MB {
		granted.MB = min(granted.MB, s.Maximum.MB)
	}
	return granted
}

func (s Site) allows(container Resource) bool {
	return (s.Maximum.MB == 0 || container.MB <= s.Maximum.MB) && (s.Maximum.VCores == 0 || container.VCores <= s.Maximum.VCores)
}

func (s Site) total() (total Resource) {
	for _, group := range s.Groups {
		total = total.Plus(group.Offers.Times(group.Count))
	}
	return total
}

// Equal reports whether two sites would get the same recommendation.
func (s Site) Equal(o Site) bool { return reflect.DeepEqual(s, o) }

// ContainerOf is the container that is granted for an executor of this configuration.
func (s Site) ContainerOf(config spark.Config) Resource {
	return s.Grant(Resource{MB: config.HeapMB + config.OverheadMB + config.ExtraMB, VCores: config.Cores})
}

// CanGrant reports whether a container is within the maximum allocation and fits some node.
func (s Site) CanGrant(container Resource) bool {
	return s.allows(container) && s.onNodes(container, container, 0) > 0
}
