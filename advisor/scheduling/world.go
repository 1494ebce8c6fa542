// Package scheduling is a model of YARN's three schedulers: which limits hold an application now,
// and what the scheduler would do after a kill, a move or a change of a limit.
// A rule here is right when the lab's real ResourceManager behaves as it predicts.
package scheduling

import (
	"cmp"
	"slices"

	"github.com/yarntop/yarntop/yarnclient"
)

// Resource is an amount of memory and vcores.
type Resource = yarnclient.Resource

// stage is how far an application has come.
type stage uint8

const (
	capped   stage = iota // held by a limit on running applications
	inactive              // held by an AM limit of the Capacity Scheduler
	admitted              // waits for its AM's container
	started               // has its AM
	gone
)

const none = -1

// World is one partition of a cluster. Its parts refer to each other by index, so that a copy is cheap.
type World struct {
	Partition string
	Total     Resource

	// cluster is the size of all partitions together.
	cluster  Resource
	snapshot *yarnclient.Snapshot
	kind     yarnclient.SchedulerKind
	vcores   bool
	release
	step       Resource
	nodes      []node
	queues     []queue
	users      []user
	owners     []owner
	apps       []app
	appIndex   map[string]int
	queueIndex map[*yarnclient.Queue]int
	// work counts the steps of all simulations on this world and its copies.
	work *int
	// variants are this world under each guess at what no API shows.
	variants []*World
	guessed  guesses
}

type node struct {
	total, free Resource
	reservedFor int
}

type queue struct {
	*yarnclient.Queue
	parent   int
	children []int
	// asking are a leaf's applications that want a container, in order of priority and submission.
	asking []int
	// askingElsewhere want containers in another partition. Their users count as active in this one too.
	askingElsewhere []int

	guarantee, ceiling, used, reserved, amUsed Resource
	fairShare                                  Resource
	amLimit                                    yarnclient.Maybe[Resource]
	// offered is the limit with which a Capacity leaf was last offered a node. Its AM limit follows that.
	offered                     yarnclient.Maybe[Resource]
	weight                      float64 // under Fair
	maxPercent                  float64
	amFraction                  float64 // negative when there is no AM limit
	limitFactor, minUserPercent float64
	maxRunning                  yarnclient.Maybe[int64]
	running                     int64
	heldUsers                   int
	amGuessed                   bool
}

// user is one user within one leaf queue.
type user struct {
	used, amUsed Resource
	weight       float64
	// admitted counts their applications that are past the AM limits.
	admitted int64
}

// owner is one user across all queues. No API shows a user's cap: without the allocation file it is known only once it binds.
type owner struct {
	running    int64
	maxRunning yarnclient.Maybe[int64]
}

type app struct {
	*yarnclient.App
	queue, user, owner int
	stage              stage
	am, ask            Resource
	wanted             int64
	held, reserved     Resource
	containers         *container
	elsewhereMB        int64 // held in other partitions
	// counted is set while its request makes its user one of those among whom a Capacity leaf is shared out.
	counted   bool
	impatient bool
	// served is set once a simulation has given it a container.
	served bool
}

// container is a link in a list that copies of a world share.
type container struct {
	node int
	size Resource
	next *container
}

// PartitionOf is the partition in which an application asks, or would.
func PartitionOf(s *yarnclient.Snapshot, a *yarnclient.App) string {
	if len(a.Asks) > 0 {
		return a.Asks[0].Partition
	}
	if s.Scheduler != nil {
		if queue := s.Scheduler.Queue(a.Queue); queue != nil {
			return queue.DefaultPartition
		}
	}
	return ""
}

// NewWorld models one partition of a snapshot, which must hold the queue tree.
func NewWorld(s *yarnclient.Snapshot, partition string) *World {
	partitions := s.Partitions()
	w := &World{
		Partition: partition, Total: partitions[partition], snapshot: s, kind: s.Scheduler.Kind, vcores: s.EnforcesVCores(),
		release: releaseOf(s), step: s.Step(), appIndex: make(map[string]int, len(s.Apps)), queueIndex: map[*yarnclient.Queue]int{}, work: new(int),
	}
	for _, size := range partitions {
		w.cluster = w.cluster.Plus(size)
	}
	for _, n := range s.Nodes {
		if n.Usable() && n.Partition == partition {
			w.nodes = append(w.nodes, node{total: n.Total, free: n.Free(), reservedFor: none})
		}
	}
	w.addQueue(s.Scheduler.Root, none)
	w.guessWeights()
	w.addApps()
	w.inferStages()
	w.attributeReservations()
	return w
}

// NewIdleWorld is NewWorld without the applications, which is enough for allowances.
func NewIdleWorld(s *yarnclient.Snapshot, partition string) *World {
	idle := *s
	idle.Apps = nil
	return NewWorld(&idle, partition)
}

func (w *World) addQueue(q *yarnclient.Queue, parent int) int {
	index, share := len(w.queues), q.Shares[w.Partition]
	w.queueIndex[q] = index
	modelled := queue{
		Queue: q, parent: parent, guarantee: share.Guarantee, ceiling: share.Ceiling, used: share.Used, reserved: share.Reserved, fairShare: share.FairShare,
		amUsed: share.AMUsed.Value, amLimit: share.AMLimit, amFraction: share.AMFraction.Or(-1), maxRunning: q.MaxRunningApps,
		maxPercent: share.MaxPercent, limitFactor: q.UserLimitFactor, minUserPercent: q.MinUserLimitPercent,
	}
	if w.kind == yarnclient.Fair && !share.AMFraction.Known {
		var known bool
		modelled.amFraction, known = fairAMFraction(q, share)
		modelled.amGuessed = !known
	}
	w.queues = append(w.queues, modelled)
	for _, child := range q.Children {
		added := w.addQueue(child, index)
		w.queues[index].children = append(w.queues[index].children, added)
	}
	return index
}

func (w *World) addApps() {
	type userKey struct {
		queue int
		name  string
	}
	users, owners := map[userKey]int{}, map[string]int{}
	w.apps = make([]app, 0, len(w.snapshot.Apps))
	for _, source := range w.snapshot.Apps {
		leaf, known := w.queueIndex[w.snapshot.Scheduler.Queue(source.Queue)]
		if !known || source.State != yarnclient.Accepted && source.State != yarnclient.Running {
			continue
		}
		a := app{App: source, queue: leaf, stage: started, held: source.Usage.Value.Held}
		if a.user, known = users[userKey{leaf, source.User}]; !known {
			a.user, users[userKey{leaf, source.User}] = len(w.users), len(w.users)
			w.users = append(w.users, w.userOf(leaf, source.User))
		}
		if a.owner, known = owners[source.User]; !known {
			a.owner, owners[source.User] = len(w.owners), len(w.owners)
			w.owners = append(w.owners, owner{maxRunning: w.snapshot.Scheduler.UserMaxApps(source.User)})
		}
		if source.State == yarnclient.Accepted && !source.AMAllocated && !source.Unmanaged && source.Usage.Value.Containers == 0 {
			a.stage = admitted
		}
		if len(source.Asks) > 0 && source.Asks[0].Partition == w.Partition {
			a.ask, a.wanted, a.reserved = source.Asks[0].Size, source.Asks[0].Count, source.Usage.Value.Reserved
			w.queues[leaf].asking = append(w.queues[leaf].asking, len(w.apps))
			a.impatient = a.reserved.MB > 0
			if a.stage != started {
				a.am = a.ask
			}
		} else if len(source.Asks) > 0 {
			w.queues[leaf].askingElsewhere = append(w.queues[leaf].askingElsewhere, len(w.apps))
		}
		w.appIndex[source.ID] = len(w.apps)
		w.apps = append(w.apps, a)
	}
	if w.kind == yarnclient.Capacity {
		for i := range w.queues {
			slices.SortStableFunc(w.queues[i].asking, w.byPriority)
		}
	}
}

// attributeReservations gives a Capacity leaf's reservations that no application shows, as on labelled nodes in 3.1, to those first in line.
func (w *World) attributeReservations() {
	if w.kind != yarnclient.Capacity || w.Partition == "" {
		return
	}
	for leaf, q := range w.queues {
		left := q.reserved.MB
		for _, i := range q.asking {
			left -= w.apps[i].reserved.MB
		}
		if left <= 0 {
			continue
		}
		for _, i := range w.appsInOrder(leaf) {
			if a := &w.apps[i]; a.reserved.MB == 0 {
				a.reserved = a.ask.Times(min(a.wanted, left/a.ask.MB))
				left -= a.reserved.MB
			}
		}
	}
}

func (w *World) byPriority(a, b int) int {
	return cmp.Or(w.apps[b].Priority-w.apps[a].Priority, a-b)
}

func (w *World) userOf(leaf int, name string) user {
	listed := w.queues[leaf].Users[name]
	return user{used: listed.Used[w.Partition], amUsed: listed.AMUsed[w.Partition], weight: cmp.Or(listed.Weight, 1)}
}

func (w *World) countRunning(a *app, change int64) {
	w.owners[a.owner].running += change
	for q := a.queue; q != none; q = w.queues[q].parent {
		w.queues[q].running += change
	}
}

// cappingQueue is the nearest queue, from a leaf upwards, that runs as many applications as it may.
func (w *World) cappingQueue(leaf int) int {
	for i := leaf; i != none; i = w.queues[i].parent {
		if q := &w.queues[i]; q.maxRunning.Known && q.running >= q.maxRunning.Value {
			return i
		}
	}
	return none
}

func (w *World) ownerIsCapped(a *app) bool {
	owner := w.owners[a.owner]
	return owner.maxRunning.Known && owner.running >= owner.maxRunning.Value
}

func (w *World) clone() *World {
	copied := *w
	copied.nodes, copied.queues, copied.apps = slices.Clone(w.nodes), slices.Clone(w.queues), slices.Clone(w.apps)
	copied.users, copied.owners = slices.Clone(w.users), slices.Clone(w.owners)
	*w.work += len(w.nodes) + len(w.queues) + len(w.apps)
	return &copied
}
