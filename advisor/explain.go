package advisor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient"
)

// Explanation is the full answer to why one application waits.
type Explanation struct {
	App   string           `json:"app"`
	Name  string           `json:"name"`
	State yarnclient.State `json:"state"`
	Cause scheduling.Cause `json:"cause"`
	// OtherCauses bind as well, or will once the first is lifted.
	OtherCauses []scheduling.Cause `json:"otherCauses"`
	Summary     string             `json:"summary"`
	Evidence    []string           `json:"evidence"`
	Holders     []Holder           `json:"holders"`
	// Confidence is "high" when the figures prove the cause, "medium" when it is inferred, and "low" when it is unknown.
	Confidence string   `json:"confidence"`
	Remedies   []Remedy `json:"remedies"`
}

// Holder is an application that has some of what another waits for.
type Holder struct {
	App      string `json:"app"`
	Name     string `json:"name"`
	User     string `json:"user"`
	Queue    string `json:"queue"`
	MemoryMB int64  `json:"memoryMB"`
	VCores   int64  `json:"vcores"`
}

const (
	maxHolders = 5
	// MaxDetails is how many applications have their containers fetched for one question.
	MaxDetails = 60
)

// Inquiry answers the questions that are too dear to work out on every poll.
type Inquiry struct {
	Snapshot *yarnclient.Snapshot
	// Details tell where containers are. Predictions are rougher for the applications that lack one.
	Details map[string]*yarnclient.Detail
	// Idle are the notebooks known to be idle, and for how long.
	Idle map[string]time.Duration
	Now  time.Time

	judges *judges
	worlds map[string]*scheduling.World
}

// WaitOf reports why an application waits, and false when it does not.
func (q *Inquiry) WaitOf(app *yarnclient.App) (Wait, bool) {
	if q.judges == nil {
		q.judges = newJudges(q.Snapshot, q.Now)
	}
	return q.judges.wait(app)
}

// Waiting keeps those of the applications that wait.
func (q *Inquiry) Waiting(apps []*yarnclient.App) []*yarnclient.App {
	return slices.DeleteFunc(slices.Clone(apps), func(app *yarnclient.App) bool {
		_, waits := q.WaitOf(app)
		return !waits
	})
}

func (q *Inquiry) world(partition string) *scheduling.World {
	if q.worlds == nil {
		q.worlds = map[string]*scheduling.World{}
	}
	if q.worlds[partition] == nil {
		q.worlds[partition] = scheduling.NewWorld(q.Snapshot, partition)
		q.worlds[partition].Place(q.Details)
	}
	return q.worlds[partition]
}

// WorthDetailing names the applications whose details sharpen the remedies for these: the holders first.
func (q *Inquiry) WorthDetailing(apps []*yarnclient.App) []string {
	var ids []string
	add := func(candidates []*yarnclient.App) {
		for _, app := range candidates {
			if len(ids) < MaxDetails && app.Usage.Value.Containers > 0 && !slices.Contains(ids, app.ID) {
				ids = append(ids, app.ID)
			}
		}
	}
	limited := false
	for _, app := range apps {
		if wait, waits := q.WaitOf(app); waits && wait.Limits[0].Ask.MB+wait.Limits[0].Running > 0 {
			limited = true
			add(holders(q.Snapshot, app, wait.Limits[0]))
		}
	}
	if limited {
		add(q.Snapshot.Apps)
	}
	return ids
}

func holders(s *yarnclient.Snapshot, app *yarnclient.App, limit scheduling.Limit) []*yarnclient.App {
	var holders []*yarnclient.App
	for _, other := range s.Apps {
		usage := other.Usage.Value
		if other.ID != app.ID && (usage.Held.MB+usage.Reserved.MB > 0 || other == limit.Ahead) && limit.Holds(app, other) {
			holders = append(holders, other)
		}
	}
	slices.SortStableFunc(holders, func(a, b *yarnclient.App) int {
		if limit.InVCores {
			return cmp.Compare(b.Usage.Value.Held.VCores, a.Usage.Value.Held.VCores)
		}
		return cmp.Compare(b.Usage.Value.Held.MB, a.Usage.Value.Held.MB)
	})
	return holders
}

// HeldByText names the largest holders of what an application waits for, or is empty.
func HeldByText(s *yarnclient.Snapshot, app *yarnclient.App, wait Wait) string {
	if all := holders(s, app, wait.Limits[0]); len(all) > 0 {
		return "Held by " + owned(all) + "."
	}
	return ""
}

// Explain says why an application waits, without remedies. It reports false for one that does not wait.
func (q *Inquiry) Explain(app *yarnclient.App) (Explanation, bool) {
	wait, waits := q.WaitOf(app)
	if !waits {
		return Explanation{}, false
	}
	first := wait.Limits[0]
	e := Explanation{App: app.ID, Name: app.Name, State: app.State, Cause: first.Cause, Summary: wait.Sentence(app), Confidence: "high"}
	switch {
	case first.Cause == scheduling.Unknown:
		e.Confidence = "low"
	case first.Inferred || first.Cause == scheduling.Placement || first.Cause == scheduling.RMRecovering:
		e.Confidence = "medium"
	}
	if len(app.Asks) > 0 {
		e.Evidence = append(e.Evidence, fmt.Sprintf("It asks for %d × %s in %s, %s.", app.Asks[0].Count, Describe(app.Asks[0].Size), app.Queue, PartitionName(wait.Partition)))
	}
	for _, limit := range wait.Limits[1:] {
		e.note("Also: ", limit, app, wait.Partition)
	}
	e.Evidence = append(e.Evidence, q.nodeEvidence(first)...)
	if s := q.Snapshot.Scheduler; s != nil && s.UsesAllocationFile() {
		e.Evidence = append(e.Evidence, "maxAMShare, the weights and the users' limits are from this host's copy of the allocation file.")
	}
	if text := strings.TrimSpace(app.Diagnostics); text != "" {
		e.Evidence = append(e.Evidence, "The ResourceManager's own text, which may be old: "+text)
	}
	return e, true
}

func (e *Explanation) note(prefix string, limit scheduling.Limit, app *yarnclient.App, partition string) {
	e.add(limit.Cause, prefix+sentence(limit, app, partition))
}

func (e *Explanation) add(cause scheduling.Cause, evidence string) {
	if cause != e.Cause && !slices.Contains(e.OtherCauses, cause) {
		e.OtherCauses, e.Evidence = append(e.OtherCauses, cause), append(e.Evidence, evidence)
	}
}

// addFormerCauses reads from the RM's text what else held an application whose cluster or partition has no nodes.
// With no nodes every limit is shown as zero, so the figures tell nothing.
func (e *Explanation) addFormerCauses(app *yarnclient.App) {
	for _, former := range []struct {
		hint  yarnclient.Hint
		cause scheduling.Cause
	}{
		{yarnclient.OverAMLimit, scheduling.AMLimit}, {yarnclient.OverAMShare, scheduling.AMLimit}, {yarnclient.OverUserAMLimit, scheduling.UserAMLimit},
		{yarnclient.OverCeiling, scheduling.QueueMax}, {yarnclient.OverAppLimit, scheduling.AppLimit},
	} {
		if (e.Cause == scheduling.NoNodes || e.Cause == scheduling.Partition) && app.Says(former.hint) {
			e.add(former.cause, "By the ResourceManager's text, the "+causeLabels[former.cause]+" held it too, and may again.")
		}
	}
}

func (q *Inquiry) nodeEvidence(limit scheduling.Limit) []string {
	if !slices.Contains([]scheduling.Cause{scheduling.NoNodes, scheduling.TooLarge, scheduling.Partition, scheduling.ClusterFull, scheduling.Fragmentation}, limit.Cause) {
		return nil
	}
	var evidence []string
	for _, node := range q.Snapshot.Nodes {
		if node.Sick() {
			evidence = append(evidence, strings.TrimSuffix(fmt.Sprintf("Node %s is %s: %s", node.Host, node.State, node.HealthReport), ": "))
		}
	}
	if len(evidence) > maxHolders {
		evidence = append(evidence[:maxHolders], units.Count(len(evidence)-maxHolders, "more node")+" out of service.")
	}
	return evidence
}

// StartedBy lists the waiting applications that killing these should start. It is unknown without queues and asks, or when too much would follow.
func (q *Inquiry) StartedBy(victims []string) yarnclient.Maybe[[]*yarnclient.App] {
	s := q.Snapshot
	if s.Scheduler == nil || !s.Holds(yarnclient.PartAsks|yarnclient.PartNodes) {
		return yarnclient.Maybe[[]*yarnclient.App]{}
	}
	var partitions []string
	var started []*yarnclient.App
	for _, app := range s.Apps {
		if partition := scheduling.PartitionOf(s, app); app.State.Waiting() && !slices.Contains(partitions, partition) {
			partitions = append(partitions, partition)
			more := q.world(partition).StartedBy(victims)
			if !more.Known {
				return more
			}
			started = append(started, more.Value...)
		}
	}
	return yarnclient.Known(started)
}

// KillNotes says what killing these applications frees, and which waiting ones it should start.
func (q *Inquiry) KillNotes(victims []*yarnclient.App) []string {
	notes := []string{Frees(victims)}
	others := slices.ContainsFunc(q.Snapshot.Apps, func(app *yarnclient.App) bool {
		return app.State.Waiting() && !slices.ContainsFunc(victims, func(victim *yarnclient.App) bool { return victim.ID == app.ID })
	})
	if !others {
		return notes
	}
	switch started := q.StartedBy(IDs(victims)); {
	case !started.Known:
		return append(notes, "Which waiting applications this starts is unknown.")
	case len(started.Value) == 0:
		return append(notes, "It should start none of the waiting applications.")
	default:
		return append(notes, "It should start "+units.List(names(started.Value), 4)+".")
	}
}

// Frees says what the end of these applications frees.
func Frees(apps []*yarnclient.App) string {
	sum, hidden := HeldBy(apps), 0
	for _, app := range apps {
		if app.Hidden {
			hidden++
		}
	}
	text := fmt.Sprintf("Frees %s in %s", units.Memory(sum.Held.MB), units.Count(sum.Containers, "container"))
	switch {
	case hidden == len(apps):
		return "What this frees is hidden from you."
	case hidden > 0:
		return fmt.Sprintf("%s, and what %s hidden from you hold.", text, units.Count(hidden, "application"))
	case sum.Containers == 0:
		return "Frees no containers."
	}
	return text + "."
}

// IDs lists the ids of applications.
func IDs(apps []*yarnclient.App) []string {
	ids := make([]string, len(apps))
	for i, app := range apps {
		ids[i] = app.ID
	}
	return ids
}

func names(apps []*yarnclient.App) []string {
	list := make([]string, len(apps))
	for i, app := range apps {
		list[i] = app.Name
	}
	return list
}
