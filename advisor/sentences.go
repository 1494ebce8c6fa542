package advisor

import (
	"fmt"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient"
)

var causeLabels = map[scheduling.Cause]string{
	scheduling.NoNodes: "no usable nodes", scheduling.AppLimit: "app limit", scheduling.AMLimit: "AM limit",
	scheduling.UserAMLimit: "user's AM limit", scheduling.UserLimit: "user limit", scheduling.QueueMax: "queue ceiling",
	scheduling.ClusterFull: "cluster full", scheduling.Partition: "partition", scheduling.Fragmentation: "no node has room",
	scheduling.TooLarge: "too large", scheduling.QueueOrder: "behind another", scheduling.Placement: "placement",
	scheduling.AMStarting: "AM starting", scheduling.UnmanagedAM: "unmanaged AM", scheduling.AMRetry: "AM retry",
	scheduling.RMRecovering: "RM recovering", scheduling.Unknown: "unknown",
}

// Label is the cause in two or three words.
func (w Wait) Label() string { return causeLabels[w.Cause()] }

// amount writes a resource in the dimension that binds.
func amount(l scheduling.Limit, r yarnclient.Resource) string {
	if l.InVCores {
		return units.Count(max(0, r.VCores), "vcore")
	}
	return units.Memory(max(0, r.MB))
}

func usage(l scheduling.Limit) string {
	if l.InVCores {
		return fmt.Sprintf("%d of %d vcores", l.Used.VCores, l.Max.VCores)
	}
	return units.MemoryOf(l.Used.MB, " of ", l.Max.MB)
}

// Describe writes memory and vcores together.
func Describe(r yarnclient.Resource) string {
	return units.Memory(r.MB) + " and " + units.Count(r.VCores, "vcore")
}

func place(partition string) string {
	if partition == "" {
		return "the cluster"
	}
	return PartitionName(partition)
}

// obstacle completes "3 apps wait …". Applications with the same obstacle are one finding.
func obstacle(l scheduling.Limit, app *yarnclient.App, partition string) string {
	switch l.Cause {
	case scheduling.AppLimit:
		if l.Queue == nil {
			return "on the app limit of user " + app.User
		}
		return fmt.Sprintf("on the app limit of %s (%d of %d running)", l.Queue.Path, l.Running, l.MaxRunning)
	case scheduling.AMLimit:
		return fmt.Sprintf("on the AM limit of %s (%s)", l.Queue.Path, usage(l))
	case scheduling.UserAMLimit:
		return fmt.Sprintf("on %s's AM limit in %s (%s)", app.User, l.Queue.Path, usage(l))
	case scheduling.UserLimit:
		return fmt.Sprintf("on %s's user limit in %s (%s)", app.User, l.Queue.Path, usage(l))
	case scheduling.QueueMax:
		return fmt.Sprintf("on the ceiling of %s (%s)", l.Queue.Path, usage(l))
	case scheduling.ClusterFull:
		return "because " + place(partition) + " is full"
	case scheduling.Partition:
		return "on " + PartitionName(partition)
	case scheduling.Fragmentation:
		return "because no single node has room"
	case scheduling.TooLarge:
		return "for a container larger than any node"
	case scheduling.QueueOrder:
		return "behind " + l.Ahead.Name
	case scheduling.NoNodes:
		return "because no node is usable"
	case scheduling.Placement:
		return "for particular nodes"
	case scheduling.AMStarting, scheduling.AMRetry, scheduling.UnmanagedAM:
		return "for an ApplicationMaster to register"
	case scheduling.RMRecovering:
		return "for the ResourceManager to recover"
	}
	return "for an unknown reason"
}

// Sentence says in plain words what holds an application.
func (w Wait) Sentence(app *yarnclient.App) string { return sentence(w.Limits[0], app, w.Partition) }

func sentence(l scheduling.Limit, app *yarnclient.App, partition string) string {
	needs := fmt.Sprintf("%s needs %s for its ApplicationMaster", app.Name, amount(l, l.Ask))
	if app.State == yarnclient.Running && len(app.Asks) > 0 {
		needs = fmt.Sprintf("%s wants %s of %s", app.Name, units.Count(app.Asks[0].Count, "more container"), amount(l, l.Ask))
	}
	left := amount(l, l.Max.Minus(l.Used))
	switch l.Cause {
	case scheduling.AMLimit, scheduling.UserAMLimit:
		whose := "the AM allowance of " + l.Queue.Path
		if l.Cause == scheduling.UserAMLimit {
			whose = fmt.Sprintf("%s's AM allowance in %s", app.User, l.Queue.Path)
		}
		if l.Inferred {
			return fmt.Sprintf("%s did not fit %s when the scheduler last looked (now %s in use).", app.Name, whose, usage(l))
		}
		return fmt.Sprintf("%s; %s of %s is left (%s in use).", needs, left, whose, usage(l))
	case scheduling.AppLimit:
		if l.Queue == nil {
			return fmt.Sprintf("%s is held by the limit on %s's running applications, of which there are %d.", app.Name, app.User, l.Running)
		}
		if l.Inferred {
			return fmt.Sprintf("%s is held by a limit on running applications that this release does not show; most likely that of %s, which runs %d.", app.Name, l.Queue.Path, l.Running)
		}
		return fmt.Sprintf("%s is held because %s may run %s at once, and runs %d.", app.Name, l.Queue.Path, units.Count(l.MaxRunning, "application"), l.Running)
	case scheduling.UserLimit:
		return fmt.Sprintf("%s; %s already holds %s in %s, over the user limit of %s.", needs, app.User, amount(l, l.Used), l.Queue.Path, amount(l, l.Max))
	case scheduling.QueueMax:
		return fmt.Sprintf("%s; %s is left below the ceiling of %s (%s in use).", needs, left, l.Queue.Path, usage(l))
	case scheduling.ClusterFull:
		return fmt.Sprintf("%s; %s has %s free (%s in use or reserved).", needs, place(partition), left, usage(l))
	case scheduling.Fragmentation:
		if l.Inferred {
			return fmt.Sprintf("%s; the nodes with room seem to be reserved for other applications (%s reserved).", needs, units.Memory(l.Used.MB))
		}
		if l.InVCores {
			return fmt.Sprintf("%s and %s; enough is free in all, but no single node has both.", needs, units.Memory(l.Ask.MB))
		}
		return fmt.Sprintf("%s; enough is free in all, but no single node has more than %s.", needs, amount(l, l.Max))
	case scheduling.TooLarge:
		return fmt.Sprintf("%s; the largest usable node has %s.", needs, amount(l, l.Max))
	case scheduling.Partition:
		if l.Max.MB == 0 {
			return fmt.Sprintf("%s in %s, which has no usable nodes.", needs, PartitionName(partition))
		}
		return fmt.Sprintf("%s in %s, of which %s may use nothing.", needs, PartitionName(partition), l.Queue.Path)
	case scheduling.QueueOrder:
		return fmt.Sprintf("%s is behind %s of %s, for whose container of %s the free room is kept.", app.Name, l.Ahead.Name, l.Queue.Path, units.Memory(l.Ask.MB))
	}
	return app.Name + map[scheduling.Cause]string{
		scheduling.NoNodes:      " cannot be given a container: the cluster has no usable nodes.",
		scheduling.Placement:    " is within every limit, but the nodes with room are ruled out for it by a blacklist or by locality.",
		scheduling.AMStarting:   " has the container for its ApplicationMaster, which has not registered yet. Capacity is not the problem.",
		scheduling.AMRetry:      " is starting again after a failed attempt; its new ApplicationMaster has not registered yet.",
		scheduling.UnmanagedAM:  " has an unmanaged ApplicationMaster: a process outside YARN has to register, and has not.",
		scheduling.RMRecovering: " is being recovered: the ResourceManager has only just become active.",
		scheduling.Unknown:      " waits for a reason that the figures do not show.",
	}[l.Cause]
}
