package yarnclient

import (
	"cmp"
	"strings"

	"github.com/yarntop/yarntop/yarnclient/wire"
)

type capacityQueue struct {
	capacityFigures
	Name             wire.Text            `json:"queueName"`
	State            string               `json:"state"`
	Mode             string               `json:"mode"`
	Policy           string               `json:"orderingPolicyInfo"`
	Labels           wire.List[wire.Text] `json:"nodeLabels"`
	DefaultPartition wire.Text            `json:"defaultNodeLabelExpression"`
	Apps             wire.Number          `json:"numApplications"`
	ActiveApps       wire.Number          `json:"numActiveApplications"`
	PendingApps      wire.Number          `json:"numPendingApplications"`
	MaxApps          wire.Number          `json:"maxApplications"`
	MaxParallelApps  wire.Number          `json:"maxParallelApps"`
	UserLimit        wire.Number          `json:"userLimit"`
	UserLimitFactor  wire.Number          `json:"userLimitFactor"`
	MaxAllocation    wireResource         `json:"maximumAllocation"`
	Used             wireResource         `json:"resourcesUsed"`
	AMUsed           wireResource         `json:"usedAMResource"`
	AMLimit          wireResource         `json:"AMResourceLimit"`
	OldAMLimit       wireResource         `json:"aMResourceLimit"`
	Resources        partitionUsages      `json:"resources"`
	Capacities       wire.Object[struct {
		ByPartition wire.List[capacityFigures] `json:"queueCapacitiesByPartition"`
	}] `json:"capacities"`
	Queues wire.Object[struct {
		Queue wire.List[capacityQueue] `json:"queue"`
	}] `json:"queues"`
	Users wire.Object[struct {
		User wire.List[capacityUser] `json:"user"`
	}] `json:"users"`
}

type capacityFigures struct {
	Partition          wire.Text    `json:"partitionName"`
	Percent            wire.Number  `json:"capacity"`
	MaxPercent         wire.Number  `json:"maxCapacity"`
	AbsolutePercent    wire.Number  `json:"absoluteCapacity"`
	AbsoluteMaxPercent wire.Number  `json:"absoluteMaxCapacity"`
	AMPercent          wire.Number  `json:"maxAMLimitPercentage"`
	ConfiguredMin      wireResource `json:"configuredMinResource"`
	EffectiveMin       wireResource `json:"effectiveMinResource"`
	EffectiveMax       wireResource `json:"effectiveMaxResource"`
}

type partitionUsages = wire.Object[struct {
	ByPartition wire.List[struct {
		Partition wire.Text    `json:"partitionName"`
		Used      wireResource `json:"used"`
		Reserved  wireResource `json:"reserved"`
		Pending   wireResource `json:"pending"`
		AMUsed    wireResource `json:"amUsed"`
		AMLimit   wireResource `json:"amLimit"`
	}] `json:"resourceUsagesByPartition"`
}]

type capacityUser struct {
	Name      wire.Text       `json:"username"`
	Weight    wire.Number     `json:"userWeight"`
	Active    wire.Text       `json:"isActive"`
	Used      wireResource    `json:"resourcesUsed"`
	AMUsed    wireResource    `json:"AMResourceUsed"`
	Limit     wireResource    `json:"userResourceLimit"`
	Resources partitionUsages `json:"resources"`
}

func (w *capacityQueue) queue(parent *Queue, partitions map[string]Resource) *Queue {
	queue := &Queue{
		Path: string(w.Name), Name: string(w.Name), Parent: parent, Leaf: w.ActiveApps.Set,
		Stopped: w.State != "" && w.State != "RUNNING", Mode: w.Mode, DefaultPartition: string(w.DefaultPartition),
		Policy:        strings.TrimSuffix(strings.ToLower(w.Policy), "orderingpolicy"),
		MaxAllocation: w.MaxAllocation.maybe(), MaxRunningApps: limitOf(w.MaxParallelApps), MaxApps: limitOf(w.MaxApps),
		Apps: w.Apps.Int(), ActiveApps: w.ActiveApps.Int(), PendingApps: w.PendingApps.Int(),
		UserLimitFactor: w.UserLimitFactor.Value, MinUserLimitPercent: w.UserLimit.Value,
		Shares: map[string]Share{}, Users: map[string]QueueUser{},
	}
	if parent != nil {
		queue.Path = parent.Path + "." + queue.Name
	}
	for _, label := range w.Labels {
		queue.Labels = append(queue.Labels, string(label))
	}
	w.addShares(queue, partitions)
	for _, user := range w.Users.Value.User {
		queue.Users[string(user.Name)] = user.user()
	}
	for _, child := range w.Queues.Value.Queue {
		queue.Children = append(queue.Children, child.queue(queue, partitions))
	}
	if parent == nil {
		sumIntoRoot(queue, partitions)
	}
	return queue
}

func (w *capacityQueue) addShares(queue *Queue, partitions map[string]Resource) {
	for _, figures := range append([]capacityFigures{w.capacityFigures}, w.Capacities.Value.ByPartition...) {
		total := partitions[string(figures.Partition)]
		// Hadoop 2 rounds down what a float leaves, so that 45% of 20 vcores is 8.
		ceiling := total.Scaled(figures.AbsoluteMaxPercent.Value / 100)
		ceiling.VCores = min(ceiling.VCores, int64(float64(total.VCores)*float64(float32(figures.AbsoluteMaxPercent.Value/100))))
		queue.Shares[string(figures.Partition)] = Share{
			Guarantee: figures.EffectiveMin.maybe().Or(total.Scaled(figures.AbsolutePercent.Value / 100)),
			Ceiling:   figures.EffectiveMax.maybe().Or(ceiling),
			Percent:   figures.Percent.Value, MaxPercent: figures.MaxPercent.Value,
			AMFraction: KnownIf(queue.Leaf && figures.AMPercent.Set, figures.AMPercent.Value/100),
		}
		if queue.Mode == "" && figures.ConfiguredMin.Memory.Value > 0 {
			queue.Mode = "absolute"
		}
	}
	queue.Mode = cmp.Or(queue.Mode, "percentage")
	// Releases before 2.8 have these figures only, and for no partition but the default.
	share := queue.Shares[""]
	share.Used, share.AMUsed, share.AMLimit = w.Used.resource(), w.AMUsed.maybe(), cmp.Or(w.AMLimit.maybe(), w.OldAMLimit.maybe())
	queue.Shares[""] = share
	for _, usage := range w.Resources.Value.ByPartition {
		share := queue.Shares[string(usage.Partition)]
		share.Used, share.Reserved, share.Pending = usage.Used.resource(), usage.Reserved.resource(), usage.Pending.resource()
		if queue.Leaf {
			share.AMUsed, share.AMLimit = cmp.Or(usage.AMUsed.maybe(), share.AMUsed), cmp.Or(usage.AMLimit.maybe(), share.AMLimit)
		}
		queue.Shares[string(usage.Partition)] = share
	}
}

// sumIntoRoot fills in the root, of which the RM reports no use.
func sumIntoRoot(root *Queue, partitions map[string]Resource) {
	root.Shares = map[string]Share{}
	for name, total := range partitions {
		root.Shares[name] = Share{Guarantee: total, Ceiling: total, Percent: 100, MaxPercent: 100}
	}
	for _, child := range root.Children {
		for name, part := range child.Shares {
			share := root.Shares[name]
			share.Used, share.Reserved, share.Pending = share.Used.Plus(part.Used), share.Reserved.Plus(part.Reserved), share.Pending.Plus(part.Pending)
			root.Shares[name] = share
		}
	}
}

func (w capacityUser) user() QueueUser {
	user := QueueUser{
		Weight: cmp.Or(w.Weight.Value, 1), Limit: w.Limit.resource(),
		Active: KnownIf(w.Active != "", w.Active == "true"),
		Used:   map[string]Resource{"": w.Used.resource()}, AMUsed: map[string]Resource{"": w.AMUsed.resource()},
	}
	for _, usage := range w.Resources.Value.ByPartition {
		user.Used[string(usage.Partition)] = usage.Used.resource()
		user.AMUsed[string(usage.Partition)] = usage.AMUsed.maybe().Or(user.AMUsed[string(usage.Partition)])
	}
	return user
}

// countsVCores tells the resource calculator from its traces, since no endpoint names it.
// The default one gives every limit that it computes one vcore, however large the limit is.
func countsVCores(scheduler *Scheduler) Maybe[bool] {
	var verdict Maybe[bool]
	judge := func(limit, base Resource) {
		switch {
		case limit.VCores > 1, limit.VCores == 0 && limit.MB > 0:
			verdict = Known(true)
		case !verdict.Known && limit.VCores == 1 && base.MB > 0 && limit.MB*base.VCores >= 2*base.MB:
			verdict = Known(false)
		}
	}
	for queue := range scheduler.Queues() {
		for name, share := range queue.Shares {
			judge(share.AMLimit.Value, scheduler.Root.Shares[name].Ceiling)
		}
		for _, user := range queue.Users {
			judge(user.Limit, scheduler.Root.Shares[""].Ceiling)
		}
	}
	return verdict
}
