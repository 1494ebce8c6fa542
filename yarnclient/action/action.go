// Package action is the one path of every change: plan, show, confirm, do, read back, log.
// The screen and the subcommands show and confirm a Plan in their own ways, and both hand it to a Runner.
package action

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// MaxInFlight is how many steps of a plan run at once.
const MaxInFlight = 8

// Plan is a change whose targets are fixed.
type Plan struct {
	// Verb names it in the log: "kill", "move", "stop".
	Verb string
	// Title completes a question, as in "Kill 2 applications".
	Title string
	Steps []Step
	// Notes say what it frees, starts or risks.
	Notes []string
	// Phrase is what must be typed to confirm it. When empty, "y" will do.
	Phrase string
	// InOrder runs the steps one after another, and stops at the first that fails.
	InOrder bool
	// Login is set when the change is made under another name than the one that the ResourceManager knows.
	Login string

	guard Guard
	// together marks steps that the first one carries out for all, so that an interrupt must not leave any unread.
	together bool
}

// Step is the change to one target.
type Step struct {
	Target string
	// App is set when the target is an application; Description says what else it is.
	App         *yarnclient.App
	Description string
	// Run makes the change and reads it back. It may report progress on the way.
	Run func(ctx context.Context, progress func(string)) Outcome
}

// Status is how a step ended.
type Status string

// Only Done and Unchanged mean that the target is in the wanted state.
const (
	Done         Status = "done"
	Unchanged    Status = "unchanged"
	Skipped      Status = "skipped"
	Failed       Status = "failed"
	Unconfirmed  Status = "unconfirmed"
	NotAttempted Status = "not-attempted"
	// InProgress is only ever reported on the way.
	InProgress Status = "in-progress"
)

// Outcome is a Status in words, with the error behind a failure.
type Outcome struct {
	Status  Status
	Message string
	Err     error
}

// Failure is the outcome of a step that changed nothing because of an error.
func Failure(err error) Outcome {
	if errors.Is(err, context.Canceled) {
		return Outcome{NotAttempted, "not attempted: interrupted", err}
	}
	return Outcome{Failed, err.Error(), err}
}

var errSpared = errors.New("spared")

// spared is the outcome of a step whose target is left running on purpose.
func spared(why string) Outcome { return Outcome{Skipped, "spared: " + why, errSpared} }

// Reached reports whether the target was read back in the wanted state.
func (o Outcome) Reached() bool { return o.Status == Done || o.Status == Unchanged }

// Runner carries out plans on one cluster.
type Runner struct {
	Cluster  string
	ActingAs func() string
	ReadOnly bool
	Log      *Log // nil keeps none
}

// As names the user that a plan is carried out as.
func (r Runner) As(plan Plan) string { return cmp.Or(plan.Login, r.ActingAs()) }

// Run carries out a plan and returns each step's outcome. It calls report, one call at a time, as steps go on and end.
// Once the context ends no new step starts. The error is about the log alone: a full disk must not stop a kill.
func (r Runner) Run(ctx context.Context, plan Plan, report func(step int, outcome Outcome)) ([]Outcome, error) {
	outcomes := make([]Outcome, len(plan.Steps))
	var lock sync.Mutex
	var logErr error
	var halted atomic.Bool
	record := func(step Step, outcome Outcome) {
		lock.Lock()
		defer lock.Unlock()
		if err := r.Log.append(r, plan, step, outcome); err != nil {
			logErr = err
		}
	}
	tell := func(i int, outcome Outcome) {
		lock.Lock()
		defer lock.Unlock()
		outcomes[i] = outcome
		report(i, outcome)
	}
	var group errgroup.Group
	group.SetLimit(MaxInFlight)
	if plan.InOrder {
		group.SetLimit(1)
	}
	for i, step := range plan.Steps {
		group.Go(func() error {
			var outcome Outcome
			switch {
			case ctx.Err() != nil && !plan.together:
				outcome = Failure(context.Canceled)
			case halted.Load():
				outcome = Outcome{Status: NotAttempted, Message: "not attempted: an earlier step did not succeed"}
			case r.ReadOnly:
				outcome = Failure(transport.ErrReadOnly)
			default:
				record(step, Outcome{Status: InProgress})
				outcome = step.Run(ctx, func(message string) { tell(i, Outcome{Status: InProgress, Message: message}) })
				halted.Store(plan.InOrder && !outcome.Reached() && outcome.Status != Skipped)
			}
			record(step, outcome)
			tell(i, outcome)
			return nil
		})
	}
	_ = group.Wait()
	return outcomes, logErr
}

func appsPlan(verb, title string, steps []Step) Plan {
	plan := Plan{Verb: verb, Title: title + " 1 application", Steps: steps}
	if len(steps) != 1 {
		plan.Phrase = strconv.Itoa(len(steps))
		plan.Title = title + " " + plan.Phrase + " applications"
	}
	return plan
}
