package ops

import (
	"context"
	"slices"
	"time"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/poll"
)

// Overview is one poll, judged.
type Overview struct {
	// Report is the last good one, and nil before the first.
	Report *advisor.Report
	// CountedAt is when the RM last confirmed its counters.
	CountedAt time.Time
	// Took is how long that poll took.
	Took time.Duration
	// Fits is the recommendation for each queue that has a Spark application.
	Fits    map[string]sizing.Fit
	Err     error
	Stopped bool
}

// Watch polls and judges until the context ends. The work is done here so that the screen only has to draw.
func (c *Cluster) Watch(ctx context.Context, poller *poll.Poller, show func(Overview)) {
	// Growth is measured against the older of two footprints, which take turns to be renewed.
	var older, newer *advisor.Footprint
	var overview Overview
	var fits fitCache
	poller.Run(ctx, func(update poll.Update) {
		overview.Err, overview.Stopped = update.Err, update.Stopped
		s, last := update.Snapshot, overview.Report
		if s != nil && update.Err == nil {
			overview.CountedAt, overview.Took = s.MetricsAt, c.Now().Sub(s.MetricsAt)
		}
		if s != nil && update.Err == nil && (last == nil || last.Snapshot.Revision != s.Revision || last.Snapshot.Metrics != s.Metrics || !c.Now().Before(last.Until)) {
			if newer == nil || s.ListAt.Sub(newer.At).Abs() >= advisor.GrowthWindow/2 {
				older, newer = newer, advisor.NewFootprint(s)
			}
			earlier := newer
			if older != nil && s.ListAt.Sub(older.At) <= 2*advisor.GrowthWindow && older.At.Before(s.ListAt) {
				earlier = older
			}
			overview.Report, overview.Fits = c.Thresholds.Analyze(s, last, earlier, c.Now()), fits.update(s)
		}
		show(overview)
	})
}

// fitCache recommends again only when the nodes or a queue's limits have changed.
type fitCache struct {
	scheduler *yarnclient.Scheduler
	fits      map[string]sizing.Fit
}

func (f *fitCache) update(s *yarnclient.Snapshot) map[string]sizing.Fit {
	if s.Scheduler == nil {
		return nil
	}
	if s.Scheduler == f.scheduler && !slices.ContainsFunc(s.Apps, func(app *yarnclient.App) bool {
		_, known := f.fits[app.Queue]
		return app.IsSpark() && !known
	}) {
		return f.fits
	}
	sites, fits := sizing.NewSites(s), map[string]sizing.Fit{}
	for _, app := range s.Apps {
		if _, done := fits[app.Queue]; done || !app.IsSpark() {
			continue
		}
		site, err := sites.Site(app.Queue, "", yarnclient.Maybe[string]{})
		if fits[app.Queue] = f.fits[app.Queue]; err != nil {
			fits[app.Queue] = sizing.Fit{}
		} else if !site.Equal(fits[app.Queue].Site) {
			fits[app.Queue] = site.Recommend(sizing.Options{})
		}
	}
	f.scheduler, f.fits = s.Scheduler, fits
	return fits
}
