package ui

import (
	"context"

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
	app     *yarnclient.App
	result  ops.Sizing
	err     error
	loading bool
	format  int
}

func (m *model) openSizing(app *yarnclient.App) {
	s := m.openQueueSizing(app.Queue, yarnclient.Maybe[string]{})
	if app.IsSpark() {
		s.app = app
		s.load(spark.OnDemand)
	}
}

func (m *model) openQueueSizing(queue string, partition yarnclient.Maybe[string]) *sizingScreen {
	s := &sizingScreen{pager: pager{m: m}}
	site, err := sizing.SiteOf(m.snapshot(), queue, "", partition)
	if s.err = err; err == nil {
		s.result.Fit = site.Recommend(sizing.Options{})
	}
	m.push(s)
	return s
}

func (s *sizingScreen) load(urgency spark.Urgency) {
	cluster, snapshot, app, options := s.m.cluster, s.m.snapshot(), s.app, s.result.Fit.Options
	if app == nil || s.loading {
		return
	}
	if current := snapshot.App(app.ID); current != nil {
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
		if options := s.result.Fit.Options; s.err == nil {
			change(&options)
			s.result.Fit = s.result.Fit.Site.Recommend(options)
		}
	}
}

func (s *sizingScreen) bindings() []binding {
	return s.keys(
		bind("c", "copy", "copy the recommendation", func() {
			if text, err := s.result.Fit.Format(sizing.Formats[s.format]); err == nil {
				s.m.copy(text)
			}
		}),
		bind("f", "format", "the next format to copy in", func() { s.format = (s.format + 1) % len(sizing.Formats) }),
		bind("+ =", "apps", "share it among one more application", s.adjust(func(o *sizing.Options) { o.Apps = min(o.Apps+1, sizing.MaxApps) })),
		bind("-", "", "share it among one fewer", s.adjust(func(o *sizing.Options) { o.Apps-- })),
		bind("p", "pyspark", "leave room for Python workers, or not", s.adjust(func(o *sizing.Options) { o.Python = !o.Python })),
		bind("d", "mode", "client or cluster deploy mode", s.adjust(func(o *sizing.Options) { o.ClusterMode = !o.ClusterMode })),
		bind("r", "ask again", "ask Spark again, even a driver that timed out", func() { s.load(spark.Again) }),
	)
}

func (*sizingScreen) refresh() {}

func (s *sizingScreen) view(width, height int) []draw.Line {
	fit, title := s.result.Fit, "Sizing for "+s.result.Fit.Site.Queue
	if s.app != nil {
		title = "Sizing of " + s.app.Name
	}
	title += " · " + units.Count(max(1, fit.Options.Apps), "app") + map[bool]string{false: " · client mode", true: " · cluster mode"}[fit.Options.ClusterMode]
	if fit.Options.Python {
		title += " · PySpark"
	}
	return s.draw(title, width, height, func(page *draw.Page) {
		if s.loading {
			page.Add(draw.Faint.Of("Asking Spark…"))
		}
		if s.err != nil {
			page.Wrap(draw.Plain.Of(""), draw.Warn.Of(s.err.Error()))
			return
		}
		s.result.Write(page, func() {
			if text, err := fit.Format(sizing.Formats[s.format]); err == nil {
				page.Heading("To paste", draw.Faint.Of("  "+sizing.Formats[s.format]))
				page.Wrap(draw.Plain.Of("  "), draw.Accent.Of(text))
			}
		})
	})
}
