package ops

import (
	"fmt"
	"strings"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/plain"
)

// WriteExplanation lays out why an application waits. Marker gives what stands before each remedy,
// and withCommands adds the command line that carries each out.
func WriteExplanation(page *draw.Page, e advisor.Explanation, marker func(advisor.Remedy) draw.Span, withCommands bool) {
	page.Heading(fmt.Sprintf("Why it waits: %s", e.Cause), draw.Faint.Of("  "+e.Confidence+" confidence"))
	page.Item(draw.Plain.Of("  "), e.Summary)
	if len(e.Remedies) > 0 {
		hint := "  least harmful first"
		if !withCommands {
			hint += "; press the letter"
		}
		page.Heading("Ways out", draw.Faint.Of(hint))
	}
	for _, remedy := range e.Remedies {
		lead := marker(remedy)
		page.Item(lead, remedy.Summary)
		cost := remedy.Cost + "."
		if remedy.Apply != "" {
			cost += " To apply: " + remedy.Apply
		}
		page.Aside(draw.Width(lead.Text), cost)
		ids := strings.Join(remedy.Apps, " ")
		if command := map[advisor.Action]string{
			advisor.Kill: "kill " + ids, advisor.StopSessions: "sessions stop " + ids, advisor.StopThrift: "thrift stop",
			advisor.Move: "move " + e.App + " --to " + plain.ShellWord(remedy.Queue),
		}[remedy.Action]; withCommands && command != "" {
			page.Add(draw.Accent.Of("  yarntop " + command))
		}
	}
	if len(e.Holders) > 0 {
		page.Heading("Held by")
	}
	for _, holder := range e.Holders {
		page.Add(draw.Plain.Of(fmt.Sprintf("  %9s  %s  ", units.Memory(holder.MemoryMB), holder.App)), draw.Bold.Of(holder.Name), draw.Plain.Of(" ("+holder.User+")"))
	}
	if len(e.Evidence) > 0 {
		page.Heading("Evidence")
	}
	for _, evidence := range e.Evidence {
		page.Item(draw.Plain.Of("• "), evidence)
	}
}

// StepLine names a plan's target: its id, and an application's name, owner, state and memory.
func StepLine(step action.Step, width int) draw.Line {
	line := draw.Line{draw.Plain.Of(step.Target + "  ")}
	if step.App == nil {
		return append(line, draw.Faint.Of(step.Description))
	}
	// The name gives way first, since the owner must be seen.
	rest := "  " + step.App.User + "  " + string(step.App.State)
	if held := step.App.Usage.Value.Held.MB; held > 0 {
		rest += "  " + units.Memory(held)
	}
	if step.Target != step.App.ID {
		rest += "  " + step.Description
	}
	room := max(12, width-draw.Width(step.Target+rest)-2)
	return append(line, draw.Bold.Of(draw.Cut(step.App.Name, room)), draw.Plain.Of(rest))
}

// OutcomeSpan words an outcome, with a glyph that does not depend on colour.
func OutcomeSpan(outcome action.Outcome) draw.Span {
	switch outcome.Status {
	case action.Done, action.Unchanged:
		return draw.Good.Of("✓ " + outcome.Message)
	case action.InProgress:
		return draw.Faint.Of("… " + outcome.Message)
	case action.Skipped, action.NotAttempted:
		return draw.Warn.Of("– " + outcome.Message)
	case action.Unconfirmed:
		return draw.Bad.Of("? " + outcome.Message)
	}
	return draw.Bad.Of("✗ " + outcome.Message)
}

// Tally counts outcomes, as in "3 done, 1 failed".
func Tally(outcomes []action.Outcome) string {
	var parts []string
	for _, status := range []action.Status{action.Done, action.Unchanged, action.Skipped, action.Failed, action.Unconfirmed, action.NotAttempted} {
		count := 0
		for _, outcome := range outcomes {
			if outcome.Status == status {
				count++
			}
		}
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, status))
		}
	}
	return units.List(parts, len(parts))
}

// LevelStyle is the colour of a meter.
func LevelStyle(level advisor.Level) draw.Style {
	return map[advisor.Level]draw.Style{advisor.OK: draw.Good, advisor.High: draw.Warn, advisor.Saturated: draw.Bad, advisor.Unavailable: draw.Bad}[level]
}

// FindingSpan is a finding with its mark.
func FindingSpan(finding advisor.Finding) draw.Span {
	if finding.Severity == advisor.Critical {
		return draw.Bad.Of("! " + finding.Text)
	}
	return draw.Warn.Of("▲ " + finding.Text)
}
