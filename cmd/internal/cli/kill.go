package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/ambari"
)

// onApps makes a command that changes the applications named by ids or by a filter.
func (p *program) onApps(use, short string, run func(context.Context, *change, []*yarnclient.App, action.Guard) error) *cobra.Command {
	var filter filterFlags
	command := p.changing(use, short, func(ctx context.Context, c *change, names []string) error {
		if len(names) > 0 {
			apps, err := c.cluster.FindApps(ctx, names, c.yes)
			if err != nil {
				return err
			}
			// Someone who confirmed a waiting application did not agree to end a running one.
			var guard action.Guard
			if !c.yes {
				guard = action.SpareIfStarted
			}
			return run(ctx, c, apps, guard)
		}
		chosen, err := filter.apply(ctx, c.cluster)
		if chosen.apps = slices.DeleteFunc(chosen.apps, func(app *yarnclient.App) bool { return app.State.Ended() }); err != nil {
			return err
		} else if len(chosen.apps) == 0 {
			p.err.Say("No live applications match, so nothing was changed.")
			return nil
		}
		return run(ctx, c, chosen.apps, func(planned, now *yarnclient.App) string {
			if chosen.matches(now) {
				return ""
			} else if started := action.SpareIfStarted(planned, now); started != "" {
				return started
			}
			return "it no longer matches the filter"
		})
	})
	command.Args = func(command *cobra.Command, names []string) error {
		switch err := refuseEmptyFlags(command); {
		case err != nil:
			return err
		case len(names) == 0 && !filter.given():
			return fmt.Errorf("%s needs application ids or a filter, such as --user etl --state ACCEPTED", command.Name())
		case len(names) > 0 && filter.given():
			return fmt.Errorf("%s takes application ids or a filter, not both", command.Name())
		}
		return nil
	}
	filter.register(command.Flags())
	return command
}

func (p *program) killCommand() *cobra.Command {
	return p.onApps("kill APP… | FILTER", "Kill applications, and read each result back", func(ctx context.Context, c *change, apps []*yarnclient.App, guard action.Guard) error {
		plan := c.cluster.Actions.Kill(apps, guard)
		plan.Notes = []string{advisor.Frees(apps)}
		if !c.yes || c.dryRun {
			plan.Notes = c.cluster.KillNotes(ctx, nil, apps)
		}
		if slices.ContainsFunc(apps, (*yarnclient.App).IsThriftServer) {
			plan.Notes = append(plan.Notes, ops.ThriftMayComeBack+" `yarntop thrift stop` stops it for good.")
			if stopped, err := c.offerThriftStop(ctx, apps); stopped || err != nil {
				return err
			}
		}
		outcomes, err := c.carryOut(ctx, plan)
		refused := ops.RefusedOverHTTP(plan, outcomes)
		if len(refused) == 0 || c.cluster.StockKill == nil || c.yes {
			return err
		}
		others := slices.DeleteFunc(slices.Clone(c.results), func(r result) bool { return slices.Contains(advisor.IDs(refused), r.Target) })
		before := len(c.results)
		if _, err = c.carryOut(ctx, c.cluster.StockKillPlan(plan, refused)); err == nil {
			c.results = append(others, c.results[before:]...)
		}
		return err
	})
}

// offerThriftStop lets the user stop a lone Thrift Server through Ambari instead, and reports whether they chose to.
func (c *change) offerThriftStop(ctx context.Context, apps []*yarnclient.App) (bool, error) {
	if c.yes || c.dryRun || len(apps) > 1 || c.cluster.Services.Ambari == nil {
		return false, nil
	}
	c.mayAskPassword = true
	owners, err := c.cluster.ThriftOwner(ctx, apps[0])
	if err != nil || len(owners) == 0 {
		return false, ctx.Err() // The kill itself needs no Ambari.
	}
	c.err.Say("%s", ops.ThriftMayComeBack)
	for i, owner := range owners {
		c.err.Say("  %d  stop %s on %s through Ambari", i+1, owner.Name, owner.Host)
	}
	c.err.Say("  k  kill its application anyway")
	answer, err := c.readLine(ctx, "Which? ")
	choice, _ := strconv.Atoi(answer)
	switch {
	case answer == "k":
		return false, nil
	case err != nil || choice < 1 || choice > len(owners):
		return false, errCancelled
	}
	owner := owners[choice-1]
	return true, c.do(ctx)(c.cluster.OrderPlan(ctx, ops.Order{Command: ambari.Stop, Service: owner.Service, Hosts: []string{owner.Host}}))
}

func (p *program) moveCommand() *cobra.Command {
	var to string
	command := p.onApps("move APP… | FILTER --to QUEUE", "Move applications to another queue", func(ctx context.Context, c *change, apps []*yarnclient.App, guard action.Guard) error {
		snapshot, err := c.cluster.Fresh(ctx, nil)
		if err != nil {
			return err
		}
		plan, err := c.cluster.MovePlan(snapshot, apps, to, guard)
		if err != nil {
			return err
		}
		outcomes, err := c.carryOut(ctx, plan)
		if !c.yes && len(outcomes) == 1 && outcomes[0].Status == action.Done && apps[0].State.Waiting() {
			_, text := c.cluster.Actions.AwaitStart(ctx, apps[0])
			c.err.Say("%s %s.", apps[0].Name, text)
		}
		return err
	})
	command.Flags().StringVar(&to, "to", "", "the leaf `QUEUE` to move them to")
	command.PreRunE = func(*cobra.Command, []string) error {
		if to == "" {
			return errors.New("move needs --to QUEUE; `yarntop queues` lists them")
		}
		return nil
	}
	return command
}
