package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
)

type loadJSON struct {
	Memory struct {
		UsedMB  int64         `json:"usedMB"`
		TotalMB int64         `json:"totalMB"`
		Level   advisor.Level `json:"level"`
	} `json:"memory"`
	VCores struct {
		Used     number                 `json:"used"`
		Total    number                 `json:"total"`
		Enforced yarnclient.Maybe[bool] `json:"enforced"`
		Level    advisor.Level          `json:"level"`
	} `json:"vcores"`
}

type partitionJSON struct {
	Name string `json:"name"`
	loadJSON
}

type statusJSON struct {
	Cluster         string                                     `json:"cluster"`
	ResourceManager string                                     `json:"resourceManager"`
	HadoopVersion   yarnclient.Maybe[string]                   `json:"hadoopVersion"`
	Scheduler       yarnclient.Maybe[yarnclient.SchedulerKind] `json:"scheduler"`
	ActingAs        string                                     `json:"as"`
	loadJSON
	Partitions []partitionJSON `json:"partitions"`
	Nodes      struct {
		Active    int64 `json:"active"`
		Unhealthy int64 `json:"unhealthy"`
		Lost      int64 `json:"lost"`
	} `json:"nodes"`
	Apps struct {
		Running  int `json:"running"`
		Accepted int `json:"accepted"`
		Stuck    int `json:"stuck"`
	} `json:"apps"`
	Findings []advisor.Finding `json:"findings"`
}

func statusRecord(cluster *ops.Cluster, report *advisor.Report) statusJSON {
	s := report.Snapshot
	record := statusJSON{
		Cluster: cluster.Name, ResourceManager: s.Endpoint.Root, HadoopVersion: yarnclient.KnownIf(s.Info.Version != "", s.Info.Version),
		ActingAs: cluster.Runner.ActingAs(), Findings: report.Findings,
	}
	load := func(load advisor.Load) (j loadJSON) {
		j.Memory.UsedMB, j.Memory.TotalMB, j.Memory.Level = load.Memory.Used, load.Memory.Total, load.Memory.Level
		j.VCores.Used, j.VCores.Total = yarnclient.KnownIf(s.Metrics.HasVCores, load.VCores.Used), yarnclient.KnownIf(s.Metrics.HasVCores, load.VCores.Total)
		if j.VCores.Level = load.VCores.Level; s.Scheduler != nil {
			j.VCores.Enforced, record.Scheduler = s.Scheduler.EnforcesVCores, yarnclient.Known(s.Scheduler.Kind)
		}
		return j
	}
	record.loadJSON = load(report.Whole)
	for _, partition := range report.Partitions {
		record.Partitions = append(record.Partitions, partitionJSON{partition.Partition, load(partition)})
	}
	record.Nodes.Active, record.Nodes.Unhealthy, record.Nodes.Lost = s.Metrics.ActiveNodes, s.Metrics.UnhealthyNodes, s.Metrics.LostNodes
	record.Apps.Running, record.Apps.Accepted, record.Apps.Stuck = report.Running, report.Waiting, report.Stuck
	return record
}

func analyze(ctx context.Context, cluster *ops.Cluster) (*advisor.Report, error) {
	snapshot, err := cluster.Fresh(ctx, nil)
	if err != nil {
		return nil, err
	}
	return cluster.Thresholds.Analyze(snapshot, nil, nil, cluster.Now()), nil
}

func (p *program) statusCommand() *cobra.Command {
	return p.connected("status", "Print the cluster's load and what needs attention", func(ctx context.Context, cluster *ops.Cluster, _ []string) error {
		report, err := analyze(ctx, cluster)
		if err != nil {
			return err
		}
		if p.flags.json {
			return p.out.JSON(statusRecord(cluster, report))
		}
		page := draw.NewPage(p.out.Width)
		page.Add(cluster.Identity(report.Snapshot)...)
		for _, gauge := range ops.Gauges(report) {
			page.Add(gauge.Line(20)...)
		}
		page.Add(ops.NodesLine(report)...)
		page.Add(ops.AppsLine(report)...)
		for _, finding := range report.Findings {
			if page.Add(ops.FindingSpan(finding)); len(finding.Apps) == 1 {
				page.Add(draw.Faint.Of("  " + finding.Apps[0]))
			}
		}
		return p.out.Lines(page.Lines...)
	})
}

// The exit codes that Nagios expects.
const (
	nagiosOK exitCode = iota
	nagiosWarning
	nagiosCritical
	nagiosUnknown
)

var nagiosWords = []string{"OK", "WARNING", "CRITICAL", "UNKNOWN"}

// nagios prints the one line. A bar would start the performance data, so none gets into the text.
func (p *program) nagios(code exitCode, text, performance string, status *statusJSON) int {
	if p.flags.json {
		_ = p.out.JSON(struct {
			State   string      `json:"state"`
			Summary string      `json:"summary"`
			Status  *statusJSON `json:"status"`
		}{nagiosWords[code], text, status})
	} else {
		p.out.Say("YARN %s - %s%s", nagiosWords[code], strings.ReplaceAll(text, "|", "/"), performance)
	}
	return int(code)
}

func (p *program) unknown(err error) int { return p.nagios(nagiosUnknown, err.Error(), "", nil) }

func (p *program) checkCommand() *cobra.Command {
	return p.connected("check", "Print one line for Nagios; exit 0 ok, 1 warning, 2 critical, 3 unknown", func(ctx context.Context, cluster *ops.Cluster, _ []string) error {
		report, err := analyze(ctx, cluster)
		if err != nil {
			return err
		}
		const mostFindings = 5
		status, memory, limits := statusRecord(cluster, report), report.Whole.Memory, cluster.Thresholds
		code, texts := nagiosOK, []string{fmt.Sprintf("memory %d%%, %d running, %d waiting", int(memory.Percent()), report.Running, report.Waiting)}
		if len(report.Findings) > 0 {
			code, texts = nagiosWarning, nil
		}
		for _, finding := range report.Findings[:min(len(report.Findings), mostFindings)] {
			if texts = append(texts, finding.Text); finding.Severity == advisor.Critical {
				code = nagiosCritical
			}
		}
		performance := fmt.Sprintf(" | memory=%.1f%%;%g;%g;0;100", memory.Percent(), limits.HighPercent, limits.SaturatedPercent)
		if report.Snapshot.EnforcesVCores() {
			performance += fmt.Sprintf(" vcores=%.1f%%;%g;%g;0;100", report.Whole.VCores.Percent(), limits.HighPercent, limits.SaturatedPercent)
		}
		performance += fmt.Sprintf(" running=%d accepted=%d stuck=%d nodes=%d unhealthy=%d lost=%d",
			report.Running, report.Waiting, report.Stuck, status.Nodes.Active, status.Nodes.Unhealthy, status.Nodes.Lost)
		return exitCode(p.nagios(code, strings.Join(texts, "; "), performance, &status))
	})
}
