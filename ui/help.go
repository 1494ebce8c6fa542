package ui

import (
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
)

func (m *model) showFindings() {
	m.showText("Findings", func(page *draw.Page) {
		if m.overview.Report == nil || len(m.overview.Report.Findings) == 0 {
			page.Add(draw.Faint.Of("There are none."))
			return
		}
		for _, finding := range m.overview.Report.Findings {
			page.Wrap(draw.Plain.Of(""), ops.FindingSpan(finding.At(m.now())))
		}
	})
}

func (m *model) showHelp() {
	own := m.top().bindings()
	m.showText("Help", func(page *draw.Page) {
		section := func(title string, bindings []binding) {
			page.Heading(title)
			for _, b := range bindings {
				page.Item(draw.Bold.Of("  "+b.Help().Key+draw.Spaces(15-len(b.Help().Key))), b.Help().Desc)
			}
		}
		section("This screen", own)
		section("Everywhere", m.globalBindings())
		page.Heading("Signs")
		page.Item(draw.Bad.Of("  !              "), "stuck: it has waited for "+units.Duration(m.cluster.Thresholds.StuckAfter)+" or more")
		page.Item(draw.Warn.Of("  ▲              "), "a likely runaway")
		page.Item(draw.Key.Of("  *              "), "marked")
		page.Item(draw.Plain.Of("  ~              "), "an estimate from YARN's totals")
		page.Item(draw.Plain.Of("  ≤              "), "the most that its queue grants when free; not advice to grow")
	})
}
