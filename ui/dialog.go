package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
)

type phase uint8

const (
	preparing phase = iota
	asking
	running
	over
)

// dialog shows a plan, has it confirmed, and reports how it went.
type dialog struct {
	m     *model
	phase phase
	plan  action.Plan
	// helps is the application that a remedy is for. Afterwards the dialog says whether it started.
	helps *yarnclient.App
	// next follows once a plan that succeeded has been dismissed.
	next func()
	// ifCancelled replaces the usual notice.
	ifCancelled string

	typed     string
	mistyped  bool
	offset    int
	outcomes  []action.Outcome
	afterword []draw.Span
	interrupt context.CancelFunc
	// final is written by the runner's goroutine, and read only after it has ended.
	final []action.Outcome
}

// confirm opens the dialog on a plan whose targets are known.
func (m *model) confirm(plan action.Plan) *dialog {
	d := &dialog{m: m, phase: asking, plan: plan}
	m.overlay = d
	return d
}

// prepare opens the dialog while a plan is being made. Keys typed ahead cannot confirm it.
func (m *model) prepare(title string, plan func(context.Context, *ops.Cluster) (action.Plan, error)) *dialog {
	d, cluster := &dialog{m: m, plan: action.Plan{Title: title}}, m.cluster
	m.overlay = d
	m.background(func(ctx context.Context) func() {
		made, err := plan(ctx, cluster)
		return func() {
			switch {
			case err != nil:
				d.phase, d.afterword = over, []draw.Span{draw.Bad.Of("Nothing was changed: " + err.Error())}
			case len(made.Steps) == 0:
				d.close()
			default:
				d.phase, d.plan = asking, made
			}
		}
	})
	return d
}

func (d *dialog) close() {
	if d.m.overlay == d {
		d.m.overlay = nil
	}
}

func (d *dialog) press(pressed tea.KeyMsg) {
	name := pressed.String()
	if by := map[string]int{"down": 1, "up": -1, "pgdown": 10, "pgup": -10}[name]; by != 0 {
		d.offset += by
		return
	}
	switch d.phase {
	case preparing:
		if name == "esc" || name == "ctrl+c" {
			d.close()
		}
	case asking:
		d.answer(pressed)
	case running:
		if name == "ctrl+c" || name == "esc" {
			d.interrupt()
		}
	case over:
		switch name {
		case "ctrl+c":
			d.m.quit()
		case "enter", "esc", "q":
			d.dismiss()
		}
	}
}

func (d *dialog) answer(pressed tea.KeyMsg) {
	phrase := d.plan.Phrase
	switch name := pressed.String(); {
	case d.m.width < minWidth || d.m.height < minHeight:
		d.cancel() // What cannot be read cannot be confirmed.
	case phrase == "" && name == "y", phrase != "" && name == "enter" && d.typed == phrase:
		d.start()
	case name == "enter" && d.typed != "":
		d.typed, d.mistyped = "", true
	case name == "enter" || name == "esc" || name == "ctrl+c":
		d.cancel()
	case phrase == "" && (pressed.Type == tea.KeyRunes || pressed.Type == tea.KeySpace):
		d.cancel() // Otherwise a word that was typed blind, with a K and later a y in it, would kill.
	case name == "backspace":
		d.typed = d.typed[:max(0, len(d.typed)-1)]
	case phrase != "" && len(name) == 1 && len(d.typed) < 20:
		d.typed += strings.ToLower(name)
	}
}

func (d *dialog) cancel() {
	d.close()
	d.m.say(draw.Faint, cmp.Or(d.ifCancelled, "Cancelled: nothing was changed."))
}

func (d *dialog) dismiss() {
	d.close()
	cluster := d.m.cluster
	if refused := ops.RefusedOverHTTP(d.plan, d.outcomes); len(refused) > 0 && cluster.StockKill != nil {
		d.m.confirm(cluster.StockKillPlan(d.plan, refused))
	} else if d.next != nil && len(d.outcomes) > 0 && d.outcomes[0].Reached() {
		d.next()
	}
}

func (d *dialog) start() {
	m, v := d.m, d.m.attachment
	if !m.mayChange() {
		d.close()
		return
	}
	ctx, interrupt := context.WithCancel(v.ctx)
	d.phase, d.interrupt, d.outcomes = running, interrupt, slices.Repeat([]action.Outcome{{Status: action.InProgress, Message: "waiting"}}, len(d.plan.Steps))
	m.apps.table.ClearMarks()
	m.services.table.ClearMarks()
	plan := d.plan
	m.finishBeforeExit(func(context.Context) func() {
		defer interrupt()
		outcomes, logErr := v.cluster.Runner.Run(ctx, plan, func(i int, o action.Outcome) { m.send(outcome{v, func() { d.outcomes[i] = o }}) })
		d.final = outcomes
		return func() { d.finish(outcomes, logErr) }
	})
}

func (d *dialog) finish(outcomes []action.Outcome, logErr error) {
	d.phase, d.outcomes = over, outcomes
	if len(outcomes) > 1 {
		d.afterword = append(d.afterword, draw.Bold.Of(ops.Tally(outcomes)+"."))
	}
	if logErr != nil {
		d.afterword = append(d.afterword, draw.Bad.Of(logErr.Error()))
	}
	d.m.refreshAll()
	if d.helps == nil || !slices.ContainsFunc(outcomes, action.Outcome.Reached) {
		return
	}
	at, actions, poller := len(d.afterword), d.m.cluster.Actions, d.m.poller
	d.afterword = append(d.afterword, draw.Faint.Of("Watching whether "+d.helps.Name+" starts…"))
	d.m.background(func(ctx context.Context) func() {
		started, text := actions.AwaitStart(ctx, d.helps)
		poller.Refresh()
		return func() {
			d.afterword[at] = map[bool]draw.Style{true: draw.Good, false: draw.Warn}[started].Of(d.helps.Name + " " + text + ".")
			d.m.say(d.afterword[at].Style, d.afterword[at].Text)
		}
	})
}

// targets lists the steps. Afterwards, those that need attention come first.
func (d *dialog) targets(width int, outcomes []action.Outcome) []draw.Line {
	page := draw.NewPage(width)
	for _, reached := range []bool{false, true} {
		for i, step := range d.plan.Steps {
			if outcomes == nil && !reached {
				page.Add(ops.StepLine(step, width)...)
			} else if outcomes != nil && outcomes[i].Reached() == reached {
				page.Add(ops.StepLine(step, width)...)
				page.Wrap(draw.Plain.Of("  "), ops.OutcomeSpan(outcomes[i]))
			}
		}
	}
	return page.Lines
}

func (d *dialog) view(width, height int) []draw.Line {
	inner := width - 4
	below := draw.NewPage(inner)
	var keys draw.Line
	switch d.phase {
	case preparing:
		below.Add(draw.Faint.Of("Reading the present state…"))
		keys = draw.Line{draw.Plain.Of("esc cancels")}
	case asking:
		for _, note := range d.plan.Notes {
			below.Item(draw.Plain.Of(""), note)
		}
		keys = draw.Line{draw.Key.Of("y"), draw.Plain.Of(" goes ahead · enter, esc or any other letter cancels")}
		if d.plan.Phrase != "" {
			keys = draw.Line{draw.Plain.Of("Type "), draw.Key.Of(d.plan.Phrase), draw.Plain.Of(" and enter to go ahead; esc cancels: " + d.typed), draw.Selected.Of(" ")}
			if d.mistyped {
				keys[0] = draw.Warn.Of("Not that. Type ")
			}
		}
	case running:
		keys = draw.Line{draw.Plain.Of("Working… ctrl+c starts no more")}
	case over:
		for _, span := range d.afterword {
			below.Wrap(draw.Plain.Of(""), span)
		}
		keys = draw.Line{draw.Plain.Of("enter closes")}
	}
	// The notes stay in sight below the targets, unless they are so long that they must scroll with them.
	list, fixed := d.targets(inner, d.outcomes), append([]draw.Line{nil}, below.Lines...)
	if len(fixed) > (height-4)/2 {
		list, fixed = append(list, fixed...), nil
	}
	room := max(1, height-4-len(fixed))
	var remark draw.Line
	d.offset = max(0, min(d.offset, len(list)-room))
	if len(list) > room {
		remark = draw.Line{draw.Warn.Of(fmt.Sprintf("%d more lines: scroll with ↑ ↓", len(list)-room))}
		list = list[d.offset : d.offset+room]
	}
	where := draw.Line{draw.Plain.Of("On "), draw.Bold.Of(d.m.cluster.Name), draw.Plain.Of(" as " + d.m.cluster.Runner.As(d.plan))}
	body := slices.Concat([]draw.Line{where}, list, fixed, []draw.Line{keys})
	title, frame := d.plan.Title, draw.Accent
	if d.phase == asking {
		title, frame = title+"?", draw.Bad
	}
	return draw.Box(draw.Line{draw.Bold.Of(title)}, remark, draw.Indent(body, 1), width, min(height, len(body)+2), frame)
}

// farewell is the report of a change that was still on screen when the program ended.
func (d *dialog) farewell() []draw.Line {
	if d.final == nil {
		return nil
	}
	return append(d.targets(200, d.final), draw.Line{draw.Bold.Of(ops.Tally(d.final) + ".")})
}
