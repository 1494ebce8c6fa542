package sizing

import (
	"fmt"
	"strings"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

const maxGroupsShown = 4

// Working is how the recommendation comes about, line by line.
func (f Fit) Working() []string {
	if !f.Fits() {
		return []string{"Nothing fits: " + f.Obstacle + "."}
	}
	s, shape, container := f.Site, f.Shape, f.container()
	var lines []string
	add := func(format string, values ...any) { lines = append(lines, fmt.Sprintf(format, values...)) }
	for _, group := range s.Groups[:min(len(s.Groups), maxGroupsShown)] {
		add("%s of %d MB and %s: room for %s each.", units.Count(group.Count, "node"), group.Offers.MB,
			units.Count(group.Offers.VCores, "vcore"), units.Count(within(group.Offers, container), "executor"))
	}
	if more := len(s.Groups) - maxGroupsShown; more > 0 {
		add("Nodes of %s, each counted by itself.", units.Count(more, "more size"))
	}
	least := spark.Overhead(shape.HeapMB, f.Options.factor())
	add("Heap %d + overhead %d (%g%%, at least 384) = %d MB, granted as %d in steps of %d.", shape.HeapMB, least, 100*f.Options.factor(), shape.HeapMB+least, shape.ContainerMB, s.Step.MB)
	if shape.OverheadMB > least {
		add("The rounding goes to the overhead, which makes it %d MB.", shape.OverheadMB)
	}
	alone, beside := s.onNodes(container, f.AM, 0), s.onNodes(container, f.AM, f.Options.Apps)
	add("The nodes hold %d; %d with %s of %d MB and 1 core, wherever %s.", alone, beside,
		units.Count(f.Options.Apps, "ApplicationMaster"), f.AM.MB, units.Agree(f.Options.Apps, "it lands", "they land"))
	if f.Options.Apps > 1 {
		add("Shared among %d applications, that is %d each.", f.Options.Apps, beside/f.Options.Apps)
	}
	if f.Bound != ByNodes {
		limit := s.Allowance.Value.Ceiling
		if f.Bound == ByUserLimit {
			limit = s.Allowance.Value.PerUser.Value
		}
		add("In %s, %s (%s and %s) allows %d.", s.Queue, f.Bound, units.Memory(limit.MB), units.Count(limit.VCores, "vcore"), shape.Executors)
	}
	left := s.total().Minus(container.Times(shape.Executors).Plus(f.AM).Times(f.Options.Apps))
	add("%s: %s and %s.", map[bool]string{true: "Left stranded", false: "Left for others"}[f.Bound == ByNodes], units.Memory(left.MB), units.Count(left.VCores, "core"))
	return append(lines, f.caveats()...)
}

func (f Fit) container() Resource { return f.Site.container(f.Shape.Cores, f.Shape.HeapMB, f.Options) }

func (f Fit) caveats() (lines []string) {
	if allowed := f.Site.amsAllowed(f.AM); allowed < f.Options.Apps {
		lines = append(lines, fmt.Sprintf("The AM limit of %s lets only %d of them start at once.", f.Site.Queue, allowed))
	}
	if f.Site.Assumed {
		lines = append(lines, "The ResourceManager does not show its configuration, so Hadoop's default step of 1024 MB is assumed.")
	}
	return lines
}

// Packing draws how the largest node is filled, in a bar of about this width.
func (f Fit) Packing(width int) string {
	if !f.Fits() {
		return ""
	}
	node, container := f.Site.Groups[0].Offers, f.container()
	each := min(within(node, container), f.Shape.Executors*f.Options.Apps)
	left := node.Minus(container.Times(each))
	cell := int(int64(width) * container.MB / node.MB)
	var bar string
	if label := fmt.Sprintf("%dc %s", f.Shape.Cores, units.JVM(f.Shape.HeapMB)); cell >= len(label)+2 {
		padding := cell - 2 - len(label)
		bar = strings.Repeat("["+strings.Repeat(" ", padding/2)+label+strings.Repeat(" ", padding-padding/2)+"]", int(each))
	} else {
		bar = fmt.Sprintf("%d × [%s]", each, label)
	}
	return fmt.Sprintf("%s%s %s, %s free", bar, strings.Repeat("░", int(int64(width)*left.MB/node.MB)), units.Memory(left.MB), units.Count(left.VCores, "core"))
}
