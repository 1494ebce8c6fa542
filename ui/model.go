package ui

import (
	"context"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/poll"
)

// screen is what fills the space between header and footer.
type screen interface {
	bindings() []binding
	view(width, height int) []draw.Line
	// back undoes one level within the screen, and reports whether there was one.
	back() bool
	// refresh is called, while it is shown, after each poll and, above the main screens, every second.
	refresh()
}

// overlay takes all keys while it is open.
type overlay interface {
	press(tea.KeyMsg)
	view(width, height int) []draw.Line
}

// model is the root of the screen. Only Update changes it; work in the background hands back a function for Update to call.
type model struct {
	Options
	root          context.Context
	send          func(tea.Msg)
	commands      []tea.Cmd
	unfinished    sync.WaitGroup
	width, height int
	timer         *time.Timer
	beatAt        time.Time

	*attachment
	overlay   overlay
	prompt    *prompt
	notice    draw.Span
	noticeAt  time.Time
	recording *recording
}

// attachment is all that belongs to one cluster, and is dropped on a switch.
type attachment struct {
	ctx      context.Context
	detach   context.CancelFunc
	cluster  *ops.Cluster
	poller   *poll.Poller
	overview ops.Overview
	history  history

	apps     *appsScreen
	services *servicesScreen
	tabs     []screen
	tab      int
	stack    []screen
}

// outcome is the result of background work, for the attachment that asked for it or, without one, for any.
type outcome struct {
	attachment *attachment
	apply      func()
}

type tick struct{}

func newModel(ctx context.Context, options Options) *model {
	return &model{Options: options, root: ctx}
}

// start shows the first cluster. Messages from the background go through send.
func (m *model) start(cluster *ops.Cluster, send func(tea.Msg)) {
	m.send, m.timer = send, time.AfterFunc(time.Second, func() { send(tick{}) })
	m.attach(cluster)
}

// attach shows a cluster, in place of any other.
func (m *model) attach(cluster *ops.Cluster) {
	if m.attachment != nil {
		m.detach()
	}
	v := &attachment{cluster: cluster, poller: poll.New(cluster.RM, cluster.Interval), history: history{}}
	v.ctx, v.detach = context.WithCancel(m.root)
	m.attachment = v
	v.apps, v.services = newAppsScreen(m), newServicesScreen(m)
	v.tabs = []screen{v.apps, newQueuesScreen(m), newNodesScreen(m), v.services, newUsersScreen(m)}
	m.background(func(ctx context.Context) func() {
		var last ops.Overview
		var rows []*appRow
		cluster.Watch(ctx, v.poller, func(overview ops.Overview) {
			if overview.Report != last.Report {
				last, rows = overview, rankApps(overview.Report)
			}
			ranked := rows
			m.send(outcome{v, func() { m.show(overview, ranked) }})
		})
		return nil
	})
}

func (m *model) show(overview ops.Overview, rows []*appRow) {
	changed := overview.Report != m.overview.Report
	m.overview = overview
	if changed {
		m.apps.setRows(rows)
	}
	if overview.Err == nil {
		m.history.sample(overview.Report, overview.CountedAt)
	}
	m.beat()
}

// background runs work off the main loop. What it returns, unless nil, is then called on the loop.
func (m *model) background(work func(ctx context.Context) func()) {
	v := m.attachment
	m.commands = append(m.commands, func() tea.Msg {
		defer m.Terminal.ReleaseOnPanic()
		return outcome{v, work(v.ctx)}
	})
}

func (m *model) flush() tea.Cmd {
	commands := m.commands
	m.commands = nil
	return tea.Batch(commands...)
}

// beat has the screen look at the time, and at what it fetches by itself.
func (m *model) beat() {
	m.beatAt = time.Now()
	m.services.poll()
	m.top().refresh()
}

// armTick sets the timer that beats when no poll has. On a plain list the polls come often enough, and each wakeup costs CPU.
func (m *model) armTick() {
	every := time.Second
	if len(m.stack) == 0 && m.overlay == nil && !m.stale() {
		every = 2500 * time.Millisecond
	}
	wait := every - time.Since(m.beatAt)
	if !m.stale() && m.cluster.Replay == nil {
		wait = min(wait, m.freshFor())
	}
	m.timer.Reset(wait)
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return m.flush() }

// Update implements tea.Model.
func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	defer m.Terminal.ReleaseOnPanic()
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
		m.Terminal.Reset()
	case tea.KeyMsg:
		m.press(message)
	case outcome:
		if (message.attachment == nil || message.attachment == m.attachment) && message.apply != nil {
			message.apply()
		}
	case tick:
		m.beat()
	}
	m.armTick()
	return m, m.flush()
}

func (m *model) top() screen {
	if len(m.stack) > 0 {
		return m.stack[len(m.stack)-1]
	}
	return m.tabs[m.tab]
}

func (m *model) push(s screen) {
	m.stack = append(m.stack, s)
	s.refresh()
}

func (m *model) switchTab(tab int) {
	m.tab, m.stack = tab, nil
	m.top().refresh()
}

func (m *model) say(style draw.Style, text string) { m.notice, m.noticeAt = style.Of(text), time.Now() }

// snapshot is the last good one, or nil.
func (v *attachment) snapshot() *yarnclient.Snapshot {
	if v.overview.Report == nil {
		return nil
	}
	return v.overview.Report.Snapshot
}

// freshFor is how much longer what is shown can be taken for the present. An RM that has been slow gets longer to answer.
func (v *attachment) freshFor() time.Duration {
	const grace, mostForSlowness = 3 * time.Second, 10 * time.Second
	return v.cluster.Interval + grace + min(2*v.overview.Took, mostForSlowness) - v.cluster.Now().Sub(v.overview.CountedAt).Abs()
}

func (v *attachment) stale() bool {
	return v.overview.Err != nil || v.cluster.Replay == nil && v.freshFor() <= 0
}

// now is the time by which ages are shown. It stands still in an outage, as the data does.
func (v *attachment) now() time.Time {
	if v.stale() {
		return v.overview.CountedAt
	}
	return v.cluster.Now()
}

// mayChange reports whether a change can be planned now, and otherwise says why not.
func (m *model) mayChange() bool {
	switch {
	case m.cluster.Replay != nil:
		m.say(draw.Warn, "This is a recording: nothing can be changed.")
	case m.cluster.Runner.ReadOnly:
		m.say(draw.Warn, "Read-only: nothing can be changed on this cluster.")
	case m.stale():
		m.say(draw.Warn, "The data is old, so nothing is planned from it. Wait for the ResourceManager.")
	default:
		return true
	}
	return false
}

// finishBeforeExit is background for work that must reach its end, such as writing the action log.
func (m *model) finishBeforeExit(work func(ctx context.Context) func()) {
	v, result := m.attachment, make(chan func(), 1)
	m.unfinished.Go(func() {
		defer m.Terminal.ReleaseOnPanic()
		result <- work(v.ctx)
	})
	m.background(func(context.Context) func() { return <-result })
}
