// Package poll keeps a snapshot current at little cost to the ResourceManager.
//
// The cheap counters are read every interval. The whole list is read when they have moved and the RM has
// rested from the last one, or when it has reached its maximum age. In between, arrivals and endings are merged in.
package poll

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

const (
	// A list that took d is followed by a rest of restFactor × d, and is not left older than ageFactor × d.
	restFactor = 350
	ageFactor  = 800
	// minAge and maxAge bound that age, unless the RM is so slow that slowFactor × d is longer.
	minAge     = 15 * time.Second
	maxAge     = 2 * time.Minute
	slowFactor = 10
	// leastRest follows any fetch of more than the counters, so that at the usual interval every other poll may be one.
	leastRest = 2500 * time.Millisecond
	// deltaFactor lengthens that on an RM that is slow to say what has arrived and ended.
	deltaFactor = 5
	// For the length of a failover the counters are tried every retryEvery, and after that at the usual interval.
	retryEvery, failoverTime = time.Second, time.Minute
	// slowList is longer than the counters may take, so a poll that failed later was asking for the list.
	slowList = 25 * time.Second
)

// Update is the outcome of one poll.
type Update struct {
	// Snapshot is the last good one, and nil before the first.
	Snapshot *yarnclient.Snapshot
	Err      error
	// Stopped is set when polling waits for Refresh, so that a wrong password locks no account.
	Stopped bool
}

// Poller polls one cluster, one poll at a time.
type Poller struct {
	client   *yarnclient.Client
	interval time.Duration
	wake     chan struct{}
	ended    atomic.Bool

	snapshot *yarnclient.Snapshot
	// listed and merged are the counters as of the last whole list and of the last merge.
	listed, merged                   yarnclient.Metrics
	listedFrom                       yarnclient.Endpoint
	listCost, deltaCost, queuesCost  cost
	mergedAt, queuesAt, failingSince time.Time
	// queuesOwed is set while the queues are older than the last change of the counters.
	queuesOwed bool
	// settingsOf is the RM whose settings were last asked for.
	settingsOf yarnclient.Info
}

// cost is how long the last two fetches of one kind took. The lesser counts, so that one slow reply leaves nothing old for long.
type cost [2]time.Duration

func (c *cost) times(factor time.Duration) time.Duration { return factor * min(c[0], c[1]) }

// New makes a Poller.
func New(client *yarnclient.Client, interval time.Duration) *Poller {
	return &Poller{client: client, interval: interval, wake: make(chan struct{}, 1)}
}

// Refresh has everything read again as soon as the poll in flight is over.
func (p *Poller) Refresh() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// IncludeEnded says whether snapshots hold the recently ended applications.
func (p *Poller) IncludeEnded(include bool) {
	if p.ended.Swap(include) != include && include {
		p.Refresh()
	}
}

// Run polls and reports until the context ends.
func (p *Poller) Run(ctx context.Context, report func(Update)) {
	for everything := true; ; {
		began := time.Now()
		var err error
		if p.snapshot == nil {
			// The first look fetches no more than the first screen needs.
			if err = p.fetch(ctx, yarnclient.PartMetrics|yarnclient.PartApps, &p.listCost); err == nil {
				report(Update{Snapshot: p.snapshot})
				err = p.fetchAll(ctx, true)
			}
		} else if err = p.fetch(ctx, yarnclient.PartMetrics, new(cost)); err == nil {
			err = p.followCounters(ctx, everything)
		}
		if ctx.Err() != nil {
			return
		}
		refused, _ := errors.AsType[*transport.AuthError](err)
		update := Update{Snapshot: p.snapshot, Err: err, Stopped: refused != nil && refused.Final}
		report(update)
		pause := p.pauseAfter(err, began)
		next := time.After(pause)
		if update.Stopped {
			next = nil
		}
		select {
		case <-next:
			everything = err != nil
		case <-p.wake:
			everything = true
		case <-ctx.Done():
			return
		}
	}
}

func (p *Poller) pauseAfter(err error, began time.Time) time.Duration {
	if err == nil {
		p.failingSince = time.Time{}
		return p.interval
	}
	if p.failingSince.IsZero() {
		p.failingSince = began
	}
	// An RM that answers but cannot serve the list gets as long to recover as it took to fail.
	answered := transport.Status(err) != 0 || errors.As(err, new(*transport.ReplyError))
	if answered || p.snapshot != nil && !p.snapshot.MetricsAt.Before(began) || time.Since(began) > slowList {
		return max(p.interval, time.Since(began))
	}
	if time.Since(p.failingSince) > failoverTime {
		return p.interval
	}
	return min(p.interval, retryEvery)
}

// followCounters fetches what the counters, just read, call for.
func (p *Poller) followCounters(ctx context.Context, everything bool) error {
	now, metrics := p.client.Now(), p.snapshot.Metrics
	age := now.Sub(p.snapshot.ListAt).Abs()
	oldest := max(min(max(p.listCost.times(ageFactor), minAge), maxAge), p.listCost.times(slowFactor), p.interval)
	moved, starting := metrics != p.merged, p.someAMIsStarting()
	switch {
	case everything || p.listedFrom != p.snapshot.Endpoint || metrics.AppsSubmitted < p.merged.AppsSubmitted:
		return p.fetchAll(ctx, true)
	case age >= oldest:
		return p.fetchAll(ctx, false)
	case now.Sub(p.mergedAt).Abs() < max(min(leastRest, 5*p.interval/4), p.deltaCost.times(deltaFactor)):
		return nil
	case age >= p.listCost.times(restFactor) && (metrics != p.listed || starting):
		return p.fetchAll(ctx, false)
	}
	var parts yarnclient.Part
	if moved || starting {
		parts = yarnclient.PartArrivals
	}
	if metrics.AppsEnded != p.merged.AppsEnded {
		parts |= yarnclient.PartEndings
	}
	took := &p.deltaCost
	if p.queuesOwed = p.queuesOwed || moved && metrics.AppsPending > 0; p.queuesOwed && now.Sub(p.queuesAt).Abs() >= p.queuesCost.times(restFactor) {
		parts, took = parts|yarnclient.PartQueues, &p.queuesCost
		p.queuesAt, p.queuesOwed = now, false
	}
	if parts == 0 {
		return nil
	}
	p.merged, p.mergedAt = metrics, now
	return p.fetch(ctx, parts, took)
}

// someAMIsStarting tells of a change to come that the counters will not show.
func (p *Poller) someAMIsStarting() bool {
	now := p.client.Now()
	for _, app := range p.snapshot.Apps {
		if app.State.Waiting() && (app.State != yarnclient.Accepted || app.AMAllocated) && app.Age(now).Value < time.Minute {
			return true
		}
	}
	return false
}

// fetchAll reads the whole list with queues and nodes. The settings change only with a restart or a failover.
func (p *Poller) fetchAll(ctx context.Context, withSettings bool) error {
	parts, before := yarnclient.Everything&^yarnclient.PartMetrics, p.snapshot
	unread := before.Missing[yarnclient.PartSettings]
	if withSettings = withSettings || before.Info != p.settingsOf || unread != nil && transport.Status(unread)/100 != 4; !withSettings {
		parts &^= yarnclient.PartSettings
	}
	if p.ended.Load() {
		parts |= yarnclient.PartEnded
	}
	err := p.fetch(ctx, parts, &p.listCost)
	if withSettings {
		p.settingsOf = p.snapshot.Info
	}
	p.listed, p.merged, p.listedFrom = before.Metrics, before.Metrics, before.Endpoint
	p.mergedAt, p.queuesAt, p.queuesOwed, p.deltaCost = p.snapshot.ListAt, p.snapshot.ListAt, false, cost{}
	return err
}

func (p *Poller) fetch(ctx context.Context, parts yarnclient.Part, took *cost) error {
	began := time.Now()
	next, err := p.client.Fetch(ctx, parts, p.snapshot)
	if err == nil {
		p.snapshot, *took = next, cost{time.Since(began), took[0]}
	}
	return err
}
