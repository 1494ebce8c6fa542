package yarnclient_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/yarntop/yarntop/fixtures/demo"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// fakePair is two fake ResourceManagers over one cluster.
type fakePair struct {
	active  atomic.Int32
	servers [2]*httptest.Server
	// logins counts the requests with credentials that each has had.
	logins [2]atomic.Int32
}

func newFakePair(t *testing.T, cluster *demo.Cluster) *fakePair {
	pair, serve := &fakePair{}, cluster.Handler()
	for i := range pair.servers {
		pair.servers[i] = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				pair.logins[i].Add(1)
			}
			switch active := int(pair.active.Load()); {
			case active == i:
				serve.ServeHTTP(w, r)
			case strings.HasSuffix(r.URL.Path, "/info"):
				_, _ = fmt.Fprint(w, `{"clusterInfo":{"haState":"STANDBY"}}`)
			case active < 0:
				w.WriteHeader(http.StatusTemporaryRedirect)
			default:
				http.Redirect(w, r, pair.servers[active].URL+r.URL.Path, http.StatusTemporaryRedirect)
			}
		}))
		t.Cleanup(pair.servers[i].Close)
	}
	return pair
}

func clientOf(t *testing.T, addresses string, auth transport.Auth, readOnly bool) *yarnclient.Client {
	endpoints, err := yarnclient.ParseEndpoints(addresses)
	way, wayErr := transport.New(transport.Options{ReadOnly: readOnly})
	if err := errors.Join(err, wayErr); err != nil {
		t.Fatal(err)
	}
	return yarnclient.NewClient(yarnclient.Config{Endpoints: endpoints, Transport: way, Auth: auth})
}

func TestWritesFollowAFailover(t *testing.T) {
	story := demo.NewStory()
	pair := newFakePair(t, story.Cluster)
	client := clientOf(t, pair.servers[0].URL+","+pair.servers[1].URL, nil, false)
	if _, err := client.Fetch(t.Context(), yarnclient.Everything, nil); err != nil {
		t.Fatal(err)
	}
	pair.active.Store(-1)
	if _, err := client.Fetch(t.Context(), yarnclient.PartApps, nil); !errors.As(err, new(*yarnclient.NoActiveError)) {
		t.Errorf("with both on standby: %v", err)
	}
	pair.active.Store(1)
	if err := client.RequestKill(t.Context(), story.IDs["training"]); err != nil || story.State(story.IDs["training"]) != "KILLED" {
		t.Errorf("after the failover: %v", err)
	}
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	pair := newFakePair(t, demo.NewStory().Cluster)
	pair.active.Store(1)
	login := &transport.Basic{User: "ops"}
	login.SetPassword("secret")
	s, err := clientOf(t, pair.servers[0].URL, login, false).Fetch(t.Context(), yarnclient.PartApps, nil)
	if err != nil || len(s.Apps) == 0 || pair.logins[0].Load() == 0 || pair.logins[1].Load() != 0 {
		t.Errorf("%v; the standby got %d logins and the unnamed active one %d", err, pair.logins[0].Load(), pair.logins[1].Load())
	}
}

func TestAKillThatIsRedirectedToALoginPageIsAnError(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/login?token=secret", http.StatusFound))
	defer server.Close()
	err := clientOf(t, server.URL, nil, false).RequestKill(t.Context(), "application_1_0001")
	if err == nil || !strings.Contains(err.Error(), "perhaps to log in") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestReadOnlySendsNoWrite(t *testing.T) {
	story := demo.NewStory()
	err := clientOf(t, newFakePair(t, story.Cluster).servers[0].URL, nil, true).RequestKill(t.Context(), story.IDs["training"])
	if !errors.Is(err, transport.ErrReadOnly) || story.State(story.IDs["training"]) != "RUNNING" {
		t.Errorf("got %v", err)
	}
}

func TestArrivalsAndEndingsMergeIntoAList(t *testing.T) {
	story := demo.NewStory()
	client := clientOf(t, newFakePair(t, story.Cluster).servers[0].URL, nil, false)
	before, err := client.Fetch(t.Context(), yarnclient.Everything, nil)
	if err != nil {
		t.Fatal(err)
	}
	arrived := story.Submit(demo.App{Name: "new", Queue: "default", AM: 1024})
	story.End(story.IDs["training"], "KILLED")
	after, err := client.Fetch(t.Context(), yarnclient.PartArrivals|yarnclient.PartEndings, before)
	if err != nil || after.App(arrived) == nil || after.App(story.IDs["training"]) != nil || len(after.Apps) != len(before.Apps) || after.ListAt != before.ListAt {
		t.Errorf("%+v, %v", after, err)
	}
	if before.App(arrived) != nil || before.App(story.IDs["training"]) == nil {
		t.Error("the earlier snapshot has changed")
	}
}
