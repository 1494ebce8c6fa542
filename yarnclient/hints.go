package yarnclient

import "strings"

// Hint is something that a scheduler writes in the diagnostics of a waiting application. It may be old.
type Hint string

// The hints of the Capacity Scheduler.
const (
	Activated       Hint = "is Activated"
	NotActivated    Hint = "is not yet activated"
	OverAMLimit     Hint = "Queue's AM resource limit"
	OverUserAMLimit Hint = "User's AM resource limit"
	Blacklisted     Hint = "black listed"
	WrongLocality   Hint = "locality is not matching"
)

// The hints of the Fair Scheduler. OfUser comes with OverAppLimit where the limit is the user's.
const (
	OverAppLimit Hint = "maximum limit of runnable"
	OfUser       Hint = "The user "
	OverAMShare  Hint = "maximum AM resource"
	OverCeiling  Hint = "parents maximum"
)

// AMLaunching is written under every scheduler.
const AMLaunching Hint = "waiting for AM container to"

// Hints are all of them, which is what an anonymized recording keeps of the diagnostics.
var Hints = []Hint{Activated, NotActivated, OverAMLimit, OverUserAMLimit, Blacklisted, WrongLocality, OverAppLimit, OfUser, OverAMShare, OverCeiling, AMLaunching}

// Says reports whether the application waits and its diagnostics have the hint.
func (a *App) Says(hint Hint) bool {
	return a.State.Waiting() && strings.Contains(a.Diagnostics, string(hint))
}
