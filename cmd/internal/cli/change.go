package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/cmd/internal/output"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// change is the run of a command that changes something. It may carry out several plans, and reports them as one.
type change struct {
	*program
	cluster     *ops.Cluster
	dryRun, yes bool
	results     []result
}

type result struct {
	Action  string                   `json:"action"`
	Target  string                   `json:"target"`
	Name    yarnclient.Maybe[string] `json:"name"`
	User    yarnclient.Maybe[string] `json:"user"`
	Status  action.Status            `json:"status"`
	Message string                   `json:"message"`
}

// planned is the status of every step of a dry run.
const planned action.Status = "planned"

// changing makes a command that takes --dry-run and --yes.
func (p *program) changing(use, short string, run func(ctx context.Context, c *change, arguments []string) error) *cobra.Command {
	c := &change{program: p}
	command := p.connected(use, short, func(ctx context.Context, cluster *ops.Cluster, arguments []string) error {
		c.cluster = cluster
		switch {
		case c.dryRun:
		case cluster.Runner.ReadOnly:
			return fmt.Errorf("%w; --dry-run shows what would be", transport.ErrReadOnly)
		case !c.yes && !p.interactive():
			return errors.New("there is no terminal to confirm on; see the plan with --dry-run, then give --yes")
		}
		return c.finish(run(ctx, c, arguments))
	})
	command.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the plan and change nothing")
	command.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	return command
}

func (c *change) finish(err error) error {
	if c.flags.demo && !c.dryRun && len(c.results) > 0 && c.err.Terminal {
		c.err.Say("The demo starts afresh with each command; on its screen, changes last.")
	}
	if c.flags.json && (err == nil || len(c.results) > 0) {
		err = cmp.Or(err, c.out.JSON(c.results))
	}
	if err == nil && slices.ContainsFunc(c.results, func(r result) bool { return r.Status != planned && !(action.Outcome{Status: r.Status}).Reached() }) {
		return exitCode(exitNotReached)
	}
	return err
}

func (c *change) show(plan action.Plan) {
	page := draw.NewPage(c.err.Width)
	page.Add(draw.Bold.Of(fmt.Sprintf("%s, on %s as %s:", plan.Title, c.cluster.Name, c.cluster.Runner.As(plan))))
	for _, step := range plan.Steps {
		page.Add(append(draw.Line{draw.Plain.Of("  ")}, ops.StepLine(step, c.err.Width-2)...)...)
	}
	for _, note := range plan.Notes {
		page.Item(draw.Plain.Of(""), note)
	}
	_ = c.err.Lines(page.Lines...)
}

func (c *change) readLine(ctx context.Context, prompt string) (string, error) {
	line, err := c.ask(ctx, prompt, func() (string, error) { return bufio.NewReader(c.In).ReadString('\n') })
	if err != nil {
		return "", errCancelled
	}
	return strings.ToLower(strings.TrimSpace(line)), nil
}

func (c *change) confirm(ctx context.Context, plan action.Plan) error {
	prompt, accepted := "Go ahead? [y/N] ", []string{"y", "yes"}
	if plan.Phrase != "" {
		prompt, accepted = fmt.Sprintf("Type %s to go ahead: ", plan.Phrase), []string{plan.Phrase}
	}
	if answer, err := c.readLine(ctx, prompt); err != nil || !slices.Contains(accepted, answer) {
		if answer != "" && plan.Phrase != "" {
			c.err.Say("Only %q goes ahead with this.", plan.Phrase)
		}
		return errCancelled
	}
	return nil
}

// carryOut shows a plan, has it confirmed, runs it and reports each target. A dry run has no outcomes.
func (c *change) carryOut(ctx context.Context, plan action.Plan) ([]action.Outcome, error) {
	c.show(plan)
	first := len(c.results)
	c.results = append(c.results, make([]result, len(plan.Steps))...)
	var progress string
	report := func(i int, outcome action.Outcome) {
		step := plan.Steps[i]
		if outcome.Status == action.InProgress {
			if line := step.Target + "  " + outcome.Message; line != progress {
				progress = line
				c.err.Say("%s", line)
			}
			return
		}
		r := result{Action: plan.Verb, Target: step.Target, Status: outcome.Status, Message: outcome.Message}
		if step.App != nil {
			r.Name, r.User = yarnclient.Known(step.App.Name), yarnclient.Known(step.App.User)
		}
		switch c.results[first+i] = r; {
		case c.flags.json:
		case !c.out.Terminal:
			_ = c.out.Table(nil, 1, func(int) []output.Cell {
				return []output.Cell{output.Text(r.Target), output.Text(string(r.Status)), output.Text(r.Message)}
			})
		case r.Status != planned:
			_ = c.out.Lines(draw.Line{draw.Plain.Of(r.Target + "  "), ops.OutcomeSpan(outcome)})
		}
	}
	if c.dryRun {
		for i := range plan.Steps {
			report(i, action.Outcome{Status: planned, Message: strings.Join(plan.Notes, " ")})
		}
		c.err.Say("Dry run: nothing was changed.")
		return nil, nil
	}
	if !c.yes {
		if err := c.confirm(ctx, plan); err != nil {
			c.results = c.results[:first]
			return nil, err
		}
	}
	outcomes, logErr := c.cluster.Runner.Run(ctx, plan, report)
	if logErr != nil {
		c.err.Say("yarntop: %v", logErr)
	}
	if len(outcomes) > 1 || !c.out.Terminal || c.flags.json {
		c.err.Say("%s.", ops.Tally(outcomes))
	}
	return outcomes, nil
}

// do is carryOut for a plan straight from its maker.
func (c *change) do(ctx context.Context) func(action.Plan, error) error {
	return func(plan action.Plan, err error) error {
		if err == nil {
			_, err = c.carryOut(ctx, plan)
		}
		return err
	}
}
