package yarnclient

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Settings are the few keys of the ResourceManager's own configuration that matter to us.
type Settings struct {
	ClusterID string
	// MinAllocation, the steps and MaxAllocation decide how a container's size is rounded.
	MinAllocation, FairStep, MaxAllocation Resource
	// MutableQueues is set where queues are changed through the RM's API and not in capacity-scheduler.xml.
	MutableQueues  bool
	fifo           bool
	allocationFile string
	// JobHistoryURL and TimelineURL are the servers that keep aggregated logs.
	JobHistoryURL, TimelineURL string
}

// SettingKeys are the keys that are read. The rest of /conf can hold secrets, and is never kept.
var SettingKeys = []string{
	keyClusterID, keyMinMB, keyMinVCores, keyMaxMB, keyMaxVCores, keyStepMB, keyOldStepMB, keyStepVCores, keyOldStepVCores,
	keyScheduler, keyQueueStore, keyLogServer, keyLogService, keyAllocationFile,
}

const (
	keyClusterID      = "yarn.resourcemanager.cluster-id"
	keyMinMB          = "yarn.scheduler.minimum-allocation-mb"
	keyMinVCores      = "yarn.scheduler.minimum-allocation-vcores"
	keyMaxMB          = "yarn.scheduler.maximum-allocation-mb"
	keyMaxVCores      = "yarn.scheduler.maximum-allocation-vcores"
	keyStepMB         = "yarn.resource-types.memory-mb.increment-allocation"
	keyOldStepMB      = "yarn.scheduler.increment-allocation-mb"
	keyStepVCores     = "yarn.resource-types.vcores.increment-allocation"
	keyOldStepVCores  = "yarn.scheduler.increment-allocation-vcores"
	keyScheduler      = "yarn.resourcemanager.scheduler.class"
	keyQueueStore     = "yarn.scheduler.configuration.store.class"
	keyAllocationFile = "yarn.scheduler.fair.allocation.file"
	keyLogServer      = "yarn.log.server.url"
	keyLogService     = "yarn.log.server.web-service.url"
)

// DefaultSettings are Hadoop's own, for a ResourceManager that does not show its configuration.
var DefaultSettings = Settings{MinAllocation: Resource{1024, 1}, FairStep: Resource{1024, 1}}

type confReply struct {
	Properties []struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	} `json:"properties"`
}

func (r confReply) recognised() bool { return len(r.Properties) > 0 }

func (c *Client) settings(ctx context.Context) (Settings, error) {
	reply, err := get[confReply](ctx, c, call{path: "/conf", atRoot: true, query: url.Values{"format": {"json"}}})
	values := map[string]string{}
	for _, property := range reply.Properties {
		if slices.Contains(SettingKeys, property.Key) {
			values[property.Key] = strings.TrimSpace(property.Value)
		}
	}
	number := func(fallback int64, keys ...string) int64 {
		for _, key := range keys {
			if value, err := strconv.ParseInt(strings.TrimSuffix(values[key], "Mi"), 10, 32); err == nil && value >= 0 {
				return value
			}
		}
		return fallback
	}
	origin := func(key string) string {
		if address, err := url.Parse(values[key]); err == nil && address.Host != "" {
			return address.Scheme + "://" + address.Host
		}
		return ""
	}
	return Settings{
		ClusterID:      values[keyClusterID],
		MinAllocation:  Resource{number(1024, keyMinMB), number(1, keyMinVCores)},
		FairStep:       Resource{number(1024, keyStepMB, keyOldStepMB), number(1, keyStepVCores, keyOldStepVCores)},
		MaxAllocation:  Resource{number(0, keyMaxMB), number(0, keyMaxVCores)},
		fifo:           strings.HasSuffix(values[keyScheduler], "FifoScheduler"),
		allocationFile: values[keyAllocationFile],
		MutableQueues:  cmp.Or(values[keyQueueStore], "file") != "file",
		JobHistoryURL:  origin(keyLogServer), TimelineURL: origin(keyLogService),
	}, err
}
