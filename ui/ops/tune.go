package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/yarnclient"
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
	servers        int64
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
	site.OneUser, t.servers = true, int64(len(servers))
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
	if t.Subject == Thrift && t.Fit.Fits() {
		page.Add()
		page.Item(draw.Warn.Of("! "), fmt.Sprintf("Recommended is the most that fits: %s for all servers under load. To keep them small, set --max-executors lower.",
			units.Memory(t.servers*t.Fit.Shape.Executors*t.Fit.Shape.ContainerMB)))
	}
	page.Heading("The recommendation, for " + units.Count(t.Fit.Options.Apps, "application") + " at once")
	for _, line := range t.Fit.Working() {
		page.Item(draw.Plain.Of("• "), line)
	}
}
