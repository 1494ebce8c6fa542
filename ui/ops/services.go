package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/ambari"
	"github.com/yarntop/yarntop/yarnclient/livy"
	"github.com/yarntop/yarntop/yarnclient/spark"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// Errors for a cluster without these services.
var (
	ErrNoAmbari = errors.New("no Ambari is known here; give --ambari URL or --gateway URL, with the password in YARNTOP_AMBARI_PASSWORD")
	ErrNoLivy   = errors.New("no Livy is known here; give --livy URL, or --ambari URL to find it")
)

// Services are Ambari, Livy and the History Server. Any of them may be missing.
type Services struct {
	Ambari      *ambari.Client
	AmbariLogin *transport.Basic
	// LivyURL and HistoryURL are asked of Ambari when they are empty.
	LivyURL, HistoryURL   string
	LivyAuth, HistoryAuth transport.Auth
	Transport             *transport.Transport

	lock       sync.Mutex
	components []ambari.Component
	found      map[string]string
	watch      livy.Watch
}

// Components reads the state of Ambari's components.
func (s *Services) Components(ctx context.Context) ([]ambari.Component, error) {
	if s.Ambari == nil {
		return nil, ErrNoAmbari
	}
	components, err := s.Ambari.Components(ctx)
	if err != nil {
		return nil, err
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.components = components
	return components, nil
}

// address asks Ambari where a server runs, and again only when that has changed.
func (s *Services) address(ctx context.Context, is func(ambari.Component) bool) (string, error) {
	s.lock.Lock()
	components := s.components
	s.lock.Unlock()
	if components == nil {
		var err error
		if components, err = s.Components(ctx); err != nil {
			return "", err
		}
	}
	key := fmt.Sprint(ambari.Select(components, is))
	s.lock.Lock()
	address, known := s.found[key]
	s.lock.Unlock()
	if known {
		return address, nil
	}
	address, err := s.Ambari.AddressOf(ctx, components, is)
	if err == nil {
		s.lock.Lock()
		defer s.lock.Unlock()
		if s.found == nil {
			s.found = map[string]string{}
		}
		s.found[key] = address
	}
	return address, err
}

// History is the History Server, with an empty URL when none is known.
func (s *Services) History(ctx context.Context) spark.History {
	history := spark.History{URL: s.HistoryURL, Auth: s.HistoryAuth}
	if history.URL == "" && s.Ambari != nil {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		history.URL, _ = s.address(ctx, ambari.Component.IsHistory) // It is optional wherever it is used.
	}
	return history
}

func (s *Services) livy(ctx context.Context) (*livy.Client, error) {
	client := &livy.Client{URL: s.LivyURL, Auth: s.LivyAuth, Transport: s.Transport}
	var err error
	if client.URL == "" && s.Ambari != nil {
		client.URL, err = s.address(ctx, ambari.Component.IsLivy)
	}
	if err == nil && client.URL == "" {
		err = ErrNoLivy
	}
	return client, err
}

// LoginFailed reports whether polling a service has to stop until the user gives another password.
func LoginFailed(err error) bool {
	refusal, _ := errors.AsType[*transport.AuthError](err)
	return refusal != nil && refusal.Final || transport.Status(err) == http.StatusForbidden
}

// Sessions lists Livy's sessions and batches, and notes which are idle.
func (c *Cluster) Sessions(ctx context.Context) ([]livy.Session, error) {
	client, err := c.Services.livy(ctx)
	if err != nil {
		return nil, err
	}
	sessions, err := client.List(ctx)
	if err == nil {
		c.Services.lock.Lock()
		defer c.Services.lock.Unlock()
		c.Services.watch.Observe(sessions, c.Now())
	}
	return sessions, err
}

// AskIdleDrivers asks Spark when the sessions that Livy calls idle last ran a job, for as long as the context allows.
func (c *Cluster) AskIdleDrivers(ctx context.Context, s *yarnclient.Snapshot, sessions []livy.Session) {
	for _, session := range sessions {
		if app := s.App(session.AppID); app != nil && session.State == "idle" && ctx.Err() == nil {
			_, _ = c.Spark.Ask(ctx, app, spark.Automatic) // Without an answer it is not called idle.
		}
	}
}

// IdleFor is how long the notebook behind an application has been quiet, or 0 if that is not long enough to call it idle.
func (c *Cluster) IdleFor(appID string) time.Duration {
	var lastJob yarnclient.Maybe[time.Time]
	now := c.Now()
	if facts := c.Spark.Cached(appID); facts != nil && now.Sub(facts.At) < 2*spark.CacheFor {
		lastJob = yarnclient.Known(facts.IdleSince.Or(now))
	}
	c.Services.lock.Lock()
	defer c.Services.lock.Unlock()
	if quiet := c.Services.watch.Quiet(appID, lastJob, now); quiet >= c.Thresholds.IdleAfter {
		return quiet
	}
	return 0
}

// IdleNotebooks is IdleFor for all applications that are idle.
func (c *Cluster) IdleNotebooks(s *yarnclient.Snapshot) map[string]time.Duration {
	idle := map[string]time.Duration{}
	for _, app := range s.Apps {
		if app.State == yarnclient.Running {
			if quiet := c.IdleFor(app.ID); quiet > 0 {
				idle[app.ID] = quiet
			}
		}
	}
	return idle
}

// LookForIdleNotebooks gathers the evidence for IdleFor once, and gives up quickly: it is only ever an extra.
func (c *Cluster) LookForIdleNotebooks(ctx context.Context, s *yarnclient.Snapshot) {
	ctx, cancel := context.WithTimeout(ctx, c.Spark.Timeout+time.Second)
	defer cancel()
	if sessions, err := c.Sessions(ctx); err == nil {
		c.AskIdleDrivers(ctx, s, sessions)
	}
}

func (c *Cluster) serviceActions() action.Services {
	actions := action.Services{Ambari: c.Services.Ambari, Apps: c.Actions}
	if login := c.Services.AmbariLogin; login != nil {
		actions.AmbariUser = login.User
	}
	return actions
}

// StopSessionsPlan plans to end Livy sessions, named as livy.Find takes them.
func (c *Cluster) StopSessionsPlan(ctx context.Context, s *yarnclient.Snapshot, names []string) (action.Plan, error) {
	return c.stopSessionsPlan(ctx, s, names, false)
}

func (c *Cluster) stopSessionsPlan(ctx context.Context, s *yarnclient.Snapshot, names []string, pickedAsIdle bool) (action.Plan, error) {
	sessions, err := c.Sessions(ctx)
	if err != nil {
		return action.Plan{}, err
	}
	var chosen []livy.Session
	var apps []*yarnclient.App
	seen := map[string]bool{}
	for _, name := range names {
		session, err := livy.Find(sessions, name)
		if err != nil {
			return action.Plan{}, err
		}
		if pickedAsIdle && (session.State != "idle" || c.IdleFor(session.AppID) == 0) {
			return action.Plan{}, fmt.Errorf("%s is no longer idle; ask again why the application waits", session.ID())
		}
		if seen[session.ID()] {
			continue
		}
		seen[session.ID()], chosen = true, append(chosen, session)
		if app := s.App(session.AppID); app != nil {
			apps = append(apps, app)
		}
	}
	client, err := c.Services.livy(ctx)
	plan := c.serviceActions().StopSessions(client, chosen, s)
	if len(apps) > 0 {
		plan.Notes = []string{advisor.Frees(apps)}
	}
	return plan, err
}

// SessionRow is a Livy session joined to its application.
type SessionRow struct {
	livy.Session
	Name, Owner string
	MemoryMB    yarnclient.Maybe[int64]
	Idle        time.Duration
}

// SessionRow joins a session to YARN by its application's id, since names are chosen by users.
func (c *Cluster) SessionRow(s *yarnclient.Snapshot, session livy.Session) SessionRow {
	row := SessionRow{Session: session, Name: session.Name, Owner: session.User(), Idle: c.IdleFor(session.AppID)}
	if app := s.App(session.AppID); app != nil {
		row.Name, row.Owner = cmp.Or(row.Name, app.Name), cmp.Or(row.Owner, app.User)
		row.MemoryMB = yarnclient.KnownIf(app.Usage.Known, app.Usage.Value.Held.MB)
	}
	return row
}
