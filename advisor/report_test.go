package advisor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
)

func findings(r *Report) string {
	var texts []string
	for _, finding := range r.Findings {
		texts = append(texts, string(finding.Severity)+": "+finding.Text)
	}
	return strings.Join(texts, "\n")
}

func TestFindingsOnRecordedClusters(t *testing.T) {
	for name, want := range map[string][]string{
		"am-limit":           {"critical: 1 app waits on the AM limit of root.default (6 of 8 GiB), for 2m"},
		"no-nodes":           {"critical: No usable nodes (2 unhealthy, 0 lost)"},
		"fifo-full":          {"100% of the memory of the cluster is taken", "first (ml) holds 100% of the cluster's memory while others wait"},
		"queue-max":          {"first (ml) holds 100% of what root.etl may use while others wait"},
		"fair-vcore-ceiling": {"the ceiling of root.etl (4 of 4 vcores)"},
		"fragmentation":      {"because no single node has room"},
	} {
		inquiry := inquire(t, recorded(t, name))
		got := findings(DefaultThresholds.Analyze(inquiry.Snapshot, nil, nil, inquiry.Now.Add(2*time.Minute)))
		for _, text := range want {
			if !strings.Contains(got, text) {
				t.Errorf("%s lacks %q:\n%s", name, text, got)
			}
		}
	}
}

func TestNothingIsStuckOrARunawayBeforeItsTime(t *testing.T) {
	inquiry := inquire(t, recorded(t, "am-limit"))
	report := DefaultThresholds.Analyze(inquiry.Snapshot, nil, nil, inquiry.Now)
	if report.Stuck != 0 || report.Waiting != 1 || len(report.Findings) != 0 {
		t.Errorf("%d are stuck:\n%s", report.Stuck, findings(report))
	}
}

func TestAnOldApplicationThatHasJustBegunToWaitIsNotStuck(t *testing.T) {
	inquiry := inquire(t, recorded(t, "placement"))
	content, now := *inquiry.Snapshot, inquiry.Now.Add(time.Hour)
	askingNothing := *content.Apps[1]
	askingNothing.Asks = nil
	content.Apps = []*yarnclient.App{content.Apps[0], &askingNothing}
	report := DefaultThresholds.Analyze(&content, nil, nil, now)
	for minutes, want := range []int{0, 1} {
		if report = DefaultThresholds.Analyze(inquiry.Snapshot, report, nil, now.Add(time.Duration(minutes)*time.Minute)); report.Stuck != want {
			t.Errorf("%d are stuck after %d minutes", report.Stuck, minutes)
		}
	}
}

func TestLevels(t *testing.T) {
	s := *inquire(t, recorded(t, "am-limit")).Snapshot
	for used, want := range map[int64]Level{84: OK, 86: High, 96: Saturated} {
		s.Metrics.Allocated, s.Metrics.Reserved = yarnclient.Resource{MB: s.Metrics.Total.MB * (used - 10) / 100, VCores: 500}, s.Metrics.Total.Scaled(0.1)
		if whole, _ := DefaultThresholds.Loads(&s); whole.Memory.Level != want || whole.VCores.Level != OK {
			t.Errorf("at %d%%: %+v", used, whole)
		}
	}
	s.Nodes = slices.Clone(s.Nodes)
	s.Nodes[0].Partition, s.Nodes[0].Used = "gpu", s.Nodes[0].Total
	if _, partitions := DefaultThresholds.Loads(&s); len(partitions) != 2 || partitions[0].Memory.Level != OK || partitions[1].Memory.Level != Saturated {
		t.Errorf("by partition: %+v", partitions)
	}
	if whole, _ := DefaultThresholds.Loads(inquire(t, recorded(t, "no-nodes")).Snapshot); whole.Memory.Level != Unavailable {
		t.Errorf("without nodes: %+v", whole)
	}
}

func TestFastGrowthIsARunaway(t *testing.T) {
	inquiry := inquire(t, recorded(t, "am-limit"))
	training := inquiry.Snapshot.Apps[0]
	for before, want := range map[int64]string{20 << 10: "grew from 20 GiB to 254 GiB in 3m", 200 << 10: ""} {
		earlier := &Footprint{At: inquiry.Now.Add(-3 * time.Minute), heldMB: map[string]int64{training.ID: before}}
		if got := DefaultThresholds.Analyze(inquiry.Snapshot, nil, earlier, inquiry.Now).Verdicts[training.ID].Runaway; got != want {
			t.Errorf("from %d: got %q", before, got)
		}
	}
}

func TestCheckMove(t *testing.T) {
	s := inquire(t, recorded(t, "fair-parent-apps")).Snapshot
	for queue, want := range map[string]string{"root.data": "is a parent queue", "root.data.b": "<nil>"} {
		if got := fmt.Sprint(CheckMove(s, s.Apps[0], s.Scheduler.Queue(queue))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", queue, got)
		}
	}
}
