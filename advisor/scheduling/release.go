package scheduling

import (
	"fmt"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// release holds the rules that differ between Hadoop releases. Where one is not set, amounts are compared
// by their dominant share, so that spare vcores can make up for missing memory.
type release struct {
	// eachResource is set from 3.3: AM limits and node sizes must hold in each resource.
	eachResource bool
	// headroomInEach is set from 3.4: so must a queue's headroom, which is no longer rounded down.
	headroomInEach bool
	// tradesInPartitions is set from 3.3 and 2.10.1: a reservation counts as the application's own on labelled nodes too.
	tradesInPartitions bool
	// reloadsGenerously is set before 3.4: a reload first applies the AM limits as if each queue had the whole cluster.
	reloadsGenerously bool
	// roundsGuaranteesUp is set before 3.1, for the guarantee from which a user limit is worked out.
	roundsGuaranteesUp bool
	// parentsKeepAll is set before 2.9.2 and 3.1.2: for one blocked leaf, a parent keeps back all of its own headroom.
	parentsKeepAll bool
	// losesShares is set for 3.1.0 to 3.1.2, where a sum in the Fair Scheduler overflows: if a parent's least served child
	// has a ceiling, it hands out only as much as the children with ceilings can take.
	losesShares bool
}

// releaseOf goes by the fields that a release shows where it can, since vendors carry changes back.
func releaseOf(s *yarnclient.Snapshot) release {
	version := make([]int, 3)
	_, err := fmt.Sscanf(s.Info.Version, "%d.%d.%d", &version[0], &version[1], &version[2])
	before := func(other ...int) bool { return err == nil && slices.Compare(version, other) < 0 }
	r := release{eachResource: s.Scheduler.ShowsMaxAllocation, headroomInEach: !s.Scheduler.HidesAppLimits, parentsKeepAll: before(2, 9, 2) || version[0] == 3 && before(3, 1, 2)}
	r.reloadsGenerously, r.roundsGuaranteesUp = !r.headroomInEach, before(3, 1, 0)
	r.losesShares = s.Scheduler.Kind == yarnclient.Fair && before(3, 1, 3) && !before(3, 1, 0)
	r.tradesInPartitions = r.eachResource || before(3, 0, 0) && !before(2, 10, 1)
	return r
}

// within applies a limit in each resource, or by the dominant share alone.
func (w *World) within(inEach bool, amount, limit Resource) bool {
	if inEach || w.kind != yarnclient.Capacity {
		return w.fits(amount, limit)
	}
	return w.compare(amount, limit) <= 0
}
