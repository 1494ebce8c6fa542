// Package advisor turns a snapshot and a time into findings. It does no I/O and reads no clock.
package advisor

import (
	"maps"
	"slices"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
)

// Thresholds say when something deserves attention.
type Thresholds struct {
	HighPercent, SaturatedPercent float64
	StuckAfter                    time.Duration
	// IdleAfter is how long a notebook or a large Spark application must have run nothing to be called idle.
	IdleAfter time.Duration
}

// DefaultThresholds apply unless configured otherwise.
var DefaultThresholds = Thresholds{HighPercent: 85, SaturatedPercent: 95, StuckAfter: time.Minute, IdleAfter: 30 * time.Minute}

// Level is how full a resource is.
type Level string

// The levels. Unavailable means that there is none of the resource at all.
const (
	OK          Level = "ok"
	High        Level = "high"
	Saturated   Level = "saturated"
	Unavailable Level = "unavailable"
)

// Meter is the use of one resource. What is reserved counts as used.
type Meter struct {
	Used, Total int64
	Level       Level
}

// Percent is the share in use. Reservations can take it past 100.
func (m Meter) Percent() float64 { return 100 * float64(m.Used) / float64(max(1, m.Total)) }

// Load is the use of one partition, or of the whole cluster.
type Load struct {
	Partition      string
	Memory, VCores Meter
}

func (t Thresholds) load(s *yarnclient.Snapshot, partition string, used, total yarnclient.Resource) Load {
	meter := func(used, total int64, enforced bool) Meter {
		m := Meter{used, total, OK}
		switch {
		case !enforced:
		case total <= 0:
			m.Level = Unavailable
		case m.Percent() >= t.SaturatedPercent:
			m.Level = Saturated
		case m.Percent() >= t.HighPercent:
			m.Level = High
		}
		return m
	}
	return Load{partition, meter(used.MB, total.MB, true), meter(used.VCores, total.VCores, s.EnforcesVCores())}
}

// Loads measures the whole cluster and each partition, the default one first.
func (t Thresholds) Loads(s *yarnclient.Snapshot) (whole Load, partitions []Load) {
	sizes := s.Partitions()
	if len(sizes) == 1 {
		// The counters are read most often, but their vcore total shrinks when memory is full.
		total := yarnclient.Resource{MB: s.Metrics.Total.MB, VCores: sizes[""].VCores}
		if s.Holds(yarnclient.PartNodes) && s.Metrics.ActiveNodes == usableNodes(s) {
			total.MB = sizes[""].MB
		}
		whole = t.load(s, "", s.Metrics.Allocated.Plus(s.Metrics.Reserved), total)
		return whole, []Load{whole}
	}
	used := map[string]yarnclient.Resource{}
	for _, node := range s.Nodes {
		used[node.Partition] = used[node.Partition].Plus(node.Used)
	}
	var allUsed, all yarnclient.Resource
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		if s.Scheduler != nil {
			used[name] = used[name].Plus(s.Scheduler.Root.Shares[name].Reserved)
		}
		allUsed, all = allUsed.Plus(used[name]), all.Plus(sizes[name])
		if sizes[name].MB > 0 {
			partitions = append(partitions, t.load(s, name, used[name], sizes[name]))
		}
	}
	return t.load(s, "", allUsed, all), partitions
}

func usableNodes(s *yarnclient.Snapshot) (count int64) {
	for _, node := range s.Nodes {
		if node.Usable() {
			count++
		}
	}
	return count
}

// PartitionName is a partition as people call it.
func PartitionName(partition string) string {
	if partition == "" {
		return "the default partition"
	}
	return "partition " + partition
}
