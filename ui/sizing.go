package ui

import (
	"context"
	"time"

	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// sizingScreen is what fits a queue, beside what an application has and needs.
type sizingScreen struct {
	pager
	// app is nil when it is for a queue alone.
	app       *yarnclient.App
	queue     string
	partition yarnclient.Maybe[string]

	snapshot *yarnclient.Snapshot
	result   ops.Sizing
	err      error
	loading  bool
	format   int
	readAt   time.Time
}

func (m *model) openSizing(app *yarnclient.App) {
	s := &sizingScreen{pager: pager{m: m}, queue: app.Queue}
	if app.IsSpark() {
		s.app = app
	}
	s.open()
}

// open shows what fits at once, and adds what Spark says when it has answered.
func (s *sizingScreen) open() {
	s.m.push(s)
	s.reload()
}

func (s *sizingScreen) reload() {
	if s.loading {
		return
	}
	cluster, snapshot, app, options := s.m.cluster, s.m.snapshot(), s.app, s.result.Fit.Options
	s.loading, s.readAt = true, time.Now()
	s.m.background(func(ctx context.Context) func() {
		var site sizing.Site
		var err error
		if !snapshot.Holds(yarnclient.PartNodes) {
			snapshot, err = cluster.Fresh(ctx, snapshot)
		}
		var fit sizing.Fit
		if err == nil {
			if site, err = sizing.SiteOf(snapshot, s.queue, "", s.partition); err == nil {
				fit = site.Recommend(options)
			}
		}
		return func() {
			if s.loading, s.snapshot, s.result.Fit, s.err = false, snapshot, fit, err; app != nil && snapshot != nil {
				s.ask(spark.OnDemand)
			}
		}
	})
}

func (s *sizingScreen) ask(urgency spark.Urgency) {
	cluster, snapshot, app, options := s.m.cluster, s.snapshot, s.app, s.result.Fit.Options
	if app == nil || snapshot == nil || s.loading {
		return
	}
	if current := s.m.snapshot().App(app.ID); current != nil {
		app = current
	}
	s.loading = true
	s.m.background(func(ctx context.Context) func() {
		result, err := cluster.SizeApp(ctx, snapshot, app, options, urgency)
		return func() { s.loading, s.result, s.err = false, result, err }
	})
}

func (s *sizingScreen) adjust(change func(*sizing.Options)) func() {
	return func() {
		if options := s.result.Fit.Options; s.err == nil && !s.loading {
			change(&options)
			s.result.Fit = s.result.Fit.Site.Recommend(options)
		}
	}
}

func (s *sizingScreen) copyFit() {
	if text, err := s.result.Fit.Format(sizing.Formats[s.format]); err == nil {
		s.m.copy(text)
	}
}

func (s *sizingScreen) bindings() []binding {
	return s.keys(
		bind("c", "copy", "copy what this job needs or, where that is not known, the most that fits", func() {
			if own := s.result.OwnOptions(); own != "" {
				s.m.copy(own)
			} else {
				s.copyFit()
			}
		}),
		bind("C", "", "copy the most that fits", s.copyFit),
		bind("f", "format", "the next format to copy in", func() { s.format = (s.format + 1) % len(sizing.Formats) }),
		bind("+ =", "apps", "share it among one more application", s.adjust(func(o *sizing.Options) { o.Apps = min(o.Apps+1, sizing.MaxApps) })),
		bind("-", "", "share it among one fewer", s.adjust(func(o *sizing.Options) { o.Apps-- })),
		bind("p", "pyspark", "leave room for Python workers, or not", s.adjust(func(o *sizing.Options) { o.Python = !o.Python })),
		bind("d", "mode", "client or cluster deploy mode", s.adjust(func(o *sizing.Options) { o.ClusterMode = !o.ClusterMode })),
		bind("r", "ask again", "ask Spark again, even a driver that timed out", func() { s.ask(spark.Again) }),
	)
}

func (*sizingScreen) refresh() {}

func (s *sizingScreen) view(width, height int) []draw.Line {
	fit, title := s.result.Fit, "Sizing for "+s.queue
	if s.app != nil {
		title = "Sizing of " + s.app.Name
	}
	title += " · " + units.Count(max(1, fit.Options.Apps), "app") + map[bool]string{false: " · client mode", true: " · cluster mode"}[fit.Options.ClusterMode]
	if fit.Options.Python {
		title += " · PySpark"
	}
	return s.draw(title+asOf(s.readAt), width, height, func(page *draw.Page) {
		if s.loading {
			page.Add(draw.Faint.Of("Asking…"))
		}
		if s.snapshot == nil && s.err == nil {
			return
		}
		if s.err != nil {
			page.Wrap(draw.Plain.Of(""), draw.Warn.Of(s.err.Error()))
			return
		}
		s.result.Write(page, func() {
			title, key := "To paste", "c"
			if s.result.OwnOptions() != "" {
				page.Add(draw.Key.Of("  c"), draw.Plain.Of(" copies these settings, for its owner."))
				title, key = "The most that fits, not what this job needs", "C"
			}
			if text, err := fit.Format(sizing.Formats[s.format]); err == nil {
				page.Heading(title, draw.Faint.Of("  "+sizing.Formats[s.format]+"; "+key+" copies"))
				page.Wrap(draw.Plain.Of("  "), draw.Accent.Of(text))
			}
		})
	})
}
