package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
)

const (
	sampleEvery = 6 * time.Second
	mostSamples = 100
)

// history is each gauge's recent past, by label.
type history map[string]*series

type series struct {
	fractions []float64
	at        time.Time
}

func (h history) sample(report *advisor.Report, now time.Time) {
	for _, gauge := range ops.Gauges(report) {
		label := strings.TrimSpace(gauge.Label)
		if h[label] == nil {
			h[label] = &series{}
		}
		if s := h[label]; gauge.Remark == "" && now.Sub(s.at).Abs() >= sampleEvery {
			s.fractions, s.at = append(s.fractions[max(0, len(s.fractions)-mostSamples+1):], gauge.Percent()/100), now
		}
	}
}

func (m *model) header() []draw.Line {
	title := append(draw.Line{draw.Key.Of(" yarntop  ")}, m.cluster.Identity(m.snapshot())...)
	freshness := append(append(draw.Line{draw.Plain.Of("  ")}, m.freshness()...), draw.Plain.Of(" "))
	// Whole items give way, the least important first.
	for len(title) > 4 && title.Width()+freshness.Width() > m.width {
		title = title[:len(title)-2]
	}
	lines := []draw.Line{draw.Apart(title, freshness, m.width)}
	if m.overview.Report == nil {
		return lines
	}
	return append(lines, draw.Indent(append(m.meters(), m.findings()...), 1)...)
}

// freshness is the data's true age. While all is well it changes seldom, so that a quiet screen sends nothing.
func (m *model) freshness() (line draw.Line) {
	s, now := m.snapshot(), m.cluster.Now()
	if m.recording != nil {
		line = draw.Line{draw.Bad.Of("● REC  ")}
	}
	switch {
	case m.cluster.Replay != nil:
		index, count := m.cluster.Replay.Position()
		return draw.Line{draw.Warn.Of(fmt.Sprintf("REPLAY %d/%d  %s", index+1, count, now.Format("2006-01-02 15:04:05Z07:00")))}
	case s == nil && m.overview.Err != nil:
		return append(line, draw.Bad.Of("UNREACHABLE"))
	case s == nil:
		return append(line, draw.Faint.Of("connecting"))
	case m.stale():
		return append(line, draw.Bad.Of("STALE: "+units.Duration(now.Sub(s.ListAt))+" old"))
	}
	const coarse = 10 * time.Second
	age := now.Sub(s.ListAt).Truncate(coarse) + coarse
	return append(line, draw.Good.Of("live"), draw.Faint.Of(fmt.Sprintf(" · list <%ds old", age/time.Second)))
}

func (m *model) meters() []draw.Line {
	report := m.overview.Report
	gauges := ops.Gauges(report)
	if most := max(2, m.height/6); len(gauges) > most {
		slices.SortStableFunc(gauges, func(a, b ops.Gauge) int { return cmp.Compare(b.Percent(), a.Percent()) })
		gauges = gauges[:most]
	}
	counts := []draw.Line{ops.NodesLine(report), ops.AppsLine(report)}
	room := min(m.width-3-max(counts[0].Width(), counts[1].Width()), 140)
	text := 0
	for _, gauge := range gauges {
		if gauge.Remark == "" {
			text = max(text, gauge.Line(0).Width())
		}
	}
	bar := max(4, min(40, (room-text)*3/5))
	lines := make([]draw.Line, max(len(gauges), len(counts)))
	for i := range lines {
		if i < len(gauges) {
			lines[i] = gauges[i].Line(bar)
			if past := m.history[strings.TrimSpace(gauges[i].Label)]; past != nil && gauges[i].Remark == "" {
				lines[i] = append(lines[i].Fit(text+bar+1), draw.Accent.Of(draw.Sparkline(past.fractions, room-text-bar-2)))
			}
		}
		if i < len(counts) {
			lines[i] = append(lines[i].Fit(room+1), counts[i]...)
		}
	}
	return lines
}

// findings are the lines under the meters. The meters already show what is saturated.
func (m *model) findings() (lines []draw.Line) {
	if err := m.overview.Err; err != nil {
		page := draw.NewPage(m.width - 2)
		page.Wrap(draw.Bad.Of("! "), draw.Bad.Of(err.Error()))
		return page.Lines[:min(len(page.Lines), 3)]
	} else if m.stale() {
		return []draw.Line{{draw.Bad.Of("! The ResourceManager is slow to answer.")}}
	}
	if !m.snapshot().Holds(yarnclient.PartAsks) {
		return nil
	}
	for _, finding := range m.overview.Report.Findings {
		if finding.Kind != "saturation" {
			lines = append(lines, draw.Line{ops.FindingSpan(finding.At(m.now()))})
		}
	}
	if most := max(1, m.height/10); len(lines) > most {
		more := draw.Line{draw.Faint.Of(fmt.Sprintf("  +%d: press ! ", len(lines)-most))}
		lines = append(lines[:most-1], append(lines[most-1].Fit(min(lines[most-1].Width(), m.width-1-more.Width())), more...))
	}
	return lines
}
