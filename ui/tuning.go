package ui

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient/action"
)

// tuningScreen shows and changes Spark settings that Ambari keeps.
type tuningScreen struct {
	pager
	subject ops.Subject
	service string
	tuning  *ops.Tuning
	err     error
	// loads counts the requests, so that only the latest one's reply is shown.
	loads, apps int64
	readAt      time.Time
}

func (m *model) openTuning(subject ops.Subject, service string) {
	s := &tuningScreen{pager: pager{m: m}, subject: subject, service: service}
	m.push(s)
	s.load(0)
}

func (s *tuningScreen) load(apps int64) {
	s.loads, s.apps = s.loads+1, apps
	cluster, load := s.m.cluster, s.loads
	s.m.background(func(ctx context.Context) func() {
		tuning, err := cluster.Tuning(ctx, s.subject, s.service, min(apps, sizing.MaxApps))
		return func() {
			if load == s.loads {
				s.tuning, s.err, s.readAt = tuning, err, time.Now()
			}
		}
	})
}

func (s *tuningScreen) reload() { s.load(s.apps) }

func (s *tuningScreen) bindings() []binding {
	loaded := func(run func()) func() {
		return func() {
			if s.tuning != nil {
				run()
			}
		}
	}
	return s.keys(
		bind("a", "apply", "apply the recommended values; shows the diff first", loaded(func() { s.set(s.tuning.Suggestions()) })),
		bind("e", "edit", "set one value", loaded(s.edit)),
		bind("+ =", "apps", "recommend for one more application at once", loaded(func() { s.load(s.tuning.Fit.Options.Apps + 1) })),
		bind("-", "", "recommend for one fewer", loaded(func() { s.load(max(1, s.tuning.Fit.Options.Apps-1)) })),
		bind("u", "undo", "take back the last change", loaded(func() {
			service := s.tuning.Service
			s.change(func(ctx context.Context, cluster *ops.Cluster) (action.Plan, error) {
				return cluster.UndoPlan(ctx, s.subject, service)
			})
		})),
	)
}

func (s *tuningScreen) edit() {
	choice := &chooser{m: s.m, title: "Which value?"}
	for _, setting := range s.tuning.Settings {
		choice.options = append(choice.options, option{fmt.Sprintf("%-18s %s", setting.Flag, setting.Current.Or("not set")), func() {
			s.m.ask(&prompt{label: fmt.Sprintf("%s (now %s, recommended %s): ", setting.Flag, setting.Current.Or("not set"), setting.Suggested.Or("none")), done: func(text string) {
				if value, err := ops.ParseSetting(setting.Flag, strings.TrimSpace(text)); err != nil {
					s.m.say(draw.Bad, setting.Flag+": "+err.Error())
				} else {
					s.set(map[string]string{setting.Flag: value})
				}
			}})
		}})
	}
	s.m.overlay = choice
}

func (s *tuningScreen) set(values map[string]string) {
	if tuning := s.tuning; tuning != nil {
		s.change(func(ctx context.Context, cluster *ops.Cluster) (action.Plan, error) {
			return cluster.TunePlan(ctx, tuning, values)
		})
	}
}

// change confirms a plan and, once it is saved, offers the restarts that apply it.
func (s *tuningScreen) change(plan func(context.Context, *ops.Cluster) (action.Plan, error)) {
	if !s.m.mayChange() {
		return
	}
	service, apps := s.tuning.Service, s.tuning.Fit.Options.Apps
	s.m.prepare("Ambari", plan).next = func() {
		s.load(apps)
		s.m.prepare("Restart", func(ctx context.Context, cluster *ops.Cluster) (action.Plan, error) {
			return cluster.RestartPlan(ctx, s.subject, service, false)
		}).ifCancelled = "Saved, but not in effect until they are restarted."
	}
}

func (*tuningScreen) refresh() {}

func (s *tuningScreen) view(width, height int) []draw.Line {
	title := map[ops.Subject]string{ops.Thrift: "Thrift Server sizes", ops.Defaults: "Spark's default sizes"}[s.subject]
	return s.draw(title+asOf(s.readAt), width, height, func(page *draw.Page) {
		switch {
		case s.err != nil:
			page.Wrap(draw.Plain.Of(""), draw.Warn.Of(s.err.Error()))
		case s.tuning == nil:
			page.Add(draw.Faint.Of("Asking Ambari…"))
		default:
			s.tuning.Write(page)
		}
	})
}
