package advisor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/yarnclient"
)

type number = yarnclient.Maybe[int64]

// UserUse is what one user's live applications hold. The figures are unknown when all of them are hidden.
type UserUse struct {
	User       string `json:"user"`
	MemoryMB   number `json:"memoryMB"`
	VCores     number `json:"vcores"`
	Containers number `json:"containers"`
	Running    int64  `json:"running"`
	Waiting    int64  `json:"waiting"`
	Hidden     int64  `json:"hidden"`
}

// HeldBy sums up what applications hold.
func HeldBy(apps []*yarnclient.App) (sum yarnclient.Usage) {
	for _, app := range apps {
		sum.Held, sum.Containers = sum.Held.Plus(app.Usage.Value.Held), sum.Containers+app.Usage.Value.Containers
	}
	return sum
}

// Users totals applications by user, the largest first.
func Users(apps []*yarnclient.App) []UserUse {
	byUser := map[string][]*yarnclient.App{}
	for _, app := range apps {
		byUser[app.User] = append(byUser[app.User], app)
	}
	users := make([]UserUse, 0, len(byUser))
	for name, own := range byUser {
		use := UserUse{User: name}
		for _, app := range own {
			if app.State.Waiting() {
				use.Waiting++
			} else {
				use.Running++
			}
			if app.Hidden {
				use.Hidden++
			}
		}
		sum, seen := HeldBy(own), use.Hidden < int64(len(own))
		use.MemoryMB, use.VCores, use.Containers = yarnclient.KnownIf(seen, sum.Held.MB), yarnclient.KnownIf(seen, sum.Held.VCores), yarnclient.KnownIf(seen, sum.Containers)
		users = append(users, use)
	}
	slices.SortFunc(users, func(a, b UserUse) int {
		return cmp.Or(cmp.Compare(b.MemoryMB.Value, a.MemoryMB.Value), cmp.Compare(a.User, b.User))
	})
	return users
}

// QueueUse is one queue's use of one partition, against each of its limits.
type QueueUse struct {
	Path          string `json:"path"`
	Name          string `json:"name"`
	Partition     string `json:"partition"`
	Depth         int    `json:"depth"`
	Leaf          bool   `json:"leaf"`
	Stopped       bool   `json:"stopped"`
	UsedMB        int64  `json:"usedMB"`
	GuaranteeMB   int64  `json:"guaranteeMB"`
	CeilingMB     int64  `json:"ceilingMB"`
	UsedVCores    int64  `json:"usedVcores"`
	CeilingVCores int64  `json:"ceilingVcores"`
	AMUsedMB      number `json:"amUsedMB"`
	AMLimitMB     number `json:"amLimitMB"`
	// UserLimitMB is the most that one user gets, however idle the queue.
	UserLimitMB    number `json:"userLimitMB"`
	MaxRunningApps number `json:"maxRunningApps"`
	// Running, Waiting and Users cover all partitions, since the list does not say where containers are.
	Running int64     `json:"running"`
	Waiting int64     `json:"waiting"`
	Users   []UserUse `json:"users"`
}

// Queues lists the tree for each partition. In a labelled one, it leaves out the queues that have no part in it.
func Queues(s *yarnclient.Snapshot) []QueueUse {
	if s.Scheduler == nil {
		return nil
	}
	below := map[*yarnclient.Queue][]*yarnclient.App{}
	for _, app := range s.Apps {
		for queue := s.Scheduler.Queue(app.Queue); queue != nil; queue = queue.Parent {
			below[queue] = append(below[queue], app)
		}
	}
	var uses []QueueUse
	for _, partition := range slices.Sorted(maps.Keys(s.Scheduler.Root.Shares)) {
		world := scheduling.NewIdleWorld(s, partition)
		for queue := range s.Scheduler.Queues() {
			share := queue.Shares[partition]
			if partition != "" && share.Percent == 0 && share.Guarantee.MB+share.Used.MB+share.Pending.MB == 0 {
				continue
			}
			use := QueueUse{
				Path: queue.Path, Name: queue.Name, Partition: partition, Leaf: queue.Leaf, Stopped: queue.Stopped, Users: Users(below[queue]),
				UsedMB: share.Used.MB, GuaranteeMB: share.Guarantee.MB, CeilingMB: share.Ceiling.MB, UsedVCores: share.Used.VCores, CeilingVCores: share.Ceiling.VCores,
				AMUsedMB: yarnclient.KnownIf(share.AMUsed.Known, share.AMUsed.Value.MB), AMLimitMB: yarnclient.KnownIf(share.AMLimit.Known, share.AMLimit.Value.MB),
				MaxRunningApps: queue.MaxRunningApps,
			}
			for above := queue.Parent; above != nil; above = above.Parent {
				use.Depth++
			}
			if allowance := world.Allowance(queue, ""); queue.Leaf && allowance.PerUser.Known {
				use.UserLimitMB = yarnclient.Known(min(allowance.PerUser.Value.MB, allowance.Ceiling.MB))
			}
			for _, user := range use.Users {
				use.Running, use.Waiting = use.Running+user.Running, use.Waiting+user.Waiting
			}
			uses = append(uses, use)
		}
	}
	return uses
}

// NodeUse is one node. Its figures are unknown once the scheduler has dropped it.
type NodeUse struct {
	ID        string `json:"id"`
	State     string `json:"state"`
	Partition string `json:"partition"`
	Rack      string `json:"rack"`
	Sick      bool   `json:"sick"`
	UsedMB    number `json:"usedMB"`
	TotalMB   number `json:"totalMB"`
	// FreeMB is the largest container that it could take now.
	FreeMB       number `json:"freeMB"`
	UsedVCores   number `json:"usedVcores"`
	TotalVCores  number `json:"totalVcores"`
	Containers   int64  `json:"containers"`
	HealthReport string `json:"healthReport"`
}

// Nodes lists the nodes: the sick first, and those that were retired on purpose last.
func Nodes(s *yarnclient.Snapshot) []NodeUse {
	nodes := make([]NodeUse, len(s.Nodes))
	for i, node := range s.Nodes {
		counted := node.Total.MB > 0
		nodes[i] = NodeUse{
			ID: node.ID, State: node.State, Partition: node.Partition, Rack: node.Rack, Sick: node.Sick(), Containers: node.Containers, HealthReport: node.HealthReport,
			UsedMB: yarnclient.KnownIf(counted, node.Used.MB), TotalMB: yarnclient.KnownIf(counted, node.Total.MB), FreeMB: yarnclient.KnownIf(node.Usable(), node.Free().MB),
			UsedVCores: yarnclient.KnownIf(node.Total.VCores > 0, node.Used.VCores), TotalVCores: yarnclient.KnownIf(node.Total.VCores > 0, node.Total.VCores),
		}
	}
	rank := func(n NodeUse) int {
		if n.Sick {
			return 0
		} else if n.TotalMB.Known {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(nodes, func(a, b NodeUse) int { return rank(a) - rank(b) })
	return nodes
}
