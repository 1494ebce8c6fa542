package action

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/yarntop/yarntop/fixtures/demo"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

func TestAfterAFailoverTheTargetIsLookedAtAgain(t *testing.T) {
	story := demo.NewStory()
	serve, target := story.Handler(), story.IDs["feature-backfill"]
	var failedOver atomic.Bool
	member := func(activeAfterwards bool) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut && !activeAfterwards {
				failedOver.Store(true)
				story.End(story.IDs["training"], "FINISHED") // This starts the target.
				panic(http.ErrAbortHandler)
			} else if failedOver.Load() != activeAfterwards {
				_, _ = io.WriteString(w, `{"clusterInfo":{"haState":"STANDBY"}}`)
			} else {
				serve.ServeHTTP(w, r)
			}
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	endpoints, _ := yarnclient.ParseEndpoints(member(false) + "," + member(true))
	way, _ := transport.New(transport.Options{})
	actions := Apps{Client: yarnclient.NewClient(yarnclient.Config{Endpoints: endpoints, Transport: way}), Patience: 500 * time.Millisecond}
	app, err := actions.Client.App(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	if got := run(t.Context(), actions.Kill([]*yarnclient.App{app}, SpareIfStarted))[0]; got.Reached() || story.State(target) != "RUNNING" {
		t.Errorf("it is %s, reported as %+v", story.State(target), got)
	}
}

func TestARemedyEndsNothingMoreOnceAVictimIsSpared(t *testing.T) {
	cluster := demo.NewCluster(1)
	submit := func(mb int64) string { return cluster.Submit(demo.App{Queue: "default", AM: mb}) }
	short, running, ahead, stuck := submit(20480), submit(30720), submit(30720), submit(40960)
	actions, _ := actionsOn(t, cluster.Handler(), time.Minute)
	s := yarnclient.Snapshot{Apps: listed(t, actions)}
	plan := actions.UntilServed(actions.Kill([]*yarnclient.App{s.App(ahead), s.App(running)}, SpareIfStarted), s.App(stuck))
	cluster.End(short, "FINISHED") // This starts the one that is ahead.
	if got := run(t.Context(), plan)[1]; got.Status != Skipped || cluster.State(running) != "RUNNING" {
		t.Errorf("it is %s, reported as %+v", cluster.State(running), got)
	}
}

func TestNoKillIsSentAgainAfterAnInterruptOrARefusal(t *testing.T) {
	for name, most := range map[string]int32{"interrupt": 1, "refusal": 2} {
		ctx, interrupt := context.WithCancel(t.Context())
		var writes atomic.Int32
		serve := crowd(1).Handler()
		actions, _ := actionsOn(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method != http.MethodPut:
				serve.ServeHTTP(w, r)
			case writes.Add(1) > 1:
				w.WriteHeader(http.StatusForbidden)
			case name == "interrupt":
				interrupt()
				fallthrough
			default:
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}), 500*time.Millisecond)
		got := run(ctx, actions.Kill(listed(t, actions), nil))[0]
		if interrupt(); writes.Load() != most || got.Status != Unconfirmed || strings.Contains(got.Message, "may not kill") != (name == "refusal") {
			t.Errorf("%s: %d requests, reported as %+v", name, writes.Load(), got)
		}
	}
}
