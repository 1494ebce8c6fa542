package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/ambari"
	"github.com/yarntop/yarntop/yarnclient/livy"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// Services makes the plans that go through Ambari and Livy.
type Services struct {
	Ambari     *ambari.Client
	AmbariUser string
	Apps       Apps
}

// ThriftApps are the Thrift Servers' applications in YARN, and the head node of each where that is known.
type ThriftApps struct {
	Apps   []*yarnclient.App
	HostOf map[string]string
}

// On lists the applications of one host.
func (t ThriftApps) On(host string) []*yarnclient.App {
	return slices.DeleteFunc(slices.Clone(t.Apps), func(app *yarnclient.App) bool { return t.HostOf[app.ID] != host })
}

// Order plans a command for components. With onlyRunning, it leaves alone any that is not running when its turn comes.
func (s Services) Order(command ambari.Command, components []ambari.Component, thrift ThriftApps, onlyRunning bool) Plan {
	watch := &thriftWatch{ThriftApps: thrift, apps: s.Apps}
	plan := Plan{Verb: string(command), Login: s.AmbariUser}
	for _, component := range components {
		plan.Steps = append(plan.Steps, Step{
			Target: component.Name + "@" + component.Host, Description: "before: " + component.Condition(),
			Run: func(ctx context.Context, progress func(string)) Outcome {
				return s.order(ctx, command, component, onlyRunning, watch, progress)
			},
		})
	}
	return plan
}

func (s Services) order(ctx context.Context, command ambari.Command, planned ambari.Component, onlyRunning bool, watch *thriftWatch, progress func(string)) Outcome {
	before, err := s.Ambari.Reread(ctx, planned)
	wanted, done := ambari.Started, map[ambari.Command]string{ambari.Stop: "stopped", ambari.Start: "started", ambari.Restart: "restarted"}[command]
	if command == ambari.Stop || planned.IsClient() {
		wanted = ambari.Stopped
	}
	switch {
	case err != nil:
		return Failure(err)
	case before.State != ambari.Started && before.State != ambari.Stopped:
		return Failure(fmt.Errorf("it is %s in Ambari; try again once it is started or stopped", before.State))
	case onlyRunning && before.State != wanted:
		return Outcome{Status: Unchanged, Message: "left " + before.Condition()}
	case command == ambari.Start && before.State == wanted, command == ambari.Stop && before.State == wanted && before.Desired == wanted:
		return Outcome{Status: Unchanged, Message: "was already " + done}
	}
	// Ambari's scripts may take ten minutes.
	ctx, cancel := context.WithTimeout(ctx, 25*s.Apps.Patience)
	defer cancel()
	orderErr := s.Ambari.Order(ctx, command, planned, func(percent int) { progress(fmt.Sprintf("Ambari is at %d%%", percent)) })
	after, err := s.Ambari.Reread(ctx, planned)
	failed := errors.As(orderErr, new(*ambari.TaskError)) || transport.Status(orderErr) != 0 || refused(orderErr)
	switch {
	case err != nil && failed:
		return Failure(orderErr)
	case err != nil:
		return Outcome{Unconfirmed, "not confirmed: " + strings.ReplaceAll(errors.Join(orderErr, err).Error(), "\n", "; "), err}
	case failed, errors.Is(orderErr, ambari.ErrNothingQueued) && (after.State != wanted || command == ambari.Restart):
		return Failure(fmt.Errorf("%w; it is now %s", orderErr, after.Condition()))
	case orderErr != nil && !errors.Is(orderErr, ambari.ErrNothingQueued):
		return Outcome{Unconfirmed, fmt.Sprintf("not confirmed: %v; it is now %s", orderErr, after.Condition()), orderErr}
	case after.State != wanted:
		return Failure(fmt.Errorf("the request completed, but it is now %s", after.Condition()))
	case !planned.IsThrift():
		return Outcome{Status: Done, Message: done}
	}
	progress(done + " in Ambari; waiting for YARN")
	seen, err := watch.confirm(ctx, planned.Host, before.State == ambari.Started, command != ambari.Stop)
	if err != nil {
		return Outcome{Unconfirmed, fmt.Sprintf("%s in Ambari, but %v", done, err), err}
	}
	return Outcome{Status: Done, Message: done + "; " + seen}
}

// thriftWatch reads back in YARN what Ambari did. An application counts for one host only.
type thriftWatch struct {
	ThriftApps
	apps    Apps
	claimed sync.Map
}

func (w *thriftWatch) claim(app *yarnclient.App) bool {
	_, taken := w.claimed.LoadOrStore(app.ID, true)
	return !taken
}

func (w *thriftWatch) confirm(ctx context.Context, host string, shouldEnd, shouldStart bool) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 4*w.apps.Patience)
	defer cancel()
	own := w.On(host)
	candidates := own
	if len(own) == 0 {
		candidates = w.On("")
	}
	shouldEnd = shouldEnd && len(candidates) > 0
	seen := []string{}
	for {
		live, err := w.apps.Client.Apps(ctx, yarnclient.AppQuery{States: yarnclient.LiveStates})
		among := func(apps []*yarnclient.App) func(*yarnclient.App) bool {
			return func(app *yarnclient.App) bool {
				return slices.ContainsFunc(apps, func(other *yarnclient.App) bool { return other.ID == app.ID })
			}
		}
		for _, app := range candidates {
			if err == nil && shouldEnd && !among(live)(app) && !slices.ContainsFunc(own, among(live)) && w.claim(app) {
				shouldEnd, seen = false, append(seen, app.ID+" has ended")
			}
		}
		for _, app := range live {
			if shouldStart && app.IsThriftServer() && app.State == yarnclient.Running && !among(w.Apps)(app) && w.claim(app) {
				shouldStart, seen = false, append(seen, app.ID+" is running")
			}
		}
		switch {
		case !shouldEnd && !shouldStart && len(seen) == 0:
			return "it held nothing in YARN", nil
		case !shouldEnd && !shouldStart:
			return strings.Join(seen, " and "), nil
		case yarnclient.Pause(ctx, w.apps.Patience/15):
		case shouldEnd:
			return "", errors.New("its application was not seen to end in YARN")
		default:
			return "", errors.New("no new application was seen running in YARN; `yarntop why` tells if one waits")
		}
	}
}

// Reconfigure plans to save edits of one service. Its notes are the diff.
func (s Services) Reconfigure(service string, edits []ambari.Edit) Plan {
	var diff []string
	for _, edit := range edits {
		diff = append(diff, edit.Diff()...)
	}
	// The log gets the types and not the diff, since an option line can hold a secret.
	var types []string
	for _, edit := range edits {
		types = append(types, edit.To.Type)
	}
	return Plan{Verb: "reconfigure", Title: "Change the configuration of " + service, Notes: diff, Login: s.AmbariUser, Steps: []Step{{
		Target: service, Description: strings.Join(types, ", "),
		Run: func(ctx context.Context, _ func(string)) Outcome {
			switch err := s.Ambari.Save(ctx, edits); {
			case errors.Is(err, ambari.ErrNotReadBack):
				return Outcome{Unconfirmed, err.Error(), err}
			case err != nil:
				return Failure(err)
			}
			return Outcome{Status: Done, Message: "saved as " + edits[0].To.Tag}
		},
	}}}
}

// StopSessions plans to end Livy sessions. One that was idle when it was picked is spared if it has since become busy.
func (s Services) StopSessions(client *livy.Client, sessions []livy.Session, snapshot *yarnclient.Snapshot) Plan {
	plan := Plan{Verb: "stop", Title: "Stop 1 Livy session"}
	if len(sessions) != 1 {
		plan.Phrase = fmt.Sprint(len(sessions))
		plan.Title = "Stop " + plan.Phrase + " Livy sessions"
	}
	for _, session := range sessions {
		plan.Steps = append(plan.Steps, Step{
			Target: session.ID(), App: snapshot.App(session.AppID), Description: strings.TrimSpace(session.State + " " + session.AppID),
			Run: func(ctx context.Context, _ func(string)) Outcome { return s.stopSession(ctx, client, session) },
		})
	}
	return plan
}

func (s Services) stopSession(ctx context.Context, client *livy.Client, planned livy.Session) Outcome {
	// Numbers start again when Livy restarts, so the application must match too.
	find := func(ctx context.Context) (livy.Session, bool, error) {
		sessions, err := client.List(ctx)
		now, missing := livy.Find(sessions, planned.ID())
		return now, missing == nil && (now.AppID == planned.AppID || planned.AppID == ""), err
	}
	now, listed, err := find(ctx)
	switch {
	case err != nil:
		return Failure(err)
	case !listed:
		return Outcome{Status: Skipped, Message: "had already gone from Livy"}
	case planned.State == "idle" && now.State == "busy":
		return spared("it has begun to run a cell since the plan was made")
	}
	deleteErr := client.Delete(ctx, now)
	if refused(deleteErr) {
		return Failure(deleteErr)
	}
	ctx, cancel := context.WithTimeout(ctx, s.Apps.Patience)
	defer cancel()
	for problem := ""; ; {
		if _, listed, err := find(ctx); err != nil || listed {
			if problem = "Livy has not dropped it"; deleteErr != nil {
				problem += " (" + deleteErr.Error() + ")"
			}
		} else if now.AppID == "" {
			return Outcome{Status: Done, Message: "stopped; it had no application in YARN"}
		} else if state, err := s.Apps.Client.AppState(ctx, now.AppID); state.Ended() || errors.Is(err, yarnclient.ErrUnknownApp) {
			return Outcome{Status: Done, Message: "stopped; " + now.AppID + " has ended"}
		} else {
			problem = "Livy has dropped it, but " + now.AppID + " was not seen to end"
		}
		if !yarnclient.Pause(ctx, min(s.Apps.Patience/30, 500*time.Millisecond)) {
			return Outcome{Status: Unconfirmed, Message: "not confirmed: " + problem}
		}
	}
}
