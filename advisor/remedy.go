package advisor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient"
)

// Action is a kind of remedy. The names are part of the public interface.
type Action string

// The actions, from the least harmful.
const (
	WaitItOut    Action = "wait"
	Move         Action = "move"
	Configure    Action = "config"
	FixNodes     Action = "nodes"
	StopSessions Action = "stop-sessions"
	StopThrift   Action = "stop-thrift"
	Kill         Action = "kill"
)

// Remedy is one way out, and what it costs.
type Remedy struct {
	Action  Action `json:"action"`
	Summary string `json:"summary"`
	Cost    string `json:"cost"`
	// Apps are to be ended in this order.
	Apps  []string `json:"apps,omitempty"`
	Queue string   `json:"queue,omitempty"`
	// Key and Value are the first of Changes, which are needed together.
	Key     string              `json:"key,omitempty"`
	Value   string              `json:"value,omitempty"`
	Changes []scheduling.Change `json:"changes,omitempty"`
	Apply   string              `json:"apply,omitempty"`
}

var passingRemedies = map[scheduling.Cause]Remedy{
	scheduling.AMStarting:   {Action: WaitItOut, Summary: "Wait, and read its log if this lasts", Cost: "YARN gives the attempt up after 10 to 15 minutes"},
	scheduling.AMRetry:      {Action: WaitItOut, Summary: "Wait, and read the failed attempt's log", Cost: "It may fail again in the same way"},
	scheduling.UnmanagedAM:  {Action: WaitItOut, Summary: "Wait for the process that submitted it, or check that it is alive", Cost: "YARN fails it after 10 to 15 minutes"},
	scheduling.RMRecovering: {Action: WaitItOut, Summary: "Wait for nodes and ApplicationMasters to register again", Cost: "Usually under a minute"},
	scheduling.Placement:    {Action: WaitItOut, Summary: "Wait for room on a node that it may use", Cost: "Usually brief"},
	scheduling.NoNodes:      {Action: FixNodes, Summary: "Bring NodeManagers back; their health reports say what is wrong", Cost: "Freed disk space is noticed within 2 minutes"},
	scheduling.TooLarge:     {Action: FixNodes, Summary: "Bring back a node that is large enough, or resubmit with smaller containers", Cost: "Resubmitting loses its place in line"},
}

// Solve is Explain with the holders and the remedies, the least harmful first.
func (q *Inquiry) Solve(app *yarnclient.App) (Explanation, bool) {
	e, waits := q.Explain(app)
	if !waits {
		return e, false
	}
	wait, _ := q.WaitOf(app)
	all := holders(q.Snapshot, app, wait.Limits[0])
	for _, holder := range all[:min(len(all), maxHolders)] {
		held := holder.Usage.Value.Held
		e.Holders = append(e.Holders, Holder{holder.ID, holder.Name, holder.User, holder.Queue, held.MB, held.VCores})
	}
	e.addFormerCauses(app)
	if remedy, passes := passingRemedies[e.Cause]; passes {
		// Which nodes it may use is not modelled, so whether a kill would make room on one is not known.
		if e.Remedies = []Remedy{remedy}; e.Cause != scheduling.Placement {
			e.Summary += " No kill would help."
		}
		return e, true
	}
	if e.Cause == scheduling.Unknown || !q.Snapshot.Holds(yarnclient.PartNodes) || len(app.Asks) == 0 {
		return e, true
	}
	world := q.world(wait.Partition)
	if !world.Stuck(app.ID) {
		e.Remedies = []Remedy{{Action: WaitItOut, Summary: "Wait: the scheduler should serve it within a few heartbeats", Cost: "Nothing"}}
		return e, true
	}
	if to := world.BestMove(app.ID, func(to *yarnclient.Queue) bool { return CheckMove(q.Snapshot, app, to) == nil }); to != nil {
		e.Remedies = append(e.Remedies, Remedy{Action: Move, Queue: to.Path, Summary: "Move it to " + to.Path, Cost: "Uses that queue's share, and needs the right to submit there"})
	}
	lifting := world.Lift(app.ID, e.Cause)
	for _, limit := range lifting.Next {
		e.note("Once that is lifted: ", limit, app, wait.Partition)
	}
	if world.AMShareIsGuessed(app.ID) {
		e.Confidence = "medium"
		e.add(scheduling.AMLimit, "The ResourceManager has not shown the present maxAMShare of "+app.Queue+", and this host has no copy of its allocation file. If it is low, the AM limit binds next.")
	}
	if len(lifting.Changes) > 0 {
		e.Remedies = append(e.Remedies, q.configRemedy(lifting))
	} else if e.Cause == scheduling.Partition {
		e.Remedies = append(e.Remedies, Remedy{Action: FixNodes, Summary: "Give " + PartitionName(wait.Partition) + " a node with yarn rmadmin -replaceLabelsOnNode, or resubmit for another", Cost: "The node leaves its present partition"})
	}
	q.addEndings(&e, world)
	return e, true
}

func (q *Inquiry) configRemedy(lifting scheduling.Lifting) Remedy {
	var settings []string
	for _, change := range lifting.Changes {
		setting := change.Key + " to " + change.Value
		if change.Current.Known {
			setting += " (now " + change.Current.Value + ")"
		}
		settings = append(settings, setting)
	}
	remedy := Remedy{
		Action: Configure, Key: lifting.Changes[0].Key, Value: lifting.Changes[0].Value, Changes: lifting.Changes,
		Summary: "Set " + strings.Join(settings, " and "), Cost: "Ends nothing; the looser limit stays until it is set back",
		Apply: "edit capacity-scheduler.xml on the ResourceManagers, then run: yarn rmadmin -refreshQueues",
	}
	if q.Snapshot.Scheduler.Kind == yarnclient.Fair {
		remedy.Apply = "edit that element in fair-scheduler.xml on the ResourceManagers, which reload it within 15 s"
	} else if q.Snapshot.Settings.MutableQueues {
		remedy.Apply = "run yarn schedulerconf, since this cluster keeps its queues in a store"
	}
	if first := lifting.Changes[0]; q.Snapshot.Scheduler.HidesAppLimits && strings.HasSuffix(first.Key, "max-parallel-apps") {
		remedy.Apply = "this release does not show which max-parallel-apps key is set, so raise the one that the file has; " + remedy.Apply
	}
	if len(lifting.Next) > 0 {
		remedy.Cost = "Not enough by itself: the next limit is " + causeLabels[lifting.Next[0].Cause]
	}
	return remedy
}

// addEndings adds the remedies that end other applications: idle notebooks and Thrift Servers before working jobs.
func (q *Inquiry) addEndings(e *Explanation, world *scheduling.World) {
	search := world.FewestKills(e.App, func(app *yarnclient.App) bool { return q.Snapshot.Scheduler.Endangers(app, q.Snapshot.Apps) == nil })
	switch {
	case search.TooMany:
		e.Summary += fmt.Sprintf(" No way to start it was found within %d kills.", scheduling.MaxKills)
		return
	case len(search.Apps) == 0:
		e.Summary += " No kill would help."
		return
	}
	if len(q.Idle) > 0 {
		if idle := world.FewestKills(e.App, func(app *yarnclient.App) bool { return q.Idle[app.ID] > 0 }).Apps; len(idle) > 0 {
			e.Remedies = append(e.Remedies, Remedy{Action: StopSessions, Apps: IDs(idle), Summary: "Stop the idle " + units.Agree(len(idle), "notebook ", "notebooks ") + owned(idle), Cost: "Loses variables and cached data, but no running work"})
		}
	}
	if !slices.ContainsFunc(search.Apps, func(app *yarnclient.App) bool { return !app.IsThriftServer() }) {
		e.Remedies = append(e.Remedies, Remedy{Action: StopThrift, Apps: IDs(search.Apps), Summary: "Stop " + owned(search.Apps) + " through Ambari, since a killed one may come back", Cost: "Ends its JDBC connections and queries"})
	}
	remedy := Remedy{Action: Kill, Apps: IDs(search.Apps), Summary: "Kill " + owned(search.Apps), Cost: "Loses no work: none of it has started"}
	var oldest *yarnclient.App
	for _, victim := range search.Apps {
		if victim.State == yarnclient.Running && (oldest == nil || yarnclient.CompareApps(victim, oldest) < 0) {
			oldest = victim
		}
		if victim.Usage.Value.Containers > 0 && q.Details[victim.ID] == nil {
			e.Confidence = "medium"
		}
	}
	if oldest != nil {
		remedy.Cost = "Loses the work done so far"
		if age := oldest.Age(q.Now); age.Known {
			remedy.Cost = "Loses up to " + units.Duration(age.Value) + " of work"
		}
	}
	e.Remedies = append(e.Remedies, remedy)
}

func owned(apps []*yarnclient.App) string {
	const named = 3
	list := make([]string, len(apps))
	for i, app := range apps[:min(len(apps), named)] {
		held := units.Memory(app.Usage.Value.Held.MB)
		if app.State.Waiting() {
			held = "waiting"
		}
		list[i] = fmt.Sprintf("%s (%s, %s)", app.Name, app.User, held)
	}
	return units.List(list, named)
}

// CheckMove says why the scheduler would refuse a move, since its own refusal is a bare 500.
func CheckMove(s *yarnclient.Snapshot, app *yarnclient.App, to *yarnclient.Queue) error {
	partition := scheduling.PartitionOf(s, app)
	from := s.Scheduler.Queue(app.Queue)
	switch {
	case s.Scheduler.Kind == yarnclient.FIFO:
		return errors.New("the FIFO scheduler has only one queue")
	case !to.Leaf:
		return fmt.Errorf("%s is a parent queue; name one of its leaves", to.Path)
	case to == from:
		return nil
	case to.Stopped:
		return fmt.Errorf("%s is stopped and takes no applications", to.Path)
	case to.MaxApps.Known && to.Apps >= to.MaxApps.Value:
		return fmt.Errorf("%s already has its maximum of %s", to.Path, units.Count(to.MaxApps.Value, "application"))
	case partition != "" && !slices.Contains(to.Labels, "*") && !slices.Contains(to.Labels, partition):
		return fmt.Errorf("%s may not use %s, which %s needs", to.Path, PartitionName(partition), app.ID)
	case len(app.Asks) > 0 && to.MaxAllocation.Value.MB > 0 && app.Asks[0].Size.MB > to.MaxAllocation.Value.MB:
		return fmt.Errorf("%s grants containers of at most %s, and %s asks for more", to.Path, units.Memory(to.MaxAllocation.Value.MB), app.ID)
	case s.Scheduler.Kind != yarnclient.Fair:
		return nil
	}
	if !app.Says(yarnclient.OverAppLimit) && slices.ContainsFunc(s.Apps, func(other *yarnclient.App) bool { return other.User == app.User && other.Says(yarnclient.OfUser) }) {
		return fmt.Errorf("the Fair Scheduler moves nothing that runs for %s while they are at their limit on running applications", app.User)
	}
	for queue := to; queue != nil && !yarnclient.InQueue(app.Queue, queue.Path); queue = queue.Parent {
		after, ceiling := queue.Shares[""].Used.Plus(app.Usage.Value.Held), queue.Shares[""].Ceiling
		if after.Max(ceiling) != ceiling {
			return fmt.Errorf("what %s holds would take %s over its ceiling of %s", app.ID, queue.Path, Describe(ceiling))
		}
		if queue.Leaf && queue.MaxRunningApps.Known && queue.ActiveApps >= queue.MaxRunningApps.Value {
			return fmt.Errorf("%s already runs its maximum of %s", queue.Path, units.Count(queue.MaxRunningApps.Value, "application"))
		}
	}
	return nil
}
