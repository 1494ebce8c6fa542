package livy

import (
	"testing"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
)

func TestIdlenessNeedsEvidence(t *testing.T) {
	var watch Watch
	now, unasked := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), yarnclient.Maybe[time.Time]{}
	look := func(after time.Duration, state string) {
		now = now.Add(after)
		watch.Observe([]Session{{AppID: "app", State: state}}, now)
	}
	expect := func(why string, lastJob yarnclient.Maybe[time.Time], want time.Duration) {
		t.Helper()
		if got := watch.Quiet("app", lastJob, now); got != want {
			t.Errorf("%s: got %v, want %v", why, got, want)
		}
	}
	look(0, "idle")
	expect("one look proves nothing", unasked, 0)
	expect("Spark's last job does", yarnclient.Known(now.Add(-time.Hour)), time.Hour)
	look(30*time.Second, "idle")
	expect("so does watching", unasked, 30*time.Second)
	expect("but not against a job between two looks", yarnclient.Known(now.Add(-time.Second)), time.Second)
	look(time.Hour, "idle")
	expect("nor across a gap", unasked, 0)
	look(time.Second, "busy")
	look(time.Second, "idle")
	expect("a cell without a job counts", yarnclient.Known(now.Add(-time.Hour)), time.Second)
}
