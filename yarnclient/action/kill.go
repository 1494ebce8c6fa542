package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// ErrNoRESTKill marks a cluster whose web server lets nobody kill, where `yarn application -kill` still can.
var ErrNoRESTKill = errors.New("this ResourceManager refuses every kill over HTTP")

// Guard looks at a target again when its turn comes, and returns why to spare it, or "".
type Guard func(planned, now *yarnclient.App) string

// SpareIfStarted spares an application that was waiting when it was picked and has since begun to run.
func SpareIfStarted(planned, now *yarnclient.App) string {
	if planned.State.Waiting() && !now.State.Waiting() {
		return "it has started since the plan was made"
	}
	return ""
}

// Apps makes the plans that change applications.
type Apps struct {
	Client   *yarnclient.Client
	ActingAs func() string
	// Patience is how long a target gets to reach its state, through a failover if need be.
	Patience time.Duration
}

// Kill plans to kill applications. The guard may be nil.
func (a Apps) Kill(apps []*yarnclient.App, guard Guard) Plan {
	hazards := newHazards(a.Client, apps)
	plan := appsPlan("kill", "Kill", a.steps(apps, func(ctx context.Context, app *yarnclient.App) Outcome { return a.kill(ctx, app, guard, hazards) }))
	plan.guard = guard
	return plan
}

func (Apps) steps(apps []*yarnclient.App, run func(context.Context, *yarnclient.App) Outcome) []Step {
	steps := make([]Step, len(apps))
	for i, app := range apps {
		steps[i] = Step{Target: app.ID, App: app, Run: func(ctx context.Context, _ func(string)) Outcome { return run(ctx, app) }}
	}
	return steps
}

// sighting is what stands in the way of killing a target now. It is empty when nothing does.
type sighting struct {
	ended *yarnclient.App
	// spared says why not to kill it. Danger is set when that is another application, which may yet go.
	spared string
	danger *yarnclient.App
}

func (a Apps) look(ctx context.Context, planned *yarnclient.App, guard Guard, hazards *hazards) (sighting, error) {
	app, err := a.Client.App(ctx, planned.ID)
	switch {
	case err != nil:
		return sighting{}, err
	case app.State.Ended():
		return sighting{ended: app}, nil
	case guard != nil:
		if why := guard(planned, app); why != "" {
			return sighting{spared: why}, nil
		}
	}
	danger, err := hazards.of(ctx, app)
	if danger == nil {
		return sighting{}, err
	}
	return sighting{danger: danger, spared: "on Hadoop 3.3 this kill can crash the ResourceManager while " + danger.ID + " waits on an AM limit; kill or start that one first"}, nil
}

// kill reads, asks and reads back until the application has ended. The guard sees it before every request.
func (a Apps) kill(ctx context.Context, planned *yarnclient.App, guard Guard, hazards *hazards) Outcome {
	// A request that has gone out is worth reading back even after an interrupt.
	linger, cancel := context.WithTimeout(context.WithoutCancel(ctx), a.Patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, cancel) })()

	// asked is set once a request may have taken effect, and stopped once no more may be sent.
	asked, stopped := false, false
	var last error
	for pause := a.Patience / 1000; ; pause = min(2*pause, a.Patience/30) {
		found, err := a.look(linger, planned, guard, hazards)
		switch {
		case found.ended != nil:
			return killOutcome(found.ended.Outcome(), found.ended.State, asked)
		case stopped:
			return gaveUp(true, last)
		case ctx.Err() != nil && !asked:
			return Failure(ctx.Err())
		case found.spared != "" && !asked && (found.danger == nil || !hazards.goesFirst(found.danger, planned)):
			return spared(found.spared)
		case found.spared != "":
			err = errors.New(found.spared)
		case err == nil && ctx.Err() == nil:
			err = a.Client.RequestKill(linger, planned.ID)
			asked = asked || !refused(err)
			if err == nil && a.isKilled(linger, planned.ID) {
				return killOutcome(yarnclient.Killed, yarnclient.Killed, true)
			}
			stopped = transport.Status(err) == http.StatusForbidden || transport.Status(err) == http.StatusMethodNotAllowed
		}
		if refused(err) {
			if err = a.explainRefusal(err, "kill", planned); !asked {
				return Failure(err)
			}
		}
		if linger.Err() == nil {
			last = err
		}
		if !yarnclient.Pause(linger, pause) {
			return gaveUp(asked, errors.Join(last, ctx.Err()))
		}
	}
}

func (a Apps) isKilled(ctx context.Context, id string) bool {
	state, err := a.Client.AppState(ctx, id)
	return err == nil && state == yarnclient.Killed
}

func killOutcome(outcome, state yarnclient.State, asked bool) Outcome {
	switch {
	case state == yarnclient.Killed && asked:
		return Outcome{Status: Done, Message: "killed"}
	case state == yarnclient.Killed:
		return Outcome{Status: Unchanged, Message: "had already ended (KILLED)"}
	}
	return Outcome{Status: Skipped, Message: fmt.Sprintf("had already finished (%s)", outcome)}
}

func gaveUp(asked bool, last error) Outcome {
	if !asked {
		if last == nil {
			last = errors.New("the ResourceManager did not answer in time")
		}
		return Failure(last)
	}
	message := "not confirmed: the request was sent, but the ResourceManager has not reported the application ended"
	if last != nil {
		message += " (" + last.Error() + ")"
	}
	return Outcome{Unconfirmed, message, last}
}

// refused reports whether a request was turned down for a reason that trying again will not change.
func refused(err error) bool {
	return transport.Status(err)/100 == 4 || errors.Is(err, transport.ErrReadOnly) || errors.Is(err, yarnclient.ErrUnknownApp) ||
		errors.As(err, new(*transport.AuthError))
}

func (a Apps) explainRefusal(err error, verb string, app *yarnclient.App) error {
	status, text := transport.Status(err), err.Error()
	switch {
	case verb == "kill" && (status == http.StatusMethodNotAllowed || strings.Contains(text, "default static user") || strings.Contains(text, "Unable to obtain user name")):
		return fmt.Errorf("%w (%w); run: yarn application -kill %s", ErrNoRESTKill, err, app.ID)
	case status == http.StatusForbidden:
		return fmt.Errorf("%s may not %s an application of %s; act as its owner or a queue administrator (%w)", a.ActingAs(), verb, app.User, err)
	}
	return err
}

// KillBy plans kills that one run of another program carries out, for some targets of a plan that was refused.
// Each is looked at again beforehand, and read back from the RM.
func (a Apps) KillBy(original Plan, apps []*yarnclient.App, program func(ctx context.Context, ids []string) error) Plan {
	var once sync.Once
	var failure error
	leftOut, hazards := map[string]Outcome{}, newHazards(a.Client, nil)
	plan := appsPlan("kill", "Kill", a.steps(apps, func(ctx context.Context, app *yarnclient.App) Outcome {
		once.Do(func() {
			var ids []string
			for _, app := range apps {
				switch found, err := a.look(ctx, app, original.guard, hazards); {
				case err != nil:
					leftOut[app.ID] = Failure(err)
				case found.ended != nil:
					leftOut[app.ID] = killOutcome(found.ended.Outcome(), found.ended.State, false)
				case found.spared != "":
					leftOut[app.ID] = spared(found.spared)
				default:
					ids = append(ids, app.ID)
				}
			}
			if len(ids) > 0 {
				failure = program(ctx, ids)
			}
		})
		if outcome, isLeftOut := leftOut[app.ID]; isLeftOut {
			return outcome
		}
		now, err := a.Client.App(context.WithoutCancel(ctx), app.ID)
		if err == nil && now.State.Ended() {
			return killOutcome(now.Outcome(), now.State, true)
		}
		return gaveUp(failure == nil || err != nil || ctx.Err() != nil, cmp.Or(failure, err))
	}))
	plan.Title, plan.together = plan.Title+" with `yarn application -kill`", true
	return plan
}

// UntilServed makes a plan a remedy for an application: its steps go in order, and end early once they are not needed.
func (a Apps) UntilServed(plan Plan, waiting *yarnclient.App) Plan {
	plan.InOrder = true
	// The steps are the fewest that work, so once a target is spared the rest would end for nothing.
	survivor := ""
	for i, step := range plan.Steps {
		plan.Steps[i].Run = func(ctx context.Context, progress func(string)) Outcome {
			now, err := a.Client.App(ctx, waiting.ID)
			switch {
			case err != nil:
				return Failure(err)
			case now.State.Ended() || now.Usage.Value.Containers > waiting.Usage.Value.Containers:
				return spared(waiting.Name + " no longer waits")
			case survivor != "":
				return spared("with " + survivor + " spared, the rest may not start " + waiting.Name + "; look at its remedies again")
			}
			outcome := step.Run(ctx, progress)
			if errors.Is(outcome.Err, errSpared) {
				survivor = step.Target
			}
			return outcome
		}
	}
	return plan
}
