package yarnclient

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// State is YARN's view of an application.
type State string

// The public states of an application.
const (
	New       State = "NEW"
	NewSaving State = "NEW_SAVING"
	Submitted State = "SUBMITTED"
	Accepted  State = "ACCEPTED"
	Running   State = "RUNNING"
	Finished  State = "FINISHED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// The states of applications that have not ended, and of those that have.
var (
	LiveStates  = []State{New, NewSaving, Submitted, Accepted, Running}
	EndedStates = []State{Finished, Failed, Killed}
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s == Finished || s == Failed || s == Killed }

// Waiting reports whether an application in this state has yet to run.
func (s State) Waiting() bool { return s == Accepted || s == Submitted || s == New || s == NewSaving }

// App is one application.
type App struct {
	ID                string
	Name, User, Type  string
	Queue             string // its full path wherever the queue tree is known
	Tags              []string
	State             State
	FinalStatus       string
	Diagnostics       string
	Priority          int
	Progress          float64
	Started, Finished time.Time // by the RM's clock; zero when hidden or not yet
	// Hidden marks a row whose times and figures the RM blanks because we may not view it.
	Hidden      bool
	Unmanaged   bool
	AMAllocated bool
	// Attempt counts from 1, and is known only while the AM has a container.
	Attempt int
	// Usage is unknown for an application that has ended or is hidden.
	Usage         Maybe[Usage]
	MemorySeconds int64
	// Asks are the containers that it wants and does not have. They come with PartAsks.
	Asks []Ask

	cluster, sequence int64
	elapsed           time.Duration
	seen              time.Time
}

// Usage is what an application holds, its AM included.
type Usage struct {
	Held, Reserved Resource
	Containers     int64
}

// Ask is a number of equal containers that are wanted.
type Ask struct {
	Size      Resource
	Count     int64
	Partition string
	Priority  int
	// Pinned is set when only certain hosts or racks will do.
	Pinned bool
}

// Age is the time since submission, or the run time once it has ended. It does not depend on the RM's clock agreeing with ours.
func (a *App) Age(now time.Time) Maybe[time.Duration] {
	if a.Hidden || a.elapsed < 0 {
		return Maybe[time.Duration]{}
	}
	if a.State.Ended() {
		return Known(a.elapsed)
	}
	return Known(a.elapsed + now.Sub(a.seen))
}

// Outcome is the state as people mean it: an application that YARN calls FINISHED may have failed by its own account.
func (a *App) Outcome() State {
	if a.State == Finished && (a.FinalStatus == string(Failed) || a.FinalStatus == string(Killed)) {
		return State(a.FinalStatus)
	}
	return a.State
}

// IsSpark reports whether it is a Spark application.
func (a *App) IsSpark() bool {
	return strings.EqualFold(a.Type, "SPARK") || strings.EqualFold(a.Type, "Apache Spark")
}

// IsThriftServer reports whether it bears one of the names that a Spark Thrift Server gives itself.
func (a *App) IsThriftServer() bool {
	return a.IsSpark() && (strings.HasPrefix(a.Name, "Thrift JDBC/ODBC Server") || strings.HasPrefix(a.Name, "SparkSQL::") ||
		strings.HasSuffix(a.Name, "HiveThriftServer2") || a.Name == "spark-thriftserver")
}

// Sequence is the number at the end of the id.
func (a *App) Sequence() int64 { return a.sequence }

// CompareApps orders applications by submission.
func CompareApps(a, b *App) int {
	if a.cluster != b.cluster {
		return cmp.Compare(a.cluster, b.cluster)
	}
	return cmp.Compare(a.sequence, b.sequence)
}

var containerIDPattern = regexp.MustCompile(`^container_(e\d+_)?\d+_\d+_\d+_\d+$`)

// IsContainerID reports whether text has the form of a container's id.
func IsContainerID(text string) bool { return containerIDPattern.MatchString(text) }

// IsAppID reports whether text has the form of an application's id.
func IsAppID(text string) bool {
	_, _, ok := parseAppID(text)
	return ok
}

func parseAppID(id string) (cluster, sequence int64, ok bool) {
	numbers, ok := strings.CutPrefix(id, "application_")
	first, second, _ := strings.Cut(numbers, "_")
	timestamp, firstErr := strconv.ParseUint(first, 10, 63)
	number, secondErr := strconv.ParseUint(second, 10, 31)
	return int64(timestamp), int64(number), ok && firstErr == nil && secondErr == nil
}
