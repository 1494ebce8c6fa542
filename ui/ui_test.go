package ui

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/fixtures/demo"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/ui/paint"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/ambari"
	"github.com/yarntop/yarntop/yarnclient/logs"
	"github.com/yarntop/yarntop/yarnclient/spark"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// user drives the model as Bubble Tea would, against fake servers.
type user struct {
	t        testing.TB
	m        *model
	messages chan tea.Msg
	// outage, when set, answers in the servers' place.
	outage atomic.Pointer[http.HandlerFunc]
}

func clusterAt(name, address string) *ops.Cluster {
	endpoints, _ := yarnclient.ParseEndpoints(address)
	way, _ := transport.New(transport.Options{})
	rm, as := yarnclient.NewClient(yarnclient.Config{Endpoints: endpoints, Transport: way}), func() string { return "ops" }
	services := &ops.Services{LivyURL: address + "/livy", Transport: way, AmbariLogin: &transport.Basic{User: "admin", Forbids: true, Password: func() (string, error) { return demo.Password, nil }}}
	services.Ambari, _ = ambari.NewClient(address, services.AmbariLogin, way)
	services.Ambari.Poll = time.Millisecond
	return &ops.Cluster{
		Name: name, RM: rm, Spark: spark.NewClient(rm, way, services.History), Logs: &logs.Client{RM: rm, Transport: way}, Services: services,
		Runner: action.Runner{ActingAs: as}, Actions: action.Apps{Client: rm, ActingAs: as, Patience: 10 * time.Second},
		Thresholds: advisor.DefaultThresholds, Interval: 20 * time.Millisecond,
	}
}

func open(t testing.TB, servers http.Handler, prepare ...func(*user, *ops.Cluster)) *user {
	u := &user{t: t, messages: make(chan tea.Msg)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if outage := u.outage.Load(); outage != nil {
			(*outage)(w, r)
		} else {
			servers.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	cluster := clusterAt("test", server.URL)
	for _, step := range prepare {
		step(u, cluster)
	}
	u.m = newModel(t.Context(), Options{Terminal: &paint.Terminal{}})
	u.m.start(cluster, u.send)
	u.run(u.m.Init())
	u.update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return u
}

func (u *user) send(message tea.Msg) {
	select {
	case u.messages <- message:
	case <-u.t.Context().Done():
	}
}

func (u *user) run(command tea.Cmd) {
	if command != nil {
		go func() { u.send(command()) }()
	}
}

func (u *user) update(message tea.Msg) {
	if batch, ok := message.(tea.BatchMsg); ok {
		for _, command := range batch {
			u.run(command)
		}
		return
	}
	_, command := u.m.Update(message)
	u.run(command)
}

var namedKeys = map[string]tea.KeyType{"enter": tea.KeyEnter, "esc": tea.KeyEsc, "space": tea.KeySpace, "tab": tea.KeyTab, "ctrl+a": tea.KeyCtrlA, "ctrl+r": tea.KeyCtrlR}

// press takes named keys, and runs of letters that arrive together.
func (u *user) press(keys string) *user {
	for word := range strings.FieldsSeq(keys) {
		if kind, named := namedKeys[word]; named {
			u.update(tea.KeyMsg{Type: kind, Runes: []rune(map[string]string{"space": " "}[word])})
		} else {
			u.update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(word)})
		}
	}
	return u
}

func (u *user) view() string {
	var lines []string
	for _, line := range u.m.frame() {
		lines = append(lines, draw.Colour.Render(line, u.m.width))
	}
	return strings.Join(lines, "\n")
}

func (u *user) screen() string { return ansi.Strip(u.view()) }

// see lets messages in until all the texts are shown. One that starts with "!!" must not be.
func (u *user) see(texts ...string) *user {
	u.t.Helper()
	for deadline := time.After(30 * time.Second); ; {
		screen, met := u.screen(), true
		for _, text := range texts {
			unwanted, absent := strings.CutPrefix(text, "!!")
			met = met && strings.Contains(screen, unwanted) != absent
		}
		if met {
			return u
		}
		select {
		case message := <-u.messages:
			u.update(message)
		case <-deadline:
			u.t.Fatalf("never saw %q:\n%s", texts, screen)
		}
	}
}

// judged is on screen once the demo's causes have arrived.
const judged = "on the AM limit of root.etl"

func TestLoadingEmptyFilteredAndUnreachableDiffer(t *testing.T) {
	cluster := demo.NewCluster(2)
	down := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Log in</html>") })
	u := open(t, cluster.Handler(), func(u *user, _ *ops.Cluster) { u.outage.Store(&down) })
	u.see("Loading from").see("UNREACHABLE", "cannot be reached", "login form", "!!Memory")
	u.outage.Store(nil)
	u.see("No applications are running or waiting", " live ")
	id := cluster.Submit(demo.App{Name: "only", Queue: "default", AM: 1024})
	u.see("only").press("/zzz").see("None of the 1 rows matches", "0 of 1").press("esc").see("only")

	u.press("K").see("y goes ahead")
	u.outage.Store(&down)
	u.see("STALE").press("y").see("nothing is planned from it", "only").press("K").see("!!y goes ahead")
	u.outage.Store(nil)
	if u.see(" live ", "!!STALE"); cluster.State(id) != "RUNNING" {
		t.Error("it was killed from old data")
	}
}

func TestTheCursorAndTheTargetsKeepToTheirApplications(t *testing.T) {
	story := demo.NewStory()
	u := open(t, story.Handler()).see(judged).press("jjj").see("▸▲…0032")
	story.Submit(demo.App{Name: "older", Queue: "etl", AM: 4096, Age: time.Hour})
	u.press("ctrl+r").see("older", "▸▲…0032").press("N").see("NAME↓", "▸▲…0032").press("O K").see("Kill training?", "On test as ops", story.IDs["training"], " ml ")
	story.End(story.IDs["training"], "FINISHED")
	u.press("y").see("had already finished", "enter closes", "!!✓").press("enter").see("!!training", "▸ …0033")
}

func TestAWastefulJobIsMarkedAndItsOwnSettingsAreCopied(t *testing.T) {
	open(t, demo.NewStory().Handler()).see(judged).press("/training enter").see("spare heap").press("s").see("Lower the heap").
		press("c").see("Copied: --conf spark.executor.memory=10g").press("C").see("Copied: --queue default --num-executors 17")
}

func TestALogThatIsFollowedEndsWithItsApplication(t *testing.T) {
	story := demo.NewStory()
	u := open(t, story.Handler()).see(judged).press("/training enter l").see("following")
	serve := story.Handler()
	forgotten := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/logs") {
			http.Error(w, "Unknown container", http.StatusNotFound)
		} else {
			serve.ServeHTTP(w, r)
		}
	})
	u.outage.Store(&forgotten)
	u.see("404")
	story.End(story.IDs["training"], "KILLED")
	u.see("  ended", "!!404")
}

func TestABulkKillNeedsItsCountAndTakesOnlyListedMarks(t *testing.T) {
	story := demo.NewStory()
	u := open(t, story.Handler()).see(judged).press("space space space /user:etl enter").see("3 of 9", "3 marked")
	u.press("K").see("Kill 2 applications?", "!!feature-backfill  ml").press("y enter").see("Not that").press("enter").see("Cancelled")
	u.press("K 2 enter").see("2 done")
	if story.State(story.IDs["hourly-rollup"]) != "KILLED" || story.State(story.IDs["feature-backfill"]) != "ACCEPTED" {
		t.Error("the wrong ones were killed")
	}
}

func TestAWordTypedBlindKillsNothing(t *testing.T) {
	open(t, demo.NewStory().Handler()).see(judged).press("K").see("Kill nightly-etl?").press("a").see("Cancelled", "!!Kill nightly")
}

func TestReadOnlySaysWhy(t *testing.T) {
	open(t, demo.NewStory().Handler(), func(_ *user, c *ops.Cluster) { c.Runner.ReadOnly = true }).see("READ-ONLY", "nightly-etl").press("K").see("nothing can be changed")
}

func TestMovingAndEndedApplications(t *testing.T) {
	u := open(t, demo.NewStory().Handler()).see(judged)
	u.press("m def tab enter").see("Move 1 application to root.default?").press("y").see("✓ moved", "enter closes").press("enter")
	u.press("e /orders enter").see("FAILED", "exited with status 1").press("l").see("stdout", "│Traceback")
}

func TestAnIdleNotebookIsTheFirstThingToEnd(t *testing.T) {
	story := demo.NewStory()
	for _, name := range []string{"nightly-etl", "hourly-rollup", "月次売上レポート"} {
		story.End(story.IDs[name], "KILLED")
	}
	story.Livy.Sessions[0].AppID = story.Submit(demo.App{Name: "forgotten", Queue: "etl", Type: "SPARK", AM: 4096, Age: 9 * time.Hour, Spark: demo.Spark{HeapMB: 512, IdleFor: 2 * time.Hour}})
	story.Submit(demo.App{Name: "late", User: "bi", Queue: "etl", AM: 4096, Age: time.Hour})
	u := open(t, story.Handler())
	u.update(tea.WindowSizeMsg{Width: 160, Height: 50})
	u.see("idle 2h").press("/late enter enter").see("[i] Stop the idle notebook forgotten")
	setState := func(state string) {
		story.Livy.Lock()
		defer story.Livy.Unlock()
		story.Livy.Sessions[0].State = state
	}
	u.press("i").see("Stop 1 Livy session?", "idle application_").press("esc")
	setState("busy")
	u.press("i").see("no longer idle")
}

func TestServices(t *testing.T) {
	story := demo.NewStory()
	u := open(t, story.Handler(), func(_ *user, c *ops.Cluster) { c.Services.AmbariLogin.SetPassword("wrong") })
	u.see(judged).press("4").see("Press p to type").press("p demo").see("****", "!!demo").press("enter").see("SPARK2_THRIFTSERVER")
	if story.Ambari.FailedLogins != 1 {
		t.Errorf("%d logins failed", story.Ambari.FailedLogins)
	}
	u.press("D").see("RECOMMENDED").press("a").see(`"3072m" → "19g"`).press("y").see("✓ saved", "enter closes").press("enter").see("Restart 5 components").press("esc esc")
	u.press("1 /0030 enter K").see("Stop SPARK2_THRIFTSERVER on hn0.example through Ambari", "Kill its application anyway")
	u.press("enter").see("Frees 15.5 GiB").press("thrift enter").see("✓ stopped")
}

func TestAHungAmbariLivyOrDriverDelaysNoKill(t *testing.T) {
	story := demo.NewStory()
	serve := story.Handler()
	u := open(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/ws/") || r.URL.Path == "/conf" {
			serve.ServeHTTP(w, r)
		} else {
			<-r.Context().Done()
		}
	}), func(_ *user, c *ops.Cluster) { c.Spark.Timeout = time.Hour })
	u.see(judged).press("4 1 /0030 enter K j enter").see("y goes ahead").press("y").see("✓ killed")
}

func TestSwitchingClustersDropsAllOfTheOldOne(t *testing.T) {
	other := httptest.NewServer(demo.NewCluster(1).Handler())
	t.Cleanup(other.Close)
	u := open(t, demo.NewStory().Handler())
	u.m.Connect = func(name string) (*ops.Cluster, error) { return clusterAt(name, other.URL), nil }
	u.see(judged).press("space :cluster space dev enter").see("dev · as ops", "No applications", "!!marked", "!!nightly")
}

func TestEveryScreenFitsEveryWindow(t *testing.T) {
	story := demo.NewStory()
	story.Submit(demo.App{Name: "🚀👩‍👩‍👧 名前\x1b[2J\n\t" + strings.Repeat("長", 300), User: "é\r", Queue: "etl", Type: "SPARK", AM: 4096, Age: 99 * time.Hour, Diagnostics: strings.Repeat("x\x1b[31m", 9000)})
	u := open(t, story.Handler()).see(judged)
	for _, step := range [][2]string{
		{"/🚀 enter", "1 of 10"}, {"enter", "Why it waits"}, {"K", "y goes"}, {"esc s", "What fits"}, {"esc esc esc ?", "This screen"}, {"esc !", "Findings"},
		{"esc ctrl+a K", "Type 10"}, {"esc esc /train enter l", "following"}, {"o", "Which log"}, {"esc 2", "GUARANTEE"}, {"3", "FREE SLOT"},
		{"5", "OF THE CLUSTER"}, {"4", "JUPYTER"}, {"t", "RECOMMENDED"}, {":", "tab: apps"},
	} {
		u.update(tea.WindowSizeMsg{Width: 120, Height: 40})
		u.press(step[0]).see(step[1])
		for _, size := range [][2]int{{80, 24}, {250, 70}, {60, 14}, {61, 15}, {113, 17}, {10, 3}} {
			u.update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			view := u.view()
			lines := strings.Split(view, "\n")
			if len(lines) > size[1] || size[0] >= minWidth && len(lines) != size[1] || strings.Contains(view, "\x1b[2J") || strings.ContainsAny(view, "\r\t") {
				t.Fatalf("%q at %v has %d lines:\n%s", step[0], size, len(lines), view)
			}
			for _, line := range lines {
				text := ansi.Strip(line)
				if width := ansi.StringWidth(line); width > size[0] || strings.HasPrefix(text, "│") && (width != size[0] || !strings.HasSuffix(text, "│")) {
					t.Fatalf("%q at %v has a line of %d:\n%s", step[0], size, width, line)
				}
			}
		}
	}
}

func TestALogIsKeptWithinBounds(t *testing.T) {
	var text logText
	for range 40 {
		text.add(strings.Repeat("a line\n", 50_000) + strings.Repeat("x", 300_000))
	}
	if kept := len(strings.Join(text.lines, "")); kept != text.size || kept > logWindow {
		t.Errorf("%d bytes are kept, and counted as %d", kept, text.size)
	}
}

func TestMemoryAndGoroutinesStayFlatOverADayOfChurn(t *testing.T) {
	cluster := demo.NewCluster(10)
	var ahead atomic.Int64
	u := open(t, cluster.Handler(), func(_ *user, c *ops.Cluster) {
		endpoints, _ := yarnclient.ParseEndpoints(c.RM.Endpoint().Root)
		c.RM = yarnclient.NewClient(yarnclient.Config{Endpoints: endpoints, Transport: c.Services.Transport, Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
		c.Spark, c.Interval = spark.NewClient(c.RM, c.Services.Transport, func(context.Context) spark.History { return spark.History{} }), time.Millisecond
	})
	measure := func(minutes int) (heap uint64, goroutines int) {
		for range minutes {
			name := fmt.Sprint("job", ahead.Add(int64(time.Minute))/int64(time.Minute), ".")
			id := cluster.Submit(demo.App{Name: name, Queue: "default", Type: "SPARK", AM: 1024, Executors: 1, Executor: 1024, Cores: 1, Spark: demo.Spark{HeapMB: 512}})
			u.press("ctrl+r").see(name)
			cluster.End(id, "FINISHED")
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc, runtime.NumGoroutine()
	}
	heapBefore, goroutinesBefore := measure(12 * 60)
	heap, goroutines := measure(12 * 60)
	if heap > heapBefore+2<<20 || goroutines > goroutinesBefore+30 {
		t.Errorf("the heap went from %d to %d, and goroutines from %d to %d", heapBefore, heap, goroutinesBefore, goroutines)
	}
}

// BenchmarkKey is Update plus View for one key, with 10,000 applications in a window of 250 by 70.
func BenchmarkKey(b *testing.B) {
	u := open(b, demo.Crowd(10_000).Handler(), func(_ *user, c *ops.Cluster) { c.Interval = time.Hour })
	u.update(tea.WindowSizeMsg{Width: 250, Height: 70})
	u.see("Applications 10000", "apps wait")
	painter := paint.Painter{Out: io.Discard, Theme: &draw.Colour}
	for _, c := range [][2]string{{"move", "j"}, {"end", "G g"}, {"sort by name", "N"}, {"sort by memory", "M"}, {"filter", "/ u 4 2 esc"}, {"screens", "2 3 5 1"}, {"nothing", "x"}} {
		b.Run(c[0], func(b *testing.B) {
			keys := strings.Fields(c[1])
			for i := 0; b.Loop(); i++ {
				_ = painter.Paint(u.press(keys[i%len(keys)]).m.frame(), u.m.width)
			}
			u.press("esc 1 O")
		})
	}
}

// BenchmarkPoll is the cost of each stage of one poll, as the cluster grows tenfold or takes an odd shape.
func BenchmarkPoll(b *testing.B) {
	for _, c := range demo.Crowds {
		apps := c.Apps
		server := httptest.NewServer(c.Build(apps).Handler())
		cluster := clusterAt("bench", server.URL)
		var s *yarnclient.Snapshot
		stage := func(name string, run func()) {
			b.Run(fmt.Sprint(name, "/", c.Shape, "/", apps), func(b *testing.B) {
				for b.ReportAllocs(); b.Loop(); {
					run()
				}
			})
		}
		stage("fetch", func() { s, _ = cluster.Fresh(b.Context(), nil) })
		stage("causes", func() { rankApps(cluster.Thresholds.Analyze(s, nil, nil, s.ListAt)) })
		stage("remedies", func() { (&advisor.Inquiry{Snapshot: s, Now: s.ListAt}).Solve(s.Apps[apps/2]) })
		server.Close()
	}
}
