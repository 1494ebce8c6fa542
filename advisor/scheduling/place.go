package scheduling

import (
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
				a.containers, a.held = &container{n, c.Size, a.containers}, a.held.Plus(c.Size)
				unexplained[n] -= c.Size.MB
				if position == 0 && !a.Unmanaged {
					a.am = c.Size
				}
			}
		}
		a.elsewhereMB = max(0, a.Usage.Value.Held.MB-a.held.MB)
	}
	w.guessPlaces(guessed, unexplained)
	w.guessVariants()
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
			a.containers = &container{next, size, a.containers}
			unexplained[next] -= size.MB
			next = (next + 1) % len(w.nodes)
		}
	}
}
