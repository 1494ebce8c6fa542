// Package spark reads what a Spark driver or the History Server knows of an application's executors.
package spark

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
)

// Facts are Spark's own settings and measurements of one application.
type Facts struct {
	FromHistory bool
	At          time.Time
	Config      Config
	// Executors includes the dead ones and leaves out the driver.
	Executors []Executor
	// IdleSince is when its last job ended. It is unknown while one runs.
	IdleSince yarnclient.Maybe[time.Time]
	// Stages is fetched on demand only.
	Stages yarnclient.Maybe[Stages]
}

// Config is how an application's executors were sized. Memory is in MiB.
type Config struct {
	Instances, Cores, HeapMB, OverheadMB int64
	// ExtraMB is off-heap and PySpark memory, which are asked for on top.
	ExtraMB             int64
	DriverMB            int64
	Dynamic             bool
	MinExecutors        int64
	MaxExecutors        yarnclient.Maybe[int64]
	Python, ClusterMode bool
	DriverHost          string
}

// Executor is one executor's measurements.
type Executor struct {
	Alive                     bool
	Slots, ActiveTasks, Tasks int64
	TaskTime, GCTime          time.Duration
	Lifetime                  time.Duration
	// PeakHeapMB is 0 when unknown.
	PeakHeapMB int64
	Death      Death
}

// Death is why an executor ended, as far as it bears on sizing.
type Death uint8

// The ways to die. A signal is often, but not always, a lack of memory.
const (
	NotOfMemory Death = iota
	OutOfHeap
	OverContainer
	Terminated
	KilledBySignal
)

// Stages sums up the stages that Spark retains.
type Stages struct {
	SpilledMB   int64
	OutOfMemory bool
}

var exitStatus = regexp.MustCompile(`Exit status: (-?\d+)`)

func deathOf(reason string) Death {
	status := ""
	if match := exitStatus.FindStringSubmatch(reason); match != nil {
		status = match[1]
	}
	switch {
	case strings.Contains(reason, "virtual memory"):
		return NotOfMemory
	case strings.Contains(reason, "memory limits") || status == "-104":
		return OverContainer
	case status == "52" || strings.Contains(reason, "OutOfMemoryError"):
		return OutOfHeap
	case status == "143":
		return Terminated
	case status == "137":
		return KilledBySignal
	}
	return NotOfMemory
}

var sizePattern = regexp.MustCompile(`^(\d{1,15})([bkmgt]?)b?$`)

// ParseSize reads a size as Spark does, into MiB. A bare number is in MiB.
func ParseSize(text string) (int64, bool) {
	match := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, false
	}
	value, _ := strconv.ParseInt(match[1], 10, 64)
	shift := 10*strings.Index("bkmgt", cmp.Or(match[2], "m")) - 20
	if shift < 0 {
		return value >> -shift, true
	}
	return min(value, 1<<30) << shift, true
}

// Overhead is what Spark adds to a heap when no overhead is set.
func Overhead(heapMB int64, factor float64) int64 { return max(384, int64(factor*float64(heapMB))) }

// ConfigOf works out the sizing that some properties give under a version of Spark, which ignores the keys it does not know.
func ConfigOf(properties map[string]string, version string) Config {
	size := func(fallback int64, keys ...string) int64 {
		for _, key := range keys {
			if mb, ok := ParseSize(properties["spark."+key]); ok {
				return mb
			}
		}
		return fallback
	}
	count := func(key string) yarnclient.Maybe[int64] {
		value, err := strconv.ParseInt(strings.TrimSpace(properties["spark."+key]), 10, 32)
		return yarnclient.KnownIf(err == nil && value >= 0 && value < 1<<31-1, value)
	}
	isTrue := func(key string) bool { return strings.EqualFold(strings.TrimSpace(properties["spark."+key]), "true") }
	config := Config{
		Instances: count("executor.instances").Or(2), Cores: max(1, count("executor.cores").Value), HeapMB: size(1024, "executor.memory"),
		DriverMB: size(1024, "driver.memory"),
		Dynamic:  isTrue("dynamicAllocation.enabled"), MinExecutors: count("dynamicAllocation.minExecutors").Value,
		MaxExecutors: count("dynamicAllocation.maxExecutors"), Python: isTrue("yarn.isPython"),
		ClusterMode: properties["spark.submit.deployMode"] == "cluster", DriverHost: properties["spark.driver.host"],
	}
	factor, err := strconv.ParseFloat(properties["spark.executor.memoryOverheadFactor"], 64)
	if err != nil || version < "3.3" || !(factor > 0 && factor < 100) {
		factor = 0.1
	}
	overhead := Overhead(config.HeapMB, factor)
	if floor := size(-1, "executor.minMemoryOverhead"); floor >= 0 && version >= "4" {
		overhead = max(floor, int64(factor*float64(config.HeapMB)))
	}
	config.OverheadMB = size(overhead, "executor.memoryOverhead", "yarn.executor.memoryOverhead")
	if isTrue("memory.offHeap.enabled") && version >= "3" {
		config.ExtraMB = size(0, "memory.offHeap.size")
		if bytes, err := strconv.ParseInt(properties["spark.memory.offHeap.size"], 10, 64); err == nil {
			config.ExtraMB = max(0, bytes>>20)
		}
	}
	if config.Python {
		config.ExtraMB += size(0, "executor.pyspark.memory")
	}
	return config
}
