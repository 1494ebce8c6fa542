package hadoopconf

import (
	"cmp"
	"encoding/xml"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yarntop/yarntop/yarnclient"
)

type queueElement struct {
	Name           string         `xml:"name,attr"`
	Weight         *float64       `xml:"weight"`
	MaxAMShare     *float64       `xml:"maxAMShare"`
	MaxRunningApps *int64         `xml:"maxRunningApps"`
	Queues         []queueElement `xml:"queue"`
	Pools          []queueElement `xml:"pool"`
}

// ReadAllocations reads the allocation file that a ResourceManager names, if this host has it. A name without a folder
// is looked for beside yarn-site.xml. It returns nil for a file that is missing or unusable, as on most hosts.
func ReadAllocations(name string, getenv func(string) (string, bool)) *yarnclient.Allocations {
	name = strings.TrimPrefix(cmp.Or(name, "fair-scheduler.xml"), "file://")
	for _, yarnSite := range Candidates(getenv) {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(filepath.Dir(yarnSite), name)
		}
		// The name comes from the server, so nothing is opened that could block or never end.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || filepath.Ext(path) != ".xml" {
			continue
		}
		if file, err := os.Open(path); err == nil {
			allocations := parseAllocations(file)
			_ = file.Close()
			return allocations
		}
	}
	return nil
}

func parseAllocations(source io.Reader) *yarnclient.Allocations {
	var file struct {
		XMLName xml.Name `xml:"allocations"`
		queueElement
		Users              []queueElement `xml:"user"`
		DefaultMaxAMShare  *float64       `xml:"queueMaxAMShareDefault"`
		DefaultUserMaxApps *int64         `xml:"userMaxAppsDefault"`
	}
	if decodeXML(source, &file) != nil {
		return nil
	}
	// Hadoop takes a share above 1 as 1, and -1 as no limit.
	share := func(value *float64) *float64 {
		if value == nil || math.IsNaN(*value) {
			return nil
		}
		return new(max(-1, min(*value, 1)))
	}
	allocations := &yarnclient.Allocations{MaxAMShare: *cmp.Or(share(file.DefaultMaxAMShare), new(0.5)), UserMaxApps: file.DefaultUserMaxApps}
	const deepest = 100
	var addBelow func(parent queueElement, path string, depth int)
	addBelow = func(parent queueElement, path string, depth int) {
		for _, queue := range slices.Concat(parent.Queues, parent.Pools) {
			own := path + "." + strings.TrimSpace(queue.Name)
			if depth == 0 && strings.EqualFold(own, "root.root") {
				own = "root"
			}
			if queue.Weight != nil && !(*queue.Weight >= 0 && *queue.Weight <= math.MaxFloat32) {
				queue.Weight = nil
			}
			allocations.Queues = append(allocations.Queues, yarnclient.QueueAllocation{Path: own, Weight: queue.Weight, MaxAMShare: share(queue.MaxAMShare), MaxRunningApps: queue.MaxRunningApps})
			if depth < deepest {
				addBelow(queue, own, depth+1)
			}
		}
	}
	addBelow(file.queueElement, "root", 0)
	for _, user := range file.Users {
		if user.MaxRunningApps != nil {
			allocations.Users = append(allocations.Users, yarnclient.UserAllocation{Name: user.Name, MaxRunningApps: *user.MaxRunningApps})
		}
	}
	return allocations
}
