package scheduling

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// Place puts each application's containers and reservations on nodes, which every prediction needs first.
// Applications without details get an even split of what they hold, on the nodes whose use is least explained.
func (w *World) Place(details map[string]*yarnclient.Detail) {
	indexOf, unexplained := map[string]int{}, make([]int64, 0, len(w.nodes))
	for _, n := range w.snapshot.Nodes {
		if n.Usable() && n.Partition == w.Partition {
			indexOf[n.ID] = len(unexplained)
			unexplained = append(unexplained, n.Used.MB)
		}
	}
	var guessed []*app
	for i := range w.apps {
		a := &w.apps[i]
		if a.stage != started || a.Usage.Value.Containers == 0 {
			continue
		}
		detail := details[a.ID]
		if detail == nil || len(detail.Containers) == 0 {
			guessed = append(guessed, a)
			continue
		}
		a.held = Resource{}
		for position, c := range detail.Containers {
			if n, here := indexOf[c.Node]; here {
				a.containers, a.held = append(a.containers, container{n, c.Size}), a.held.Plus(c.Size)
				unexplained[n] -= c.Size.MB
				if position == 0 && !a.Unmanaged {
					a.am = c.Size
				}
			}
		}
	}
	w.guessPlaces(guessed, unexplained)
	w.guessReservations()
}

func (w *World) guessPlaces(apps []*app, unexplained []int64) {
	next := 0
	for _, a := range apps {
		count, q := a.Usage.Value.Containers, &w.queues[a.queue]
		if PartitionOf(w.snapshot, a.App) != w.Partition || len(w.nodes) == 0 {
			a.held = Resource{}
			continue
		}
		a.am = q.amUsed.Scaled(1 / float64(max(1, q.ActiveApps))).Min(a.held)
		size := a.held.Scaled(1 / float64(count))
		for range min(count, int64(16*len(w.nodes))) {
			for tries := 0; tries < min(8, len(w.nodes)) && unexplained[next] < size.MB; tries++ {
				next = (next + 1) % len(w.nodes)
			}
			a.containers = append(a.containers, container{next, size})
			unexplained[next] -= size.MB
			next = (next + 1) % len(w.nodes)
		}
	}
}

// guessReservations tries placements of the reservations, and keeps those under which nothing would move: the
// cluster has had many heartbeats to settle. A remedy has to work under all of them.
func (w *World) guessReservations() {
	const tries, mostVariants = 24, 5
	var holders []int
	for i, a := range w.apps {
		if a.reserved.MB > 0 {
			holders = append(holders, i)
		}
	}
	order := make([]int, len(w.nodes))
	for i := range order {
		order[i] = i
	}
	// The emptiest nodes come first: had they not been reserved, they would have been used.
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(w.nodes[b].free.MB, w.nodes[a].free.MB) })
	slices.SortStableFunc(holders, func(a, b int) int { return cmp.Compare(w.apps[b].ask.MB, w.apps[a].ask.MB) })
	random := rand.New(rand.NewPCG(1, 1))
	var unsettled *World
	for try := 0; try == 0 || try < tries && len(holders) > 0 && len(w.variants) < mostVariants && *w.work < maxWork/8; try++ {
		variant := w.clone()
		variant.variants = nil
		variant.placeReservations(holders, order)
		after := variant.clone()
		after.run(none, false)
		if unsettled == nil {
			unsettled = variant
		}
		isNew := !slices.ContainsFunc(w.variants, func(other *World) bool { return slices.Equal(other.nodes, after.nodes) })
		if isNew && !slices.ContainsFunc(after.apps, func(a app) bool { return a.served }) {
			w.variants = append(w.variants, after)
		}
		random.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
	}
	if len(w.variants) == 0 {
		w.variants = []*World{unsettled}
	}
}

func (w *World) placeReservations(holders, order []int) {
	for _, i := range holders {
		a := &w.apps[i]
		left := a.reserved.MB / a.ask.MB
		for _, index := range order {
			if n := &w.nodes[index]; left > 0 && n.reservedFor == none && w.fits(a.ask, n.total) && !w.fits(a.ask, n.free) {
				n.reservedFor = i
				left--
			}
		}
		*w.work += len(order)
	}
}
