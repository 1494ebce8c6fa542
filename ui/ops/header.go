package ops

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/yarnclient"
)

// Identity says which cluster this is and who we are on it, the most important first. The snapshot may be nil.
func (c *Cluster) Identity(s *yarnclient.Snapshot) draw.Line {
	line := draw.Line{draw.Bold.Of(c.Name)}
	add := func(span draw.Span) { line = append(line, draw.Faint.Of(" · "), span) }
	if c.Replay == nil {
		if c.Runner.ReadOnly {
			add(draw.Warn.Of("READ-ONLY"))
		}
		add(draw.Plain.Of("as " + c.Runner.ActingAs()))
	}
	if s == nil {
		return line
	}
	if s.Endpoint.Name != c.Name && c.Replay == nil {
		add(draw.Plain.Of(s.Endpoint.Name))
	}
	if s.Scheduler != nil {
		add(draw.Plain.Of(string(s.Scheduler.Kind)))
	}
	if s.Info.Version != "" {
		add(draw.Plain.Of("Hadoop " + s.Info.Version))
	}
	return line
}

// Gauge is one meter of the header.
type Gauge struct {
	Label string
	advisor.Meter
	figures string
	// Remark stands in for the bar where there is nothing to measure.
	Remark string
}

// Gauges lists memory and vcores, for each partition when there are several.
func Gauges(r *advisor.Report) []Gauge {
	loads, s := r.Partitions, r.Snapshot
	if len(loads) == 0 {
		loads = []advisor.Load{r.Whole}
	}
	var gauges []Gauge
	for _, load := range loads {
		suffix := ""
		if len(loads) > 1 || load.Partition != "" {
			suffix = " " + cmp.Or(load.Partition, "default")
		}
		gauges = append(gauges, Gauge{Label: "Memory" + suffix, Meter: load.Memory, figures: units.MemoryOf(load.Memory.Used, "/", load.Memory.Total)})
		if s.EnforcesVCores() {
			gauges = append(gauges, Gauge{Label: "vCores" + suffix, Meter: load.VCores, figures: fmt.Sprintf("%d/%d", load.VCores.Used, load.VCores.Total)})
		}
	}
	if !s.EnforcesVCores() && len(gauges) == 1 {
		remark := "not known to be enforced"
		if s.Scheduler != nil && s.Scheduler.EnforcesVCores.Known {
			remark = "not enforced by this scheduler"
		}
		gauges = append(gauges, Gauge{Label: "vCores", Remark: remark})
	}
	labels, figures := 0, 0
	for i := range gauges {
		gauges[i].Label = draw.Cut(gauges[i].Label, 16)
		labels, figures = max(labels, draw.Width(gauges[i].Label)), max(figures, len(gauges[i].figures))
	}
	for i := range gauges {
		gauges[i].Label += draw.Spaces(labels - draw.Width(gauges[i].Label))
		gauges[i].figures += draw.Spaces(figures - len(gauges[i].figures))
	}
	return gauges
}

// Line draws the gauge with a bar of this width.
func (g Gauge) Line(bar int) draw.Line {
	label, style := draw.Bold.Of(g.Label+" "), LevelStyle(g.Level)
	switch {
	case g.Remark != "":
		return draw.Line{label, draw.Faint.Of(g.Remark)}
	case g.Level == advisor.Unavailable:
		return draw.Line{label, style.Of("NONE: no usable nodes")}
	}
	level := fmt.Sprintf("%3d%%", int(g.Percent()))
	if g.Level != advisor.OK {
		level += " " + strings.ToUpper(string(g.Level))
	}
	return append(append(draw.Line{label}, draw.Meter(g.Percent()/100, bar, style)...), draw.Plain.Of(" "+g.figures+" "), style.Of(level))
}

func counted(line draw.Line, count int64, style draw.Style, word string) draw.Line {
	if count == 0 {
		return line
	}
	return append(line, style.Of(fmt.Sprintf("  %d %s", count, word)))
}

// NodesLine counts the nodes.
func NodesLine(r *advisor.Report) draw.Line {
	m := r.Snapshot.Metrics
	line := draw.Line{draw.Bold.Of("Nodes "), draw.Plain.Of(fmt.Sprintf("%d up", m.ActiveNodes))}
	return counted(counted(line, m.UnhealthyNodes, draw.Bad, "UNHEALTHY"), m.LostNodes, draw.Bad, "LOST")
}

// AppsLine counts the live applications.
func AppsLine(r *advisor.Report) draw.Line {
	return counted(draw.Line{draw.Bold.Of("Apps  "), draw.Plain.Of(fmt.Sprintf("%d running", r.Running))}, int64(r.Waiting), draw.Warn, "waiting")
}

// StateSpan is an application's state, as people mean it.
func StateSpan(app *yarnclient.App) draw.Span {
	switch outcome := app.Outcome(); outcome {
	case yarnclient.Running:
		return draw.Good.Of(string(outcome))
	case yarnclient.Failed:
		return draw.Bad.Of(string(outcome))
	case yarnclient.Finished, yarnclient.Killed:
		return draw.Faint.Of(string(outcome))
	default:
		return draw.Warn.Of(string(outcome))
	}
}

// NodeStateSpan is a node's state.
func NodeStateSpan(node advisor.NodeUse) draw.Span {
	if node.Sick {
		return draw.Bad.Of(node.State)
	} else if node.FreeMB.Known {
		return draw.Good.Of(node.State)
	}
	return draw.Faint.Of(node.State)
}
