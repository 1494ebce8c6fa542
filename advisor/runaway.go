package advisor

import (
	"fmt"
	"time"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient"
)

const (
	// An application holds an outsized share from outsizedPercent of the cluster, or of a queue's ceiling.
	outsizedPercent = 50
	// It grows fast when it has doubled within GrowthWindow, and by growthPercent of the cluster.
	growthPercent = 20
	// GrowthWindow is how far back a Footprint should lie at most.
	GrowthWindow = 4 * time.Minute
	// rampUp is how long a new application may take to gather its containers without that counting as growth.
	rampUp = 2 * time.Minute
)

// Footprint is what each settled application held at one time.
type Footprint struct {
	At     time.Time
	heldMB map[string]int64
}

// NewFootprint notes what the applications of a snapshot hold.
func NewFootprint(s *yarnclient.Snapshot) *Footprint {
	footprint := &Footprint{At: s.ListAt, heldMB: map[string]int64{}}
	for _, app := range s.Apps {
		if held := app.Usage.Value.Held.MB; held > 0 && app.Age(s.ListAt).Value >= rampUp {
			footprint.heldMB[app.ID] = held
		}
	}
	return footprint
}

// findRunaways marks the applications that hold an outsized share while others wait for it, or that grow fast.
func (r *Report) findRunaways(earlier *Footprint) (findings []Finding) {
	s, total := r.Snapshot, r.Whole.Memory.Total
	// wanted counts, by queue, the applications that wait for room in it; nil stands for the cluster.
	wanted := map[*yarnclient.Queue]int{}
	short := func(verdict Verdict) (*yarnclient.Queue, bool) {
		if !verdict.Wait.Known {
			return nil, false
		}
		limit := verdict.Wait.Value.Limits[0]
		return limit.Queue, limit.Cause == scheduling.QueueMax || limit.Cause == scheduling.ClusterFull ||
			limit.Cause == scheduling.Fragmentation || limit.Cause == scheduling.UserLimit
	}
	for _, verdict := range r.Verdicts {
		if queue, isShort := short(verdict); isShort {
			wanted[queue]++
		}
	}
	for _, app := range s.Apps {
		held := app.Usage.Value.Held.MB
		if held == 0 || total == 0 {
			continue
		}
		verdict := r.Verdicts[app.ID]
		others := func(queue *yarnclient.Queue) int {
			if own, isShort := short(verdict); isShort && own == queue {
				return wanted[queue] - 1
			}
			return wanted[queue]
		}
		if s.Scheduler != nil && len(wanted) > 0 {
			for queue := s.Scheduler.Queue(app.Queue); queue != nil; queue = queue.Parent {
				if ceiling := queue.Shares[scheduling.PartitionOf(s, app)].Ceiling.MB; ceiling > 0 && 100*held >= outsizedPercent*ceiling && others(queue) > 0 {
					verdict.Runaway = fmt.Sprintf("holds %d%% of what %s may use while others wait", 100*held/ceiling, queue.Path)
				}
			}
		}
		if 100*held >= outsizedPercent*total && (others(nil) > 0 || r.Stuck > 0 && !verdict.Stuck && r.Whole.Memory.Level != OK) {
			verdict.Runaway = fmt.Sprintf("holds %d%% of the cluster's memory while others wait", 100*held/total)
		}
		if earlier != nil {
			if before, known := earlier.heldMB[app.ID]; known && held >= 2*before && 100*(held-before) >= growthPercent*total {
				verdict.Runaway = fmt.Sprintf("grew from %s to %s in %s", units.Memory(before), units.Memory(held), units.Duration(s.ListAt.Sub(earlier.At)))
			}
		}
		if verdict.Runaway != "" {
			r.Verdicts[app.ID] = verdict
			findings = append(findings, Finding{Severity: Warning, Kind: "runaway", Text: fmt.Sprintf("%s (%s) %s", app.Name, app.User, verdict.Runaway), Apps: []string{app.ID}})
		}
	}
	return findings
}
