package ops

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// Sizing is what fits, beside what an application has and needs.
type Sizing struct {
	Fit sizing.Fit
	// The rest is set only for an application.
	App    *yarnclient.App
	Actual yarnclient.Maybe[sizing.Actual]
	Flags  []sizing.Flag
	Needs  []sizing.Advice
	// Unasked says why Spark's own figures are missing.
	Unasked error
	// YarnSite is what to configure, when sizing without a cluster.
	YarnSite []Property
}

// Property is a key of yarn-site.xml and the value that it needs.
type Property struct {
	Key     string `json:"key"`
	Value   int64  `json:"value"`
	AtLeast bool   `json:"atLeast"`
}

// SizeApp sizes one Spark application. The options take its deploy mode unless they set their own.
func (c *Cluster) SizeApp(ctx context.Context, s *yarnclient.Snapshot, app *yarnclient.App, options sizing.Options, urgency spark.Urgency) (Sizing, error) {
	if !app.IsSpark() {
		return Sizing{}, fmt.Errorf("%s is a %s application, not a Spark one; `yarntop size --queue %s` says what fits its queue", app.ID, app.Type, app.Queue)
	}
	result := Sizing{App: app}
	facts, err := c.Spark.Ask(ctx, app, urgency)
	result.Unasked = err
	var detail *yarnclient.Detail
	if app.State == yarnclient.Running {
		detail, _ = c.RM.Detail(ctx, app.ID) // Without it the actual is an estimate, and says so.
	}
	partition := yarnclient.KnownIf(len(app.Asks) > 0, scheduling.PartitionOf(s, app))
	if detail != nil && len(detail.Containers) > 0 {
		host := detail.Containers[len(detail.Containers)-1].Node
		if at := slices.IndexFunc(s.Nodes, func(node yarnclient.Node) bool { return node.ID == host }); at >= 0 {
			partition = yarnclient.Known(s.Nodes[at].Partition)
		}
	}
	queue := app.Queue
	if s.Scheduler == nil || s.Scheduler.Queue(queue) == nil || !s.Scheduler.Queue(queue).Leaf {
		queue = ""
	}
	site, err := sizing.SiteOf(s, queue, app.User, partition)
	if err != nil {
		return result, err
	}
	if facts != nil && facts.Config.ClusterMode && !options.ClusterMode {
		options.ClusterMode, options.DriverMB = true, facts.Config.DriverMB
	}
	result.Fit, result.Actual, result.Needs = site.Recommend(options), site.ActualOf(app, facts, detail), site.Needs(app, facts)
	if result.Actual.Known {
		result.Flags = site.Flags(app, result.Actual.Value, facts, c.Thresholds.IdleAfter, c.Now())
	}
	return result, nil
}

var sourceWords = map[sizing.Source]string{
	sizing.FromSpark: "from Spark", sizing.FromHistory: "from the History Server",
	sizing.FromContainers: "from YARN's containers; the heap is an estimate", sizing.Estimate: "an estimate from YARN's totals",
}

// Write lays a sizing out for reading. What beforeWorking adds stands between the results and the arithmetic.
func (s Sizing) Write(page *draw.Page, beforeWorking func()) {
	if s.App != nil {
		actual := "unknown"
		if s.Actual.Known {
			actual = s.Actual.Value.String()
		}
		page.Field("Actual", draw.Bold.Of(actual), draw.Faint.Of("  "+sourceWords[s.Actual.Value.Source]))
	}
	recommended := draw.Warn.Of("nothing fits")
	if s.Fit.Fits() {
		recommended = draw.Good.Of(s.Fit.Shape.String())
	}
	page.Field("Recommended", recommended, draw.Faint.Of(fitScope(s.Fit)))
	for _, flag := range s.Flags {
		page.Item(draw.Warn.Of("! "), flag.Text)
	}
	if s.App != nil {
		page.Heading("What this job needs")
		for _, advice := range s.Needs {
			text := advice.Change + ". " + advice.Evidence
			if advice.FreesMB > 0 {
				text += " Frees " + units.Memory(advice.FreesMB) + "."
			}
			page.Item(draw.Plain.Of("• "), text)
			for _, option := range confOptions(advice) {
				page.Item(draw.Plain.Of("    "), option)
			}
		}
		if s.Unasked != nil {
			page.Item(draw.Plain.Of("  "), "Spark could not be asked: "+s.Unasked.Error())
		}
	}
	beforeWorking()
	page.Heading("What fits")
	for _, line := range s.Fit.Working() {
		page.Item(draw.Plain.Of("• "), line)
	}
	if s.Fit.Fits() {
		page.Field("  One node", draw.Accent.Of(s.Fit.Packing(min(48, page.Width-42))))
	}
	if len(s.YarnSite) > 0 {
		page.Heading("To set in yarn-site.xml")
	}
	for _, property := range s.YarnSite {
		page.Add(draw.Plain.Of(fmt.Sprintf("  %-41s %d", property.Key, property.Value)), draw.Faint.Of(map[bool]string{true: " or more"}[property.AtLeast]))
	}
}

func confOptions(advice sizing.Advice) (options []string) {
	for _, key := range slices.Sorted(maps.Keys(advice.Settings)) {
		options = append(options, "--conf "+key+"="+advice.Settings[key])
	}
	return options
}

// OwnOptions are the changes that the job's own measurements call for, as spark-submit takes them. There may be none.
func (s Sizing) OwnOptions() string {
	var options []string
	for _, advice := range s.Needs {
		options = append(options, confOptions(advice)...)
	}
	return strings.Join(options, " ")
}

func fitScope(fit sizing.Fit) string {
	if !fit.Fits() {
		return ""
	}
	words := []string{fmt.Sprintf("  + %d overhead", fit.Shape.OverheadMB)}
	if fit.Site.Queue != "" {
		words = append(words, "the most its queue grants")
	}
	return strings.Join(words, "; ")
}
