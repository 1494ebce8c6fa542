package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient/action"
)

// settingFlag checks a value as it is given, and files it under its flag's name.
type settingFlag struct {
	name   string
	values map[string]string
}

func (f settingFlag) Set(text string) (err error) {
	f.values[f.name], err = ops.ParseSetting(f.name, strings.TrimSpace(text))
	return err
}

func (f settingFlag) String() string { return f.values[f.name] }
func (settingFlag) Type() string     { return "value" }

var settingHelp = map[string]string{
	"executors": "the number of executors", "min-executors": "the fewest executors", "max-executors": "the most executors",
	"executor-cores": "the cores of each executor", "executor-memory": "the heap of each executor, such as 4g",
	"executor-overhead": "the overhead of each executor, such as 512m", "driver-memory": "the driver's heap, such as 8g",
}

func (p *program) defaultsCommand() *cobra.Command {
	var service string
	apps := countFlag{most: sizing.MaxApps}
	show := p.connected("show", "Show Spark's defaults beside the recommendation", func(ctx context.Context, cluster *ops.Cluster, _ []string) error {
		return p.showTuning(ctx, cluster, ops.Defaults, service, apps.value)
	})
	serviceFlag(show, &service)
	show.Flags().Var(&apps, "apps", "recommend for this many applications at once (default 1)")
	return p.withAmbari(group("defaults", "Show and change Spark's default sizes through Ambari", show,
		p.tuneCommand(ops.Defaults, "set", "Change Spark's default sizes", "executors", "executor-cores", "executor-memory", "executor-overhead"),
		p.undoCommand(ops.Defaults)))
}

func (p *program) showTuning(ctx context.Context, cluster *ops.Cluster, subject ops.Subject, service string, apps int64) error {
	tuning, err := cluster.Tuning(ctx, subject, service, apps)
	if err != nil {
		return err
	}
	if p.flags.json {
		return p.out.JSON(tuning)
	}
	page := draw.NewPage(p.out.Width)
	tuning.Write(page)
	return p.out.Lines(page.Lines...)
}

func (p *program) tuneCommand(subject ops.Subject, use, short string, settings ...string) *cobra.Command {
	var service string
	var restart bool
	apps, given := countFlag{most: sizing.MaxApps}, map[string]string{}
	command := p.changing(use, short, func(ctx context.Context, c *change, _ []string) error {
		tuning, err := c.cluster.Tuning(ctx, subject, service, apps.value)
		if err != nil {
			return err
		}
		values := map[string]string{}
		if apps.value > 0 {
			if !tuning.Fit.Fits() {
				return fmt.Errorf("--apps %d: nothing fits: %s", apps.value, tuning.Fit.Obstacle)
			}
			values = tuning.Suggestions()
			delete(values, "driver-memory") // The driver is not in YARN, so sharing says nothing of it.
		}
		maps.Copy(values, given)
		plan, err := c.cluster.TunePlan(ctx, tuning, values)
		if errors.Is(err, ops.ErrNoChange) {
			p.err.Say("Nothing was saved: %v.", err)
			if !restart {
				return nil
			}
			return c.restart(ctx, subject, tuning.Service, true, true)
		}
		return c.reconfigure(ctx, subject, restart)(plan, err)
	})
	change := command.RunE
	command.RunE = func(command *cobra.Command, arguments []string) error {
		if len(given) > 0 || apps.value > 0 || restart {
			return change(command, arguments)
		} else if subject == ops.Defaults {
			return errors.New("`defaults set` needs --apps N or values such as --executor-memory 4g; `yarntop defaults show` suggests some")
		}
		cluster, err := p.connect(command.Context(), p.flags)
		if err != nil {
			return err
		}
		return p.showTuning(command.Context(), cluster, subject, service, 0)
	}
	for _, name := range settings {
		command.Flags().Var(settingFlag{name, given}, name, settingHelp[name])
	}
	command.Flags().Var(&apps, "apps", "take the recommended sizes for this many applications at once")
	reconfigureFlags(command, &service, &restart)
	return command
}

func reconfigureFlags(command *cobra.Command, service *string, restart *bool) {
	serviceFlag(command, service)
	command.Flags().BoolVar(restart, "restart", false, "then restart what is affected and running")
}

func (p *program) undoCommand(subject ops.Subject) *cobra.Command {
	var service string
	var restart bool
	command := p.changing("undo", "Take back the last change that yarntop made", func(ctx context.Context, c *change, _ []string) error {
		return c.reconfigure(ctx, subject, restart)(c.cluster.UndoPlan(ctx, subject, service))
	})
	reconfigureFlags(command, &service, &restart)
	return command
}

// reconfigure carries out a change of configuration, and then offers the restarts that apply it.
func (c *change) reconfigure(ctx context.Context, subject ops.Subject, restart bool) func(action.Plan, error) error {
	return func(plan action.Plan, err error) error {
		if err != nil {
			return err
		}
		outcomes, err := c.carryOut(ctx, plan)
		if err != nil || !c.dryRun && !outcomes[0].Reached() || c.dryRun && !restart {
			return err
		}
		return c.restart(ctx, subject, plan.Steps[0].Target, restart, false)
	}
}

func (c *change) restart(ctx context.Context, subject ops.Subject, service string, asked, onlyStale bool) error {
	later := map[ops.Subject]string{ops.Thrift: "thrift tune", ops.Defaults: "defaults set"}[subject]
	err := errCancelled
	if asked || !c.yes {
		var plan action.Plan
		if plan, err = c.cluster.RestartPlan(ctx, subject, service, onlyStale); err == nil && len(plan.Steps) == 0 {
			c.err.Say("Nothing runs with older values, so nothing needs a restart.")
			return nil
		}
		err = c.do(ctx)(plan, err)
	}
	if errors.Is(err, errCancelled) {
		c.err.Say("Nothing was restarted, so the change is not in effect yet; `yarntop %s --restart` does that.", later)
		return nil
	}
	return err
}
