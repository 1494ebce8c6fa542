package livy

import (
	"time"

	"github.com/yarntop/yarntop/yarnclient"
)

// maxGap is the longest pause between two looks that still counts as watching.
const maxGap = time.Minute

// Watch remembers what was seen of the interactive sessions, since Livy does not say when one last ran a cell.
type Watch struct {
	last  time.Time
	spell map[string]spell // by application id
}

type spell struct {
	// since is the first of an unbroken row of looks that found it idle; busy is the last look that did not.
	since, busy time.Time
}

// Observe notes one look at the sessions.
func (w *Watch) Observe(sessions []Session, now time.Time) {
	spells := map[string]spell{}
	for _, session := range sessions {
		seen := w.spell[session.AppID]
		switch {
		case session.Batch || session.AppID == "":
			continue
		case session.State != "idle":
			seen = spell{busy: now}
		case seen.since.IsZero() || now.Sub(w.last) > maxGap:
			seen.since = now
		}
		spells[session.AppID] = seen
	}
	w.last, w.spell = now, spells
}

// Quiet is how long the notebook behind an application has done nothing, or 0. Where Spark was asked, lastJob is the
// end of its last job, or now while one runs; that also covers cells too short for our looks to catch.
func (w *Watch) Quiet(appID string, lastJob yarnclient.Maybe[time.Time], now time.Time) time.Duration {
	seen := w.spell[appID]
	if seen.since.IsZero() || now.Sub(w.last) > maxGap {
		return 0
	}
	since := lastJob.Or(seen.since)
	if seen.busy.After(since) {
		since = seen.busy
	}
	return now.Sub(since)
}
