package poll_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/yarntop/yarntop/fixtures/demo"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/poll"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// watched is a fake RM on a simulated clock, whose whole list takes a set time.
type watched struct {
	*demo.Cluster
	listTakes time.Duration

	lock    sync.Mutex
	failing bool
	lists   int
	// hiccups are parts of addresses whose first request is slow, and fails if it is for /conf.
	hiccups []string
	latest  poll.Update
}

func (w *watched) hiccupsOn(r *http.Request) bool {
	w.lock.Lock()
	defer w.lock.Unlock()
	before := len(w.hiccups)
	w.hiccups = slices.DeleteFunc(w.hiccups, func(part string) bool { return strings.Contains(r.URL.String(), part) })
	return len(w.hiccups) < before
}

func (w *watched) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	if w.hiccupsOn(r) {
		if yarnclient.Pause(r.Context(), 3*time.Second); r.URL.Path == "/conf" {
			reply.WriteHeader(http.StatusServiceUnavailable)
			return reply.Result(), nil
		}
	}
	if strings.HasSuffix(r.URL.Path, "/apps") && !strings.Contains(r.URL.RawQuery, "TimeBegin") {
		yarnclient.Pause(r.Context(), w.listTakes)
		w.lock.Lock()
		defer w.lock.Unlock()
		if w.lists++; w.failing {
			reply.WriteHeader(http.StatusInternalServerError)
			return reply.Result(), nil
		}
	}
	w.Handler().ServeHTTP(reply, r)
	return reply.Result(), nil
}

func watch(t *testing.T, listTakes time.Duration, hiccups ...string) *watched {
	w := &watched{Cluster: demo.NewCluster(2), listTakes: listTakes, hiccups: hiccups}
	w.Submit(demo.App{Name: "first", Queue: "default", AM: 1024, Age: time.Hour})
	endpoints, _ := yarnclient.ParseEndpoints("rm.example")
	way, _ := transport.New(transport.Options{RoundTripper: w})
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)
	go poll.New(yarnclient.NewClient(yarnclient.Config{Endpoints: endpoints, Transport: way}), 2*time.Second).Run(ctx, func(update poll.Update) {
		w.lock.Lock()
		defer w.lock.Unlock()
		w.latest = update
	})
	w.after(time.Minute)
	return w
}

// after moves the simulated clock on, and returns the last update and how many whole lists were asked for meanwhile.
func (w *watched) after(passing time.Duration) (poll.Update, int) {
	<-time.After(passing)
	synctest.Wait()
	w.lock.Lock()
	defer w.lock.Unlock()
	lists := w.lists
	w.lists = 0
	return w.latest, lists
}

func TestUnderChurnEachArrivalShowsWithinFiveSecondsAndTheListRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watch(t, 150*time.Millisecond)
		var ids []string
		lists := 0
		for second := range 600 {
			ids = append(ids, w.Submit(demo.App{Name: "job", Queue: "default", AM: 1024}))
			update, more := w.after(time.Second)
			if lists += more; second >= 4 && update.Snapshot.App(ids[second-4]) == nil {
				t.Fatalf("the arrival of second %d is missing five seconds later", second-4)
			}
		}
		if lists < 5 || lists > 12 {
			t.Errorf("the whole list was read %d times in ten minutes", lists)
		}
	})
}

func TestAQuietListHasAMaximumAge(t *testing.T) {
	for listTakes, oldest := range map[time.Duration]time.Duration{time.Millisecond: 18 * time.Second, time.Second: 125 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			w := watch(t, listTakes)
			for range 300 {
				if update, _ := w.after(time.Second); time.Since(update.Snapshot.ListAt) > oldest {
					t.Fatalf("a list that takes %v is %v old", listTakes, time.Since(update.Snapshot.ListAt))
				}
			}
		})
	}
}

func TestAnRMThatFailsSlowlyGetsAsLongToRecover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watch(t, 20*time.Second)
		w.lock.Lock()
		w.failing = true
		w.lock.Unlock()
		w.after(5 * time.Minute)
		if update, lists := w.after(10 * time.Minute); update.Err == nil || update.Snapshot == nil || lists < 10 || lists > 16 {
			t.Errorf("%d lists in ten minutes, and the last update is %+v", lists, update)
		}
	})
}

func TestWhatFailedOnceOrWasSlowOnceIsNotHeldAgainstTheRM(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watch(t, 20*time.Millisecond, "/conf", "startedTimeBegin")
		for range 20 {
			w.Submit(demo.App{Name: "job", Queue: "default", AM: 1024})
			w.after(2 * time.Second)
		}
		last := w.Submit(demo.App{Name: "job", Queue: "default", AM: 1024})
		if update, _ := w.after(5 * time.Second); update.Snapshot.App(last) == nil || !update.Snapshot.Holds(yarnclient.PartSettings) {
			t.Errorf("the arrival is missing, or else the settings: %v", update.Snapshot.Missing)
		}
	})
}
