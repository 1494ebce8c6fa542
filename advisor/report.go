package advisor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient"
)

// Severity is how urgent a finding is.
type Severity string

// The severities.
const (
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Finding is one thing that an operator should know.
type Finding struct {
	Severity Severity `json:"severity"`
	// Kind is a cause, or "saturation", "nodes", "runaway" or "incomplete".
	Kind string   `json:"kind"`
	Text string   `json:"text"`
	Apps []string `json:"apps"`

	// Text is lead and then, if since is set, how long ago that was.
	lead  string
	since time.Time
}

// At is the finding as it reads at a later time.
func (f Finding) At(now time.Time) Finding {
	if !f.since.IsZero() {
		f.Text = f.lead + units.Duration(now.Sub(f.since))
	}
	return f
}

// Verdict is what there is to say about one live application.
type Verdict struct {
	Wait  yarnclient.Maybe[Wait]
	Stuck bool
	// Since is when the wait was seen to begin or else, unless that is hidden, when the application was submitted.
	Since time.Time
	// Runaway says why it looks like one, or is empty.
	Runaway string
}

// Report is all that is worked out on every poll.
type Report struct {
	Snapshot   *yarnclient.Snapshot
	Whole      Load
	Partitions []Load
	// Verdicts has only the applications of which there is something to say.
	Verdicts                map[string]Verdict
	Findings                []Finding
	Running, Waiting, Stuck int
	// Until is when the passing of time alone could change it.
	Until time.Time
}

// Analyze judges a snapshot. The previous report shows when a wait began and the earlier footprint shows growth; both may be nil.
func (t Thresholds) Analyze(s *yarnclient.Snapshot, previous *Report, earlier *Footprint, now time.Time) *Report {
	report := &Report{Snapshot: s, Verdicts: make(map[string]Verdict, len(s.Apps)), Until: now.Add(time.Hour)}
	report.Whole, report.Partitions = t.Loads(s)
	judges := newJudges(s, now)
	for _, app := range s.Apps {
		if app.State.Waiting() {
			report.Waiting++
		} else {
			report.Running++
		}
		if wait, waits := judges.wait(app); waits {
			// A running application that has containers to work with is slowed, not stuck.
			idle := app.State.Waiting() || app.Usage.Known && app.Usage.Value.Containers <= 1
			verdict := Verdict{Wait: yarnclient.Known(wait), Since: previous.waitingSince(app, now)}
			due := verdict.Since.Add(t.StuckAfter)
			if verdict.Stuck = idle && !verdict.Since.IsZero() && !due.After(now); verdict.Stuck {
				report.Stuck++
			} else if idle && due.After(now) {
				report.lookAgainBy(due)
			}
			if wait.Cause() == scheduling.RMRecovering {
				report.lookAgainBy(now.Add(recoveryTime / 6))
			}
			report.Verdicts[app.ID] = verdict
		}
	}
	report.Findings = slices.Concat(report.nodeFindings(), report.stuckFindings(now), report.loadFindings(), report.findRunaways(earlier), report.gaps())
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return report
}

func (r *Report) lookAgainBy(due time.Time) {
	if due.Before(r.Until) {
		r.Until = due
	}
}

// waitingSince takes an old application that was content in this report, which may be nil, to have begun waiting now.
func (r *Report) waitingSince(app *yarnclient.App, now time.Time) time.Time {
	if r != nil && r.Snapshot.Holds(yarnclient.PartAsks) {
		if before := r.Verdicts[app.ID]; before.Wait.Known {
			return before.Since
		} else if r.Snapshot.App(app.ID) != nil {
			return now
		}
	}
	if age := app.Age(now); age.Known {
		return now.Add(-age.Value)
	}
	return time.Time{}
}

func (r *Report) nodeFindings() []Finding {
	m := r.Snapshot.Metrics
	sick := fmt.Sprintf("%d unhealthy, %d lost", m.UnhealthyNodes, m.LostNodes)
	if m.ActiveNodes == 0 {
		return []Finding{{Severity: Critical, Kind: "nodes", Text: "No usable nodes (" + sick + "): nothing can start"}}
	}
	if count := m.UnhealthyNodes + m.LostNodes; count > 0 {
		return []Finding{{Severity: Warning, Kind: "nodes", Text: fmt.Sprintf("%s out of service (%s)", units.Count(count, "node"), sick)}}
	}
	return nil
}

func (r *Report) loadFindings() (findings []Finding) {
	for _, load := range r.Partitions {
		where := "the cluster"
		if len(r.Partitions) > 1 {
			where = PartitionName(load.Partition)
		}
		add := func(meter Meter, what string) {
			if severity, raised := map[Level]Severity{High: Warning, Saturated: Critical}[meter.Level]; raised {
				findings = append(findings, Finding{Severity: severity, Kind: "saturation", Text: fmt.Sprintf("%d%% of the %s of %s is taken", int(meter.Percent()), what, where)})
			}
		}
		add(load.Memory, "memory")
		add(load.VCores, "vcores")
	}
	return findings
}

// stuckFindings groups the stuck applications by what holds them, the largest group first.
func (r *Report) stuckFindings(now time.Time) []Finding {
	type key struct {
		cause           scheduling.Cause
		queue           *yarnclient.Queue
		user, partition string
	}
	groups := map[key]int{}
	var findings []Finding
	for _, app := range r.Snapshot.Apps {
		verdict := r.Verdicts[app.ID]
		if !verdict.Stuck {
			continue
		}
		wait := verdict.Wait.Value
		limit := wait.Limits[0]
		id := key{cause: limit.Cause, queue: limit.Queue, partition: wait.Partition}
		if limit.Cause == scheduling.UserLimit || limit.Cause == scheduling.UserAMLimit || limit.Cause == scheduling.AppLimit && limit.Queue == nil {
			id.user = app.User
		}
		if _, seen := groups[id]; !seen {
			groups[id] = len(findings)
			findings = append(findings, Finding{Severity: Critical, Kind: string(limit.Cause)})
		}
		findings[groups[id]].Apps = append(findings[groups[id]].Apps, app.ID)
	}
	for i := range findings {
		count, oldest := len(findings[i].Apps), r.Snapshot.App(findings[i].Apps[0])
		wait := r.Verdicts[oldest.ID].Wait.Value
		findings[i].Text = fmt.Sprintf("%s %s %s", units.Count(count, "app"), units.Agree(count, "waits", "wait"), obstacle(wait.Limits[0], oldest, wait.Partition))
		if oldest.State.Waiting() && oldest.Attempt <= 1 {
			findings[i].lead, findings[i].since = findings[i].Text+units.Agree(count, ", for ", "; the longest for "), r.Verdicts[oldest.ID].Since
			findings[i] = findings[i].At(now)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return len(b.Apps) - len(a.Apps) })
	return findings
}

func (r *Report) gaps() (findings []Finding) {
	add := func(part yarnclient.Part, what string) {
		if err := r.Snapshot.Missing[part]; err != nil {
			findings = append(findings, Finding{Severity: Warning, Kind: "incomplete", Text: fmt.Sprintf("%s could not be read, so some causes are unknown: %v", what, err)})
		}
	}
	add(yarnclient.PartQueues, "The queues")
	add(yarnclient.PartNodes, "The nodes")
	return findings
}
