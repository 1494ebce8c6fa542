package yarnclient

// Endangers names an application that makes killing another unsafe, or is nil. Hadoop 3.3 miscounts a user's applications
// when one that max-parallel-apps holds is killed. If an AM limit holds another of theirs in that queue, the RM can then exit.
func (s *Scheduler) Endangers(victim *App, live []*App) *App {
	if !s.Miscounts() || !victim.MayBeCapped() {
		return nil
	}
	for _, other := range live {
		if other.User == victim.User && s.Queue(other.Queue) == s.Queue(victim.Queue) && other.Says(NotActivated) {
			return other
		}
	}
	return nil
}

// Miscounts reports whether this is the Capacity Scheduler of Hadoop 3.3, with the fault that Endangers describes.
func (s *Scheduler) Miscounts() bool { return s.HidesAppLimits && s.ShowsMaxAllocation }

// MayBeCapped reports whether it looks as one does that max-parallel-apps holds: waiting, with not a word from the scheduler.
func (a *App) MayBeCapped() bool { return a.State == Accepted && !a.AMAllocated && a.Diagnostics == "" }
