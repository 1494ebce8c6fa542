package spark

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// A hung driver holds one of the RM's web threads long after our deadline has passed, hence these limits.
const (
	MaxInFlight = 2
	// MaxTimeouts ends all automatic asking.
	MaxTimeouts = 3
	// CacheFor is how long an answer, or a failure, stands.
	CacheFor       = time.Minute
	historyTimeout = 30 * time.Second
	maxCached      = 2000
)

// Urgency says who wants an answer.
type Urgency uint8

// An Automatic question is for a row in view. One OnDemand adds the stages. Only Again reaches a driver that has hung.
const (
	Automatic Urgency = iota
	OnDemand
	Again
)

// ErrHung is a driver that did not answer in time, now or before.
var ErrHung = errors.New("its driver did not answer in time, and is asked again only when you say so")

var errStopped = errors.New("several drivers did not answer in time, so none is asked unless you say so")

// History is a History Server that the user or Ambari named. Only such a one gets credentials.
type History struct {
	URL  string
	Auth transport.Auth
}

// Client asks Spark, sparingly. It is safe for concurrent use.
type Client struct {
	// Timeout is the deadline of a request to a driver.
	Timeout time.Duration

	rm        *yarnclient.Client
	transport *transport.Transport
	history   func(context.Context) History
	slots     chan struct{}

	lock     sync.Mutex
	answers  map[string]answer
	hung     map[string]bool
	timeouts int
}

type answer struct {
	facts *Facts
	err   error
	at    time.Time
	ended bool
}

// NewClient makes a client. The history function may give an empty URL.
func NewClient(rm *yarnclient.Client, way *transport.Transport, history func(context.Context) History) *Client {
	return &Client{
		Timeout: 3 * time.Second, rm: rm, transport: way, history: history,
		slots: make(chan struct{}, MaxInFlight), answers: map[string]answer{}, hung: map[string]bool{},
	}
}

// Cached is the last good answer for an application, or nil.
func (c *Client) Cached(id string) *Facts {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.answers[id].facts
}

// Due reports whether an automatic question about an application would be sent.
func (c *Client) Due(app *yarnclient.App) bool {
	_, settled := c.settled(app, Automatic)
	return app.IsSpark() && app.State == yarnclient.Running && !app.Hidden && !settled
}

// settled gives the answer that stands without asking, if one does.
func (c *Client) settled(app *yarnclient.App, urgency Urgency) (answer, bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	last, asked := c.answers[app.ID]
	switch {
	case urgency == Again:
		return last, false
	case c.hung[app.ID] && !app.State.Ended():
		return answer{err: ErrHung}, true
	case urgency == Automatic && c.timeouts >= MaxTimeouts:
		return answer{err: errStopped}, true
	}
	fresh := asked && last.ended == app.State.Ended() && c.rm.Now().Sub(last.at).Abs() < CacheFor
	return last, fresh && (urgency == Automatic || last.facts != nil && last.facts.Stages.Known)
}

// Ask returns an application's facts: from its driver while it runs, and from the History Server afterwards.
func (c *Client) Ask(ctx context.Context, app *yarnclient.App, urgency Urgency) (*Facts, error) {
	if !app.IsSpark() || app.State.Waiting() {
		return nil, errors.New("it has no Spark driver to ask")
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if last, settled := c.settled(app, urgency); settled {
		return last.facts, last.err
	}
	facts, err := c.fetch(ctx, app, urgency)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	delete(c.hung, app.ID)
	if failure, ok := errors.AsType[*transport.ConnectionError](err); ok && failure.Timeout && !app.State.Ended() {
		c.hung[app.ID], c.timeouts, err = true, c.timeouts+1, ErrHung
	}
	if len(c.answers) >= maxCached {
		clear(c.answers)
	}
	c.answers[app.ID] = answer{facts, err, c.rm.Now(), app.State.Ended()}
	return facts, err
}

func (c *Client) fetch(ctx context.Context, app *yarnclient.App, urgency Urgency) (*Facts, error) {
	base := "/api/v1/applications/" + app.ID
	get := func(path string, target any) error { return c.rm.Proxied(ctx, app.ID, base+path, c.Timeout, target) }
	if app.State.Ended() {
		history, err := c.HistoryOf(ctx, app)
		if err != nil {
			return nil, err
		}
		get = func(path string, target any) error {
			return c.transport.Do(ctx, transport.Request{URL: history.URL + base + path, Auth: history.Auth, Timeout: historyTimeout}, transport.JSON(target))
		}
	}
	var application applicationReply
	if err := get("", &application); err != nil {
		return nil, err
	}
	if len(application.Attempts) == 0 {
		return nil, errors.New("what answered is not Spark's API")
	}
	attempt := application.Attempts[0]
	facts := &Facts{FromHistory: app.State.Ended(), At: c.rm.Now()}
	until := facts.At
	if facts.FromHistory {
		// It wants the attempt's number exactly when there is one, and shows executors as alive for ever.
		base, until = strings.TrimSuffix(base+"/"+url.PathEscape(attempt.ID), "/"), app.Finished
		if attempt.Ended > 0 {
			until = time.UnixMilli(attempt.Ended)
		}
	}
	if known := c.Cached(app.ID); known != nil {
		facts.Config = known.Config
	} else {
		var environment environmentReply
		if err := get("/environment", &environment); err != nil {
			return nil, err
		}
		facts.Config = environment.config(attempt.Version)
	}
	var executors executorsReply
	if err := get("/allexecutors", &executors); err != nil {
		return nil, err
	}
	facts.Executors = executors.executors(until)
	if !facts.FromHistory && !slices.ContainsFunc(facts.Executors, func(e Executor) bool { return e.Alive && e.ActiveTasks > 0 }) {
		var jobs jobsReply
		if err := get("/jobs", &jobs); err != nil {
			return nil, err
		}
		facts.IdleSince = jobs.idleSince(time.UnixMilli(attempt.Started))
	}
	if urgency != Automatic {
		var stages stagesReply
		if err := get("/stages", &stages); err != nil {
			return nil, err
		}
		facts.Stages = yarnclient.Known(stages.stages())
	}
	return facts, nil
}

// HistoryOf finds the History Server of an ended application: the configured one, or else,
// without credentials, the one that the application named.
func (c *Client) HistoryOf(ctx context.Context, app *yarnclient.App) (History, error) {
	if history := c.history(ctx); history.URL != "" {
		return history, nil
	}
	err := c.rm.Proxied(ctx, app.ID, "/", c.Timeout, new(applicationReply))
	if status, ok := errors.AsType[*transport.StatusError](err); ok {
		if base, _, found := strings.Cut(status.Location, "/history/"+app.ID); found && strings.HasPrefix(base, "http") && !strings.ContainsAny(base, "@?#") {
			return History{URL: base}, nil
		}
	}
	return History{}, fmt.Errorf("%s names no History Server; give one with --history", app.ID)
}
