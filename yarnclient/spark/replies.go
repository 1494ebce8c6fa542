package spark

import (
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/wire"
)

// These types hold only what sizing needs. Nothing else of a reply is kept, since it can hold keys and passwords.

type applicationReply struct {
	Attempts []struct {
		ID      string `json:"attemptId"`
		Version string `json:"appSparkVersion"`
		Started int64  `json:"startTimeEpoch"`
		Ended   int64  `json:"endTimeEpoch"`
	} `json:"attempts"`
}

var sizingKey = regexp.MustCompile(`^spark\.(executor\.(instances|cores|memory|memoryOverhead|memoryOverheadFactor|minMemoryOverhead|pyspark\.memory|metrics\.pollingInterval)|` +
	`yarn\.(executor\.memoryOverhead|isPython)|memory\.offHeap\.(enabled|size)|dynamicAllocation\.(enabled|minExecutors|maxExecutors)|submit\.deployMode|driver\.(host|memory))$`)

// sizingPairs drops every other property as it is read.
type sizingPairs [][2]string

func (p *sizingPairs) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var all [][2]string
	err := json.UnmarshalDecode(decoder, &all)
	for _, pair := range all {
		if sizingKey.MatchString(pair[0]) {
			*p = append(*p, pair)
		}
	}
	return err
}

type environmentReply struct {
	Properties sizingPairs `json:"sparkProperties"`
	Profiles   []struct {
		ID        int `json:"id"`
		Resources struct {
			Cores    profileAmount `json:"cores"`
			Memory   profileAmount `json:"memory"`
			Overhead profileAmount `json:"memoryOverhead"`
		} `json:"executorResources"`
	} `json:"resourceProfiles"`
}

type profileAmount struct {
	Amount int64 `json:"amount"`
}

func (r environmentReply) config(version string) Config {
	properties := map[string]string{}
	for _, pair := range r.Properties {
		properties[pair[0]] = pair[1]
	}
	// The default profile is the configuration as Spark parsed it, and is there even when the properties are not.
	for _, profile := range r.Profiles {
		for key, value := range map[string]profileAmount{"cores": profile.Resources.Cores, "memory": profile.Resources.Memory, "memoryOverhead": profile.Resources.Overhead} {
			if profile.ID == 0 && value.Amount > 0 {
				properties["spark.executor."+key] = jsontext.Int(value.Amount).String()
			}
		}
	}
	return ConfigOf(properties, version)
}

// reason keeps of a failure's text only the words that tell its kind.
type reason string

var telling = regexp.MustCompile(`Exit status: -?\d+|OutOfMemoryError|virtual memory|memory limits`)

func (r *reason) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var text wire.Text
	err := json.UnmarshalDecode(decoder, &text)
	*r = reason(strings.Join(telling.FindAllString(string(text), 8), " "))
	return err
}

type executorsReply []struct {
	ID           string `json:"id"`
	Active       bool   `json:"isActive"`
	Slots        int64  `json:"maxTasks"`
	ActiveTasks  int64  `json:"activeTasks"`
	Tasks        int64  `json:"totalTasks"`
	TaskMillis   int64  `json:"totalDuration"`
	GCMillis     int64  `json:"totalGCTime"`
	Added        string `json:"addTime"`
	Removed      string `json:"removeTime"`
	RemoveReason reason `json:"removeReason"`
	Peaks        struct {
		Heap int64 `json:"JVMHeapMemory"`
	} `json:"peakMemoryMetrics"`
}

func parseTime(text string, fallback time.Time) time.Time {
	if parsed, err := time.Parse("2006-01-02T15:04:05.000GMT", text); err == nil {
		return parsed
	}
	return fallback
}

func (r executorsReply) executors(until time.Time) []Executor {
	var executors []Executor
	for _, w := range r {
		if w.ID == "driver" {
			continue
		}
		executors = append(executors, Executor{
			Alive: w.Active, Slots: w.Slots, ActiveTasks: w.ActiveTasks, Tasks: w.Tasks,
			TaskTime: time.Duration(w.TaskMillis) * time.Millisecond, GCTime: time.Duration(w.GCMillis) * time.Millisecond,
			Lifetime: max(0, parseTime(w.Removed, until).Sub(parseTime(w.Added, until))), PeakHeapMB: w.Peaks.Heap >> 20,
			Death: deathOf(string(w.RemoveReason)),
		})
	}
	return executors
}

type jobsReply []struct {
	Completed string `json:"completionTime"`
}

func (r jobsReply) idleSince(started time.Time) yarnclient.Maybe[time.Time] {
	last := started
	for _, job := range r {
		completed := parseTime(job.Completed, time.Time{})
		if completed.IsZero() {
			return yarnclient.Maybe[time.Time]{}
		}
		if completed.After(last) {
			last = completed
		}
	}
	return yarnclient.Known(last)
}

type stagesReply []struct {
	Spilled int64  `json:"diskBytesSpilled"`
	Failure reason `json:"failureReason"`
}

func (r stagesReply) stages() Stages {
	var stages Stages
	var spilled int64
	for _, stage := range r {
		spilled += stage.Spilled
		stages.OutOfMemory = stages.OutOfMemory || strings.Contains(string(stage.Failure), "OutOfMemoryError")
	}
	stages.SpilledMB = (spilled + 1<<20 - 1) >> 20
	return stages
}
