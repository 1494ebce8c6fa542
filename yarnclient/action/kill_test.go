package action

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/yarntop/yarntop/fixtures/demo"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

func actionsOn(t testing.TB, handler http.Handler, patience time.Duration) (Apps, func()) {
	server := httptest.NewServer(handler)
	endpoints, _ := yarnclient.ParseEndpoints(server.URL)
	way, _ := transport.New(transport.Options{})
	client := yarnclient.NewClient(yarnclient.Config{Endpoints: endpoints, Transport: way})
	t.Cleanup(server.Close)
	return Apps{Client: client, ActingAs: func() string { return "ops" }, Patience: patience}, server.Close
}

func listed(t *testing.T, actions Apps) []*yarnclient.App {
	apps, err := actions.Client.Apps(t.Context(), yarnclient.AppQuery{States: yarnclient.LiveStates})
	if err != nil {
		t.Fatal(err)
	}
	return apps
}

func run(ctx context.Context, plan Plan) []Outcome {
	outcomes, _ := Runner{}.Run(ctx, plan, func(int, Outcome) {})
	return outcomes
}

func TestOnlyAKillIsCalledKilled(t *testing.T) {
	story := demo.NewStory()
	actions, _ := actionsOn(t, story.Handler(), time.Minute)
	apps := listed(t, actions)
	story.End(story.IDs["training"], "FINISHED") // This starts feature-backfill.
	story.End(story.IDs["livy-session-4"], "KILLED")
	want := map[string]string{
		"training": "skipped: had already finished (FINISHED)", "livy-session-4": "unchanged: had already ended (KILLED)",
		"feature-backfill": "skipped: spared: it has started since the plan was made", "hourly-rollup": "done: killed",
	}
	var targets []*yarnclient.App
	for _, app := range apps {
		if want[app.Name] != "" {
			targets = append(targets, app)
		}
	}
	log := &Log{filepath.Join(t.TempDir(), "state", "actions.jsonl")}
	outcomes, err := Runner{Cluster: "test", ActingAs: actions.ActingAs, Log: log}.Run(t.Context(), actions.Kill(targets, SpareIfStarted), func(int, Outcome) {})
	for i, outcome := range outcomes {
		if got := string(outcome.Status) + ": " + outcome.Message; got != want[targets[i].Name] || err != nil {
			t.Errorf("%s: got %q, %v", targets[i].Name, got, err)
		}
	}
	content, _ := os.ReadFile(log.Path)
	for line := range strings.Lines(string(content)) {
		var entry Entry
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Version != 1 || entry.Action != "kill" || want[entry.Name] == "" {
			t.Errorf("%s: %v", line, err)
		}
	}
	if lines := strings.Count(string(content), "\n"); lines != 2*len(want) || story.State(story.IDs["feature-backfill"]) != "RUNNING" {
		t.Errorf("the log has %d lines", lines)
	}
}

func crowd(count int) *demo.Cluster {
	cluster := demo.NewCluster(2)
	for range count {
		cluster.Submit(demo.App{Name: "job", User: "etl", Queue: "default", AM: 1024})
	}
	return cluster
}

func TestAnInterruptReportsWhatWasDoneAndBoundsWhatIsInFlight(t *testing.T) {
	cluster := crowd(40)
	ctx, interrupt := context.WithCancel(t.Context())
	var writes atomic.Int32
	serve := cluster.Handler()
	actions, _ := actionsOn(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			if writes.Add(1) == MaxInFlight {
				interrupt()
			}
			<-ctx.Done()
		}
		serve.ServeHTTP(w, r)
	}), time.Minute)
	apps := listed(t, actions)
	for i, outcome := range run(ctx, actions.Kill(apps, nil)) {
		if killed := cluster.State(apps[i].ID) == "KILLED"; killed != (i < MaxInFlight) || outcome.Status != map[bool]Status{true: Done, false: NotAttempted}[killed] {
			t.Errorf("%d: killed is %t, reported as %+v", i, killed, outcome)
		}
	}
}

// hangUpOnWrites takes each write, if at all, and drops the connection without an answer.
func hangUpOnWrites(next http.Handler, carryOut bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		if carryOut {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	})
}

func TestAMoveWithoutAnAnswerIsJudgedByReadingBack(t *testing.T) {
	for carryOut, want := range map[bool]Status{true: Done, false: Unconfirmed} {
		actions, _ := actionsOn(t, hangUpOnWrites(demo.NewStory().Handler(), carryOut), time.Minute)
		s, err := actions.Client.Fetch(t.Context(), yarnclient.Everything, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := run(t.Context(), actions.Move(s.Apps[:1], s.Scheduler, s.Scheduler.Queue("default"), nil))[0]; got.Status != want {
			t.Errorf("carried out is %t, reported as %+v", carryOut, got)
		}
	}
}

func TestAKillThatMayCrashTheRMWaitsForReadableQueues(t *testing.T) {
	cluster := crowd(200) // Most of them wait on the AM limit.
	id := cluster.Submit(demo.App{Name: "capped", User: "etl", Queue: "default", AM: 1024})
	serve := cluster.Handler()
	actions, _ := actionsOn(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/scheduler"):
			w.WriteHeader(http.StatusInternalServerError)
		case r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, id):
			_, _ = io.WriteString(w, `{"app":{"id":"`+id+`","user":"etl","queue":"default","state":"ACCEPTED","diagnostics":"","startedTime":1}}`)
		default:
			serve.ServeHTTP(w, r)
		}
	}), 300*time.Millisecond)
	got := run(t.Context(), actions.Kill(listed(t, actions)[200:], nil))[0]
	if got.Status != Failed || cluster.State(id) != "ACCEPTED" {
		t.Errorf("it is %s, reported as %+v", cluster.State(id), got)
	}
}

func TestARemedyStopsOnceItHasWorked(t *testing.T) {
	story := demo.NewStory()
	actions, _ := actionsOn(t, story.Handler(), time.Minute)
	s, _ := actions.Client.Fetch(t.Context(), yarnclient.PartApps, nil)
	victims := []*yarnclient.App{s.App(story.IDs["clickstream-ingest"]), s.App(story.IDs["training"])}
	outcomes := run(t.Context(), actions.UntilServed(actions.Kill(victims, nil), s.App(story.IDs["nightly-etl"])))
	if outcomes[0].Status != Done || outcomes[1].Status != Skipped || story.State(victims[1].ID) != "RUNNING" {
		t.Errorf("got %+v", outcomes)
	}
}

func TestAnotherProgramGetsOnlyWhatStillWaits(t *testing.T) {
	story := demo.NewStory()
	actions, _ := actionsOn(t, story.Handler(), time.Minute)
	s, _ := actions.Client.Fetch(t.Context(), yarnclient.PartApps, nil)
	starts, waits := s.App(story.IDs["nightly-etl"]), s.App(story.IDs["feature-backfill"])
	story.End(story.IDs["clickstream-ingest"], "FINISHED")
	targets := []*yarnclient.App{starts, waits}
	outcomes := run(t.Context(), actions.KillBy(actions.Kill(targets, SpareIfStarted), targets, func(_ context.Context, ids []string) error {
		for _, id := range ids {
			story.End(id, "KILLED")
		}
		return nil
	}))
	if outcomes[0].Status != Skipped || outcomes[1].Status != Done || story.State(starts.ID) != "RUNNING" {
		t.Errorf("got %+v", outcomes)
	}
}

// faulty passes requests on, or not, and spoils replies in every way that a network or a proxy can.
func faulty(next http.Handler, seed uint64) http.Handler {
	var lock sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	rate := random.Float64()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lock.Lock()
		spoiled, delivered, fault := random.Float64() < rate, random.IntN(2) == 0, random.IntN(9)
		lock.Unlock()
		if !spoiled {
			next.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		if delivered {
			next.ServeHTTP(reply, r)
		}
		switch fault {
		case 0:
			panic(http.ErrAbortHandler)
		case 1:
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		case 2:
			_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
		case 3, 4:
			http.Redirect(w, r, r.URL.Path, []int{http.StatusFound, http.StatusTemporaryRedirect}[fault-3])
		case 5:
			_, _ = io.WriteString(w, "<html>KILLED. Please log in.</html>")
		case 6:
			w.Header().Set("Content-Length", "99999999999")
		case 7:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 8:
			// The answer to a kill is never proof, even when it says so.
			_, _ = io.WriteString(w, map[bool]string{true: `{"state":"KILLED"}`, false: "{}"}[r.Method == http.MethodPut])
		}
	})
}

func TestFaultyProxy(t *testing.T) {
	const runs, atOnce = 1000, 25
	var tally sync.Map
	var all sync.WaitGroup
	for worker := range uint64(atOnce) {
		all.Go(func() {
			for seed := worker; seed < runs; seed += atOnce {
				cluster := crowd(4)
				direct, closeDirect := actionsOn(t, cluster.Handler(), 0)
				apps, _ := direct.Client.Apps(t.Context(), yarnclient.AppQuery{States: yarnclient.LiveStates})
				actions, closeFaulty := actionsOn(t, faulty(cluster.Handler(), seed), 100*time.Millisecond)
				ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
				if s, err := actions.Client.Fetch(ctx, yarnclient.Everything, nil); err == nil && len(s.Apps) != len(apps) {
					t.Errorf("seed %d: a spoiled list read as %d applications", seed, len(s.Apps))
				}
				cancel()
				outcomes := run(t.Context(), actions.Kill(apps[:2], nil))
				closeFaulty()
				closeDirect()
				for i, app := range apps {
					killed := cluster.State(app.ID) == "KILLED"
					if i >= len(outcomes) && killed || i < len(outcomes) && (outcomes[i].Reached() && !killed || outcomes[i].Status == Failed && killed) {
						t.Errorf("seed %d: application %d: killed is %t, reported as %+v", seed, i, killed, outcomes)
					}
				}
				tally.Store(outcomes[0].Status, true)
			}
		})
	}
	all.Wait()
	for _, status := range []Status{Done, Failed, Unconfirmed} {
		if _, seen := tally.Load(status); !seen {
			t.Errorf("no run ended as %s, so the faults test too little", status)
		}
	}
}
