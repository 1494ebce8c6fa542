package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
)

// mostSolved is how many applications get remedies when none is named. Each takes a search.
const mostSolved = 20

func (p *program) whyCommand() *cobra.Command {
	command := p.connected("why [APP…]", "Say why applications wait, and the ways out", func(ctx context.Context, cluster *ops.Cluster, names []string) error {
		s, err := cluster.Fresh(ctx, nil)
		if err != nil {
			return err
		}
		named, err := cluster.FindAppsIn(ctx, s, names)
		if err != nil {
			return err
		}
		asked := s.Apps
		if namedIDs := advisor.IDs(named); len(named) > 0 {
			asked = slices.DeleteFunc(slices.Clone(asked), func(app *yarnclient.App) bool { return !slices.Contains(namedIDs, app.ID) })
		}
		waiting := (&advisor.Inquiry{Snapshot: s, Now: cluster.Now()}).Waiting(asked)
		for _, app := range named {
			if !slices.Contains(advisor.IDs(waiting), app.ID) {
				p.err.Say("%s is %s and waits for nothing.", app.ID, app.Outcome())
			}
		}
		solved := waiting
		if len(named) == 0 && len(waiting) > mostSolved {
			solved = waiting[:mostSolved]
			p.err.Say("%d applications wait. The %d oldest get remedies; name any other to see its own.", len(waiting), mostSolved)
		} else if len(named)+len(waiting) == 0 {
			p.err.Say("No application waits.")
		}
		if len(solved) > 0 {
			cluster.LookForIdleNotebooks(ctx, s)
		}
		inquiry := cluster.Inquire(ctx, s, solved)
		answers := make([]advisor.Explanation, len(waiting))
		for i, app := range waiting {
			if i < len(solved) {
				answers[i], _ = inquiry.Solve(app)
			} else {
				answers[i], _ = inquiry.Explain(app)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		if p.flags.json {
			return p.out.JSON(answers)
		}
		return p.out.Lines(whyPage(answers, len(solved), p.out.Width).Lines...)
	})
	command.Args = cobra.ArbitraryArgs
	return command
}

func whyPage(answers []advisor.Explanation, solved, width int) *draw.Page {
	page := draw.NewPage(width)
	for i, answer := range answers {
		if i > 0 && i <= solved {
			page.Add()
			page.Add()
		}
		if i >= solved {
			page.Add(draw.Plain.Of(fmt.Sprintf("%s  %s  %s", answer.App, answer.Cause, answer.Summary)))
			continue
		}
		page.Add(draw.Bold.Of(answer.App+"  "+answer.Name), draw.Plain.Of("  "+string(answer.State)))
		ops.WriteExplanation(page, answer, func(advisor.Remedy) draw.Span { return draw.Plain.Of("• ") }, true)
	}
	return page
}
