package ops

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/ambari"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// ErrNoChange is a change to the values that are there already.
var ErrNoChange = errors.New("these are the present values already")

// TunePlan plans to set values, by flag, that have passed ParseSetting.
func (c *Cluster) TunePlan(ctx context.Context, t *Tuning, values map[string]string) (action.Plan, error) {
	byKey, options := map[string]string{}, map[string]string{}
	for _, setting := range t.Settings {
		if value, given := values[setting.Flag]; given && setting.Key == ambari.ThriftOptionsKey {
			options[setting.Key] = ambari.WithDriverMemory(t.env.Properties[setting.Key], value)
		} else if given {
			byKey[setting.Key] = value
		}
	}
	now := time.Now()
	edits := []ambari.Edit{ambari.NewEdit(t.sparkConf, byKey, string(t.Subject), now), ambari.NewEdit(t.env, options, string(t.Subject), now)}
	tuned := edits[0].To.Properties
	if err := t.check(tuned); err != nil && len(byKey) > 0 {
		return action.Plan{}, err
	}
	if edits = slices.DeleteFunc(edits, func(edit ambari.Edit) bool { return len(edit.Diff()) == 0 }); len(edits) == 0 {
		return action.Plan{}, ErrNoChange
	}
	plan := c.editsPlan(ctx, t.Service, edits)
	if t.Subject == Thrift && len(byKey) > 0 {
		plan.Notes = append(plan.Notes, "Under load their executors could then hold "+t.mostHeld(tuned)+"; now "+t.mostHeld(t.sparkConf.Properties)+".")
	}
	return plan, nil
}

// mostHeld says how far the Thrift Servers' executors could grow together with these settings.
func (t *Tuning) mostHeld(properties map[string]string) string {
	config, site := spark.ConfigOf(properties, anySpark), t.Fit.Site
	container, each := site.ContainerOf(config), config.Instances
	if config.Dynamic {
		each = config.MaxExecutors.Or(math.MaxInt32)
	}
	if wanted := t.servers * each; wanted < site.Grantable(container, t.Fit.AM) {
		return units.Memory(wanted * container.MB)
	}
	return "all that their queue grants"
}

// check refuses settings with which no application could start.
func (t *Tuning) check(properties map[string]string) error {
	config := spark.ConfigOf(properties, anySpark)
	if container := t.Fit.Site.ContainerOf(config); !t.Fit.Site.CanGrant(container) {
		return fmt.Errorf("an executor would need %s and %s, more than a node or the maximum allocation has; choose less", units.Memory(container.MB), units.Count(container.VCores, "core"))
	}
	for _, key := range []string{minKey, initialKey, instancesKey} {
		if count, _ := strconv.ParseInt(properties[key], 10, 64); config.Dynamic && config.MaxExecutors.Known && count > config.MaxExecutors.Value {
			return fmt.Errorf("%s would be %d, above the maximum of %d executors, and Spark would refuse to start", key, count, config.MaxExecutors.Value)
		}
	}
	return nil
}

func (c *Cluster) editsPlan(ctx context.Context, service string, edits []ambari.Edit) action.Plan {
	plan := c.serviceActions().Reconfigure(service, edits)
	overrides, err := c.Services.Ambari.Overrides(ctx, service, edits)
	if err != nil {
		overrides = []string{"Whether a config group overrides these keys is unknown: " + err.Error()}
	}
	plan.Notes = append(plan.Notes, overrides...)
	return plan
}

// UndoPlan plans to take back the last change to a subject.
func (c *Cluster) UndoPlan(ctx context.Context, subject Subject, service string) (action.Plan, error) {
	components, err := c.Services.Components(ctx)
	if err == nil {
		service, err = ambari.SparkService(components, service)
	}
	if err != nil {
		return action.Plan{}, err
	}
	edits, err := c.Services.Ambari.Undo(ctx, string(subject), subject.types(service), time.Now())
	if err != nil {
		return action.Plan{}, err
	}
	return c.editsPlan(ctx, service, edits), nil
}

// RestartPlan plans the restarts that put a change to a subject into effect. It has no steps when none is needed,
// and never one for a component that is stopped or in maintenance mode. With onlyStale it is for a change made earlier.
func (c *Cluster) RestartPlan(ctx context.Context, subject Subject, service string, onlyStale bool) (action.Plan, error) {
	components, err := c.Services.Components(ctx)
	if err != nil {
		return action.Plan{}, err
	}
	affected := ambari.Select(components, func(c ambari.Component) bool {
		// Saving marks the whole service as stale, but the History Server reads none of these keys.
		reads := c.IsThrift() || subject == Defaults && !c.IsHistory()
		return c.Service == service && reads && (c.Stale || !onlyStale) && !c.InMaintenance() && (c.State == ambari.Started || c.IsClient() && c.State == ambari.Stopped)
	})
	plan, err := c.ordersPlan(ctx, ambari.Restart, components, affected, true)
	plan.Title, plan.Phrase = "Restart "+units.Count(len(affected), "component")+" to apply it", "restart"
	if slices.ContainsFunc(affected, ambari.Component.IsLivy) {
		plan.Notes = append(plan.Notes, "Restarting Livy ends its notebook sessions, unless it is set up to recover them.")
	}
	return plan, err
}
