package yarnclient

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/yarntop/yarntop/yarnclient/wire"
)

// Info identifies the ResourceManager that answered.
type Info struct {
	Version string
	// ActiveSince changes with every restart and failover.
	ActiveSince time.Time
}

type infoReply struct {
	Info wire.Object[struct {
		StartedOn wire.Number `json:"startedOn"`
		HAState   string      `json:"haState"`
		Version   wire.Text   `json:"hadoopVersion"`
	}] `json:"clusterInfo"`
}

func (r infoReply) recognised() bool { return r.Info.Set }

func (c *Client) info(ctx context.Context) (Info, error) {
	reply, err := get[infoReply](ctx, c, call{path: "/info"})
	return Info{Version: string(reply.Info.Value.Version), ActiveSince: instant(reply.Info.Value.StartedOn)}, err
}

// Metrics are the ResourceManager's counters. Its resources cover the default partition only.
// Some are read by nothing but the poller, to which any change means that the list has moved.
type Metrics struct {
	Total, Allocated, Reserved             Resource
	HasVCores                              bool
	ContainersAllocated, ContainersPending int64
	AppsSubmitted, AppsEnded               int64
	AppsPending, AppsRunning               int64
	ActiveNodes, UnhealthyNodes, LostNodes int64
	// AcrossPartitions is what is in use on labelled nodes too, where the RM tells.
	AcrossPartitions Resource
}

type metricsReply struct {
	Metrics struct {
		TotalMB             wire.Number  `json:"totalMB"`
		TotalVCores         wire.Number  `json:"totalVirtualCores"`
		AllocatedMB         wire.Number  `json:"allocatedMB"`
		AllocatedVCores     wire.Number  `json:"allocatedVirtualCores"`
		ReservedMB          wire.Number  `json:"reservedMB"`
		ReservedVCores      wire.Number  `json:"reservedVirtualCores"`
		ContainersAllocated wire.Number  `json:"containersAllocated"`
		ContainersPending   wire.Number  `json:"containersPending"`
		Submitted           wire.Number  `json:"appsSubmitted"`
		Completed           wire.Number  `json:"appsCompleted"`
		Failed              wire.Number  `json:"appsFailed"`
		Killed              wire.Number  `json:"appsKilled"`
		Pending             wire.Number  `json:"appsPending"`
		Running             wire.Number  `json:"appsRunning"`
		ActiveNodes         wire.Number  `json:"activeNodes"`
		UnhealthyNodes      wire.Number  `json:"unhealthyNodes"`
		LostNodes           wire.Number  `json:"lostNodes"`
		AcrossPartitions    wireResource `json:"totalUsedResourcesAcrossPartition"`
	} `json:"clusterMetrics"`
}

func (r metricsReply) recognised() bool { return r.Metrics.TotalMB.Set }

func (c *Client) metrics(ctx context.Context) (Metrics, error) {
	reply, err := get[metricsReply](ctx, c, call{path: "/metrics"})
	w := reply.Metrics
	return Metrics{
		Total: resourceOf(w.TotalMB, w.TotalVCores), Allocated: resourceOf(w.AllocatedMB, w.AllocatedVCores),
		Reserved: resourceOf(w.ReservedMB, w.ReservedVCores), HasVCores: w.TotalVCores.Set,
		ContainersAllocated: w.ContainersAllocated.Int(), ContainersPending: w.ContainersPending.Int(),
		AppsSubmitted: w.Submitted.Int(), AppsEnded: w.Completed.Int() + w.Failed.Int() + w.Killed.Int(),
		AppsPending: w.Pending.Int(), AppsRunning: w.Running.Int(),
		ActiveNodes: w.ActiveNodes.Int(), UnhealthyNodes: w.UnhealthyNodes.Int(), LostNodes: w.LostNodes.Int(),
		AcrossPartitions: w.AcrossPartitions.resource(),
	}, err
}

// Node is one NodeManager, alive or not.
type Node struct {
	ID, Host, Rack, State string
	HealthReport          string
	Partition             string
	Total, Used           Resource
	Containers            int64
}

// Usable reports whether the scheduler may put new containers on it.
func (n Node) Usable() bool { return n.State == "RUNNING" }

// Sick reports whether it is out of service without anyone having wanted that.
func (n Node) Sick() bool { return n.State == "UNHEALTHY" || n.State == "LOST" }

// Free is what is not allocated. Its vcores go negative where the scheduler ignores them.
func (n Node) Free() Resource { return n.Total.Minus(n.Used) }

type nodesReply struct {
	Nodes wire.Object[struct {
		Node wire.List[struct {
			ID           string               `json:"id"`
			Host         wire.Text            `json:"nodeHostName"`
			Rack         wire.Text            `json:"rack"`
			State        string               `json:"state"`
			HealthReport wire.Text            `json:"healthReport"`
			Labels       wire.List[wire.Text] `json:"nodeLabels"`
			Containers   wire.Number          `json:"numContainers"`
			UsedMB       wire.Number          `json:"usedMemoryMB"`
			FreeMB       wire.Number          `json:"availMemoryMB"`
			UsedVCores   wire.Number          `json:"usedVirtualCores"`
			FreeVCores   wire.Number          `json:"availableVirtualCores"`
		}] `json:"node"`
	}] `json:"nodes"`
}

func (r nodesReply) recognised() bool { return r.Nodes.Set }

func (c *Client) nodes(ctx context.Context) ([]Node, error) {
	reply, err := get[nodesReply](ctx, c, call{path: "/nodes", timeout: listTimeout, maxBytes: MaxListBytes})
	if err != nil {
		return nil, err
	}
	nodes := make([]Node, len(reply.Nodes.Value.Node))
	for i, w := range reply.Nodes.Value.Node {
		used := resourceOf(w.UsedMB, w.UsedVCores)
		nodes[i] = Node{
			ID: w.ID, Host: string(w.Host), Rack: shared(w.Rack), State: w.State, HealthReport: string(w.HealthReport),
			Used: used, Total: used.Plus(resourceOf(w.FreeMB, w.FreeVCores)), Containers: w.Containers.Int(),
		}
		if len(w.Labels) > 0 {
			nodes[i].Partition = shared(w.Labels[0])
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	return nodes, nil
}
