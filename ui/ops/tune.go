package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/ambari"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// Subject is a set of Spark settings that Ambari keeps.
type Subject string

// The subjects.
const (
	Defaults Subject = "defaults"
	Thrift   Subject = "thrift"
)

// Setting is one value that can be changed, beside what is suggested for it.
type Setting struct {
	// Flag is its name on the command line.
	Flag      string                   `json:"flag"`
	Key       string                   `json:"key"`
	Current   yarnclient.Maybe[string] `json:"current"`
	Suggested yarnclient.Maybe[string] `json:"recommended"`
	Note      string                   `json:"note"`
}

// Tuning is a subject's present settings in one Spark service.
type Tuning struct {
	Subject  Subject   `json:"-"`
	Service  string    `json:"service"`
	Queue    string    `json:"queue"`
	Settings []Setting `json:"settings"`
	// FitAtOnce is how many applications with the present defaults run in full at the same time.
	FitAtOnce yarnclient.Maybe[int64] `json:"appsThatFit"`
	Fit       sizing.Fit              `json:"-"`

	sparkConf, env ambari.Config
}

const (
	instancesKey, coresKey, memoryKey = "spark.executor.instances", "spark.executor.cores", "spark.executor.memory"
	overheadKey, oldOverheadKey       = "spark.executor.memoryOverhead", "spark.yarn.executor.memoryOverhead"
	minKey, maxKey, initialKey        = "spark.dynamicAllocation.minExecutors", "spark.dynamicAllocation.maxExecutors", "spark.dynamicAllocation.initialExecutors"
	// anySpark stands in for a version that Ambari does not tell; the keys that differ between versions are rare in defaults.
	anySpark = "3.5"
)

func (s Subject) types(service string) []string {
	if s == Thrift {
		return []string{ambari.TypeOf(service, "thrift-sparkconf"), ambari.TypeOf(service, "env")}
	}
	return []string{ambari.TypeOf(service, "defaults")}
}

// Tuning reads a subject's settings, and suggests values for this many applications at once (0 for the usual).
func (c *Cluster) Tuning(ctx context.Context, subject Subject, service string, apps int64) (*Tuning, error) {
	components, err := c.Services.Components(ctx)
	if err != nil {
		return nil, err
	}
	t := &Tuning{Subject: subject}
	if t.Service, err = ambari.SparkService(components, service); err != nil {
		return nil, err
	}
	types := subject.types(t.Service)
	if t.sparkConf, err = c.Services.Ambari.Config(ctx, types[0]); subject == Thrift && errors.Is(err, ambari.ErrNoSuchType) {
		return nil, fmt.Errorf("%w: on this stack the Thrift Server reads Spark's defaults, so use `yarntop defaults set`", err)
	} else if err != nil {
		return nil, err
	}
	s, err := c.RM.Fetch(ctx, yarnclient.PartMetrics|yarnclient.PartQueues|yarnclient.PartNodes|yarnclient.PartSettings, nil)
	if err != nil {
		return nil, err
	}
	t.Queue = cmp.Or(t.sparkConf.Properties["spark.yarn.queue"], "default")
	if s.Scheduler == nil || s.Scheduler.Queue(t.Queue) == nil {
		t.Queue = "" // Placement rules choose, so the whole cluster is the measure.
	}
	site, err := sizing.SiteOf(s, t.Queue, "", yarnclient.Maybe[string]{})
	if err != nil {
		return nil, err
	}
	if subject == Defaults {
		t.suggestDefaults(site, apps)
		return t, nil
	}
	if t.env, err = c.Services.Ambari.Config(ctx, types[1]); err != nil {
		return nil, err
	}
	servers := ambari.Select(components, func(c ambari.Component) bool { return c.IsThrift() && c.Service == t.Service })
	var headNode ambari.Host
	if len(servers) > 0 {
		headNode, _ = c.Services.Ambari.Host(ctx, servers[0].Host) // Without it nothing is suggested for the driver.
	}
	site.OneUser = true
	t.suggestThrift(site, cmp.Or(apps, int64(len(servers))), headNode.MemoryKB>>10)
	return t, nil
}

func (t *Tuning) add(flag, key, suggested string) {
	current, set := t.sparkConf.Properties[key]
	t.Settings = append(t.Settings, Setting{Flag: flag, Key: key, Current: yarnclient.KnownIf(set, current), Suggested: yarnclient.KnownIf(t.Fit.Fits() && suggested != "", suggested)})
}

func (t *Tuning) addShape() {
	shape := t.Fit.Shape
	t.add("executor-cores", coresKey, fmt.Sprint(shape.Cores))
	t.add("executor-memory", memoryKey, units.JVM(shape.HeapMB))
	// The new spelling wins where both are set, and Spark before 2.3 knows only the old.
	key := overheadKey
	if properties := t.sparkConf.Properties; properties[overheadKey] == "" && properties[oldOverheadKey] != "" {
		key = oldOverheadKey
	}
	t.add("executor-overhead", key, fmt.Sprint(shape.OverheadMB))
}

func (t *Tuning) suggestDefaults(site sizing.Site, apps int64) {
	config := spark.ConfigOf(t.sparkConf.Properties, anySpark)
	// Notebooks and Livy run in cluster mode, which has the larger AM.
	t.Fit = site.Recommend(sizing.Options{Apps: apps, ClusterMode: true, DriverMB: config.DriverMB})
	t.FitAtOnce = yarnclient.Known(site.AppsAtOnce(config.Instances, site.ContainerOf(config), t.Fit.AM))
	t.add("executors", instancesKey, fmt.Sprint(t.Fit.Shape.Executors))
	t.addShape()
}

func (t *Tuning) suggestThrift(site sizing.Site, servers, headNodeMB int64) {
	t.Fit = site.Recommend(sizing.Options{Apps: servers})
	t.add("min-executors", minKey, "0")
	t.add("max-executors", maxKey, fmt.Sprint(t.Fit.Shape.Executors))
	t.addShape()
	current := ambari.DriverMemory(t.env.Properties[ambari.ThriftOptionsKey])
	driver := Setting{Flag: "driver-memory", Key: ambari.ThriftOptionsKey, Current: yarnclient.KnownIf(current != "", current)}
	if headNodeMB > 14<<10 {
		driver.Suggested = yarnclient.Known(units.JVM(min(headNodeMB/4>>10<<10, sizing.MaxHeapMB)))
		driver.Note = fmt.Sprintf("HDInsight's stated default: a quarter of the head node's %s, kept below 32 GB", units.Memory(headNodeMB))
	}
	t.Settings = append(t.Settings, driver)
}

// Suggestions are the suggested values, by flag.
func (t *Tuning) Suggestions() map[string]string {
	values := map[string]string{}
	for _, setting := range t.Settings {
		if setting.Suggested.Known {
			values[setting.Flag] = setting.Suggested.Value
		}
	}
	return values
}

// ParseSetting checks a value as it was typed for a flag, and writes it as Spark reads it.
func ParseSetting(flag, text string) (string, error) {
	switch flag {
	case "executor-memory", "driver-memory", "executor-overhead":
		mb, err := units.ParseMemory(text)
		if bare, bareErr := strconv.ParseUint(text, 10, 20); flag == "executor-overhead" && bareErr == nil && bare >= 128 {
			mb, err = int64(bare), nil // Spark's own unit for this key, and no overhead is that many gigabytes.
		}
		if err != nil || flag == "executor-overhead" {
			return strconv.FormatInt(mb, 10), err
		}
		if mb < sizing.MinHeapMB {
			return "", errors.New("Spark does not start with a heap below 512m") //nolint:staticcheck // A name.
		}
		return units.JVM(mb), nil
	}
	least := int64(1)
	if flag == "min-executors" {
		least = 0
	}
	count, err := strconv.ParseInt(text, 10, 32)
	if err != nil || count < least || count > 100_000 {
		return "", fmt.Errorf("not a whole number from %d to 100000", least)
	}
	return strconv.FormatInt(count, 10), nil
}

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
	if err := t.check(edits[0].To.Properties); err != nil && len(byKey) > 0 {
		return action.Plan{}, err
	}
	if edits = slices.DeleteFunc(edits, func(edit ambari.Edit) bool { return len(edit.Diff()) == 0 }); len(edits) == 0 {
		return action.Plan{}, ErrNoChange
	}
	return c.editsPlan(ctx, t.Service, edits), nil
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

// Write lays the settings out beside the suggestions.
func (t *Tuning) Write(page *draw.Page) {
	page.Add(draw.Bold.Of(fmt.Sprintf("%-22s %-10s %s", t.Service+" "+string(t.Subject), "NOW", "RECOMMENDED")))
	for _, setting := range t.Settings {
		page.Add(draw.Plain.Of(fmt.Sprintf("  --%-18s %-10s ", setting.Flag, setting.Current.Or("not set"))), draw.Good.Of(fmt.Sprintf("%-8s", setting.Suggested.Or("–"))), draw.Faint.Of(setting.Key))
		page.Aside(4, setting.Note)
	}
	if fit := t.FitAtOnce; fit.Known {
		count := units.Count(fit.Value, "default application")
		if fit.Value == sizing.MaxApps {
			count = "At least " + count
		}
		page.Heading(count + units.Agree(fit.Value, " runs", " run") + " in full at once now")
	}
	page.Heading("The recommendation, for " + units.Count(t.Fit.Options.Apps, "application") + " at once")
	for _, line := range t.Fit.Working() {
		page.Item(draw.Plain.Of("• "), line)
	}
}
