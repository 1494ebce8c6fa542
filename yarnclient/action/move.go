package action

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// Move plans to move applications to a leaf queue that the caller has checked. The guard may be nil.
func (a Apps) Move(apps []*yarnclient.App, scheduler *yarnclient.Scheduler, to *yarnclient.Queue, guard Guard) Plan {
	plan := appsPlan("move", "Move", a.steps(apps, func(ctx context.Context, planned *yarnclient.App) Outcome {
		app, err := a.Client.App(ctx, planned.ID)
		switch {
		case err != nil:
			return Failure(err)
		case app.State.Ended():
			return Outcome{Status: Skipped, Message: fmt.Sprintf("had already finished (%s)", app.Outcome())}
		case scheduler.Queue(app.Queue) == to:
			return Outcome{Status: Unchanged, Message: "was already in " + to.Path}
		case guard != nil && guard(planned, app) != "":
			return Outcome{Status: Skipped, Message: "left: " + guard(planned, app)}
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), a.Patience)
		defer cancel()
		refusal := a.Client.RequestMove(ctx, app.ID, scheduler, to)
		app, err = a.Client.App(ctx, app.ID)
		switch {
		case err == nil && scheduler.Queue(app.Queue) == to:
			return Outcome{Status: Done, Message: "moved to " + to.Path}
		case err == nil && errors.As(refusal, new(*transport.ConnectionError)):
			return Outcome{Unconfirmed, fmt.Sprintf("not confirmed: %v; so far it is still in %s", refusal, app.Queue), refusal}
		case refusal != nil && (err == nil || refused(refusal)):
			return Failure(fmt.Errorf("not moved: %w", a.explainRefusal(refusal, "move", planned)))
		case err != nil:
			return Outcome{Unconfirmed, "not confirmed: " + err.Error(), err}
		}
		return Outcome{Status: Failed, Message: "not moved: it is still in " + app.Queue}
	}))
	plan.Title += " to " + to.Path
	for i := range plan.Steps {
		plan.Steps[i].Description = "to " + to.Path
	}
	return plan
}

// AwaitStart watches an application that a remedy was meant to help, and says in words whether it did.
func (a Apps) AwaitStart(ctx context.Context, before *yarnclient.App) (started bool, message string) {
	ctx, cancel := context.WithTimeout(ctx, a.Patience/2)
	defer cancel()
	message = "could not be read back"
	for {
		app, err := a.Client.App(ctx, before.ID)
		switch {
		case err != nil:
		case app.State.Ended():
			return false, "has ended (" + string(app.Outcome()) + ")"
		case before.State == yarnclient.Running && app.Usage.Value.Containers > before.Usage.Value.Containers:
			return true, "is getting containers"
		case before.State.Waiting() && app.State == yarnclient.Running:
			return true, "has started"
		case before.State.Waiting() && app.AMAllocated:
			started, message = true, "has its ApplicationMaster's container and is starting"
		default:
			message = fmt.Sprintf("is still waiting after %v", a.Patience/2)
		}
		if !yarnclient.Pause(ctx, min(a.Patience/30, 500*time.Millisecond)) {
			return started, message
		}
	}
}
