package yarnclient

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// RecentlyEnded is how far back PartEnded looks.
const RecentlyEnded = 24 * time.Hour

// Fetch reads some parts of the cluster at once and takes the others from previous, which may be nil.
// It fails if the counters or the list cannot be read; any other part that fails is only Missing.
func (c *Client) Fetch(ctx context.Context, parts Part, previous *Snapshot) (*Snapshot, error) {
	next := Snapshot{Settings: DefaultSettings}
	if previous != nil {
		next = *previous
	}
	missing := map[Part]error{}
	maps.Copy(missing, next.Missing)
	next.Missing = missing
	group, ctx := errgroup.WithContext(ctx)
	var lock sync.Mutex
	fetch := func(part Part, essential bool, read func() error) {
		if parts&part == 0 {
			return
		}
		group.Go(func() error {
			err := read()
			lock.Lock()
			defer lock.Unlock()
			next.Has |= part
			delete(missing, part)
			if err != nil && !essential {
				next.Has &^= part
				missing[part], err = err, nil
			}
			return err
		})
	}
	var queues schedulerReply
	var arrived, ended []*App
	asked := c.now()
	fetch(PartApps, true, func() (err error) {
		next.Apps, err = c.Apps(ctx, AppQuery{States: LiveStates, Asks: parts&PartAsks != 0})
		return err
	})
	fetch(PartArrivals, true, func() (err error) {
		arrived, err = c.Apps(ctx, AppQuery{States: LiveStates, StartedSince: next.listedUpTo, Asks: true})
		return err
	})
	fetch(PartEndings, true, func() (err error) {
		ended, err = c.Apps(ctx, AppQuery{States: EndedStates, FinishedSince: next.listedUpTo})
		return err
	})
	fetch(PartMetrics, true, func() (err error) {
		next.Metrics, err = c.metrics(ctx)
		next.MetricsAt = asked
		return err
	})
	fetch(PartEnded, false, func() (err error) {
		next.Ended, err = c.Apps(ctx, AppQuery{States: EndedStates, FinishedSince: asked.Add(-RecentlyEnded)})
		return err
	})
	fetch(PartQueues, false, func() (err error) {
		queues, err = get[schedulerReply](ctx, c, call{path: "/scheduler", timeout: listTimeout, maxBytes: MaxListBytes})
		return err
	})
	fetch(PartNodes, false, func() (err error) { next.Nodes, err = c.nodes(ctx); return err })
	fetch(PartInfo, false, func() error { return keepUnlessFailed(&next.Info)(c.info(ctx)) })
	fetch(PartSettings, false, func() error { return keepUnlessFailed(&next.Settings)(c.settings(ctx)) })
	if err := group.Wait(); err != nil {
		return nil, err
	}

	next.Endpoint = c.Endpoint()
	if parts&PartApps != 0 {
		next.Has = next.Has&^PartAsks | parts&PartAsks
		next.ListAt, next.listedUpTo = asked, rmClock(next.Apps, asked)
	}
	if len(arrived)+len(ended) > 0 {
		next.merge(arrived, ended)
	}
	if parts&PartQueues != 0 {
		next.Scheduler = nil
		if next.Holds(PartQueues) {
			next.Scheduler = queues.scheduler(next.Partitions())
			next.confirmCalculator()
			c.addAllocations(next.Scheduler, next.Settings.allocationFile)
		} else if next.Settings.fifo && next.Holds(PartNodes) {
			// Under FIFO, /scheduler fails for as long as a node is unhealthy. It has nothing that the nodes do not tell.
			next.Scheduler, next.Has = fifoScheduler(next.Partitions()[""], next.Metrics.Allocated.MB), next.Has|PartQueues
			delete(missing, PartQueues)
		}
	}
	if parts == PartMetrics {
		return &next, nil
	}
	if next.Revision++; next.Scheduler != nil {
		next.Apps, next.Ended = next.Scheduler.WithFullPaths(next.Apps), next.Scheduler.WithFullPaths(next.Ended)
	}
	return &next, nil
}

// keepUnlessFailed is for the parts that seldom change, of which an old value is better than none.
func keepUnlessFailed[T any](target *T) func(T, error) error {
	return func(value T, err error) error {
		if err == nil {
			*target = value
		}
		return err
	}
}

// rmClock is a time, by the RM's own clock, shortly before it made a list.
func rmClock(apps []*App, ours time.Time) time.Time {
	const margin = 2 * time.Second
	var earliest time.Time
	for _, app := range apps {
		if made := app.Started.Add(app.elapsed); !app.Hidden && app.elapsed >= 0 && (earliest.IsZero() || made.Before(earliest)) {
			earliest = made
		}
	}
	if earliest.IsZero() {
		return ours.Add(-time.Hour)
	}
	return earliest.Add(-margin)
}

func (s *Snapshot) merge(arrived, ended []*App) {
	s.Apps = slices.DeleteFunc(union(arrived, s.Apps), func(app *App) bool {
		_, found := slices.BinarySearchFunc(ended, app, CompareApps)
		return found
	})
	if s.Holds(PartEnded) {
		s.Ended = union(ended, s.Ended)
	}
}

// union merges two lists into a new one; where both have an application, the fresh one's row stays.
func union(fresh, old []*App) []*App {
	all := slices.Concat(fresh, old)
	slices.SortStableFunc(all, CompareApps)
	return slices.CompactFunc(all, func(a, b *App) bool { return a.ID == b.ID })
}

// confirmCalculator settles by the applications what the queues left open: the default calculator records one vcore a container.
// The RM reads the two figures at different moments, so it takes a wide gap to overrule the queues.
func (s *Snapshot) confirmCalculator() {
	if s.Scheduler.Kind == Capacity && slices.ContainsFunc(s.Apps, func(app *App) bool {
		usage := app.Usage.Value
		return usage.Containers > 0 && usage.Held.VCores > 2*usage.Containers || !s.Scheduler.EnforcesVCores.Known && usage.Held.VCores > usage.Containers
	}) {
		s.Scheduler.EnforcesVCores = Known(true)
	}
}

// WithFullPaths returns the applications with each queue named by its full path. It changes none in place.
func (s *Scheduler) WithFullPaths(apps []*App) []*App {
	renamed := slices.Clone(apps)
	for i, app := range apps {
		queue := s.Queue(app.Queue)
		if s.Kind == FIFO {
			queue = s.Root.Children[0]
		}
		if queue != nil && queue.Path != app.Queue {
			changed := *app
			changed.Queue = queue.Path
			renamed[i] = &changed
		}
	}
	return renamed
}
