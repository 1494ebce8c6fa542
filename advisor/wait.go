package advisor

import (
	"slices"
	"time"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/yarnclient"
)

// Wait is why an application has not started, or is not given the containers that it asks for.
type Wait struct {
	// Limits holds at least one, and first the one to lift first.
	Limits    []scheduling.Limit
	Partition string
}

// Cause is the limit that binds now.
func (w Wait) Cause() scheduling.Cause { return w.Limits[0].Cause }

// recoveryTime is how long after becoming active an RM may still be waiting for its nodes.
const recoveryTime = 30 * time.Second

// judges finds waits, with one model of the scheduler for each partition that is asked about.
type judges struct {
	snapshot    *yarnclient.Snapshot
	now         time.Time
	hasNodes    bool
	byPartition map[string]*scheduling.Judge
}

func newJudges(s *yarnclient.Snapshot, now time.Time) *judges {
	return &judges{snapshot: s, now: now, hasNodes: s.Metrics.ActiveNodes > 0, byPartition: map[string]*scheduling.Judge{}}
}

// wait reports why an application waits, and false for one that wants nothing or is being served.
func (j *judges) wait(app *yarnclient.App) (Wait, bool) {
	s := j.snapshot
	waiting := app.State.Waiting()
	if !waiting && len(app.Asks) == 0 {
		return Wait{}, false
	}
	wait := Wait{Partition: scheduling.PartitionOf(s, app)}
	only := func(cause scheduling.Cause) (Wait, bool) {
		wait.Limits = []scheduling.Limit{{Cause: cause}}
		return wait, true
	}
	// The start and the age are both by the RM's clock, which may differ from ours.
	age := app.Age(j.now)
	sinceActive := app.Started.Add(age.Value).Sub(s.Info.ActiveSince)
	recovering := sinceActive < recoveryTime && age.Known && app.Started.Before(s.Info.ActiveSince)
	switch {
	case recovering && (!j.hasNodes || app.AMAllocated && waiting):
		return only(scheduling.RMRecovering)
	case waiting && app.AMAllocated && app.Attempt > 1:
		return only(scheduling.AMRetry)
	case waiting && app.AMAllocated, app.Says(yarnclient.AMLaunching) && app.Hidden:
		return only(scheduling.AMStarting)
	case waiting && app.Unmanaged:
		return only(scheduling.UnmanagedAM)
	case s.Scheduler != nil && s.Holds(yarnclient.PartAsks):
		if j.byPartition[wait.Partition] == nil {
			j.byPartition[wait.Partition] = scheduling.NewWorld(s, wait.Partition).Judge()
		}
		wait.Limits = j.byPartition[wait.Partition].Limits(app.ID)
	}
	switch {
	case !j.hasNodes:
		wait.Limits = append([]scheduling.Limit{{Cause: scheduling.NoNodes}}, slices.DeleteFunc(wait.Limits, func(l scheduling.Limit) bool { return l.Cause == scheduling.Partition })...)
		return wait, true
	case len(wait.Limits) > 0:
		return wait, true
	case recovering:
		return only(scheduling.RMRecovering)
	case slices.ContainsFunc(app.Asks, func(ask yarnclient.Ask) bool { return ask.Pinned }),
		app.Says(yarnclient.Blacklisted), app.Says(yarnclient.WrongLocality):
		return only(scheduling.Placement)
	case waiting:
		return only(scheduling.Unknown)
	}
	return Wait{}, false
}
