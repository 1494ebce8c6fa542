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
	// leastRest follows any fetch of more than the counters. At the usual interval a change then shows within five seconds.
	leastRest  = 3 * time.Second
	retryEvery = time.Second
	// slowList is longer than the counters may take, so a poll that timed out later was asking for the list.
	slowList = 25 * time.Second
)

// rarely are the parts that change only with a restart or a failover.
const rarely = yarnclient.PartSettings | yarnclient.PartInfo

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
	listed, merged yarnclient.Metrics
	// listCost is the lesser of the last two, so that one slow reply does not leave the list old for long.
	listCost, lastListCost, deltaCost, queuesCost time.Duration
	mergedAt, queuesAt                            time.Time
	// queuesOwed is set while the queues are older than the last change of the counters.
	queuesOwed bool
}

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
			if err = p.firstLook(ctx); err == nil {
				report(Update{Snapshot: p.snapshot})
				err = p.completeFirstLook(ctx)
			}
		} else {
			err = p.poll(ctx, everything)
		}
		if ctx.Err() != nil {
			return
		}
		refused, _ := errors.AsType[*transport.AuthError](err)
		update := Update{Snapshot: p.snapshot, Err: err, Stopped: refused != nil && refused.Final}
		report(update)
		pause := p.interval
		if err != nil {
			pause = min(pause, retryEvery)
			// An RM that answers but cannot serve the list gets as long to recover as it took to fail.
			failure, _ := errors.AsType[*transport.ConnectionError](err)
			if transport.Status(err) != 0 || errors.As(err, new(*transport.ReplyError)) || failure != nil && failure.Timeout && time.Since(began) > slowList {
				pause = max(p.interval, time.Since(began))
			}
		}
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

// firstLook fetches no more than the first screen needs.
func (p *Poller) firstLook(ctx context.Context) error {
	return p.fetch(ctx, yarnclient.PartMetrics|yarnclient.PartApps, &p.lastListCost)
}

func (p *Poller) completeFirstLook(ctx context.Context) error {
	return p.fetchAll(ctx, rarely)
}

func (p *Poller) poll(ctx context.Context, everything bool) error {
	endpoint := p.snapshot.Endpoint
	if err := p.fetch(ctx, yarnclient.PartMetrics, new(time.Duration)); err != nil {
		return err
	}
	now, metrics := p.client.Now(), p.snapshot.Metrics
	age := now.Sub(p.snapshot.ListAt)
	oldest := max(min(max(ageFactor*p.listCost, minAge), maxAge), slowFactor*p.listCost, p.interval)
	moved, starting := metrics != p.merged, p.someAMIsStarting()
	switch {
	case everything || endpoint != p.snapshot.Endpoint || metrics.AppsSubmitted < p.merged.AppsSubmitted:
		return p.fetchAll(ctx, rarely)
	case age >= oldest:
		return p.fetchAll(ctx, 0)
	case now.Sub(p.mergedAt) < max(min(leastRest, 3*p.interval/2), slowFactor*p.deltaCost):
		return nil
	case age >= restFactor*p.listCost && (metrics != p.listed || starting):
		return p.fetchAll(ctx, 0)
	}
	var parts yarnclient.Part
	if moved || starting {
		parts = yarnclient.PartArrivals
	}
	if metrics.AppsEnded != p.merged.AppsEnded {
		parts |= yarnclient.PartEndings
	}
	if p.queuesOwed = p.queuesOwed || moved && metrics.AppsPending > 0; p.queuesOwed && now.Sub(p.queuesAt) >= restFactor*p.queuesCost {
		parts |= yarnclient.PartQueues
	}
	if parts == 0 {
		return nil
	}
	err := p.fetch(ctx, parts, &p.deltaCost)
	if p.merged, p.mergedAt = metrics, now; parts&yarnclient.PartQueues != 0 {
		p.queuesAt, p.queuesCost, p.queuesOwed = now, p.deltaCost, false
	}
	return err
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

func (p *Poller) fetchAll(ctx context.Context, more yarnclient.Part) error {
	if p.ended.Load() {
		more |= yarnclient.PartEnded
	}
	counted, previousCost := p.snapshot.Metrics, p.lastListCost
	err := p.fetch(ctx, yarnclient.Everything&^(rarely|yarnclient.PartMetrics)|more, &p.lastListCost)
	p.listCost = min(previousCost, p.lastListCost)
	p.listed, p.merged, p.queuesOwed = counted, counted, false
	p.mergedAt, p.queuesAt = p.snapshot.ListAt, p.snapshot.ListAt
	return err
}

func (p *Poller) fetch(ctx context.Context, parts yarnclient.Part, cost *time.Duration) error {
	began := time.Now()
	next, err := p.client.Fetch(ctx, parts, p.snapshot)
	if err == nil {
		p.snapshot, *cost = next, time.Since(began)
	}
	return err
}
