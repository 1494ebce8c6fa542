package sizing

import "slices"

// within is how many containers fit an amount. Vcores count even where the scheduler ignores them: tasks need real cores.
func within(amount, container Resource) int64 {
	return max(0, min(amount.MB/container.MB, amount.VCores/container.VCores))
}

// onNodes is how many containers the nodes hold beside some AMs, wherever the scheduler happens to put those.
func (s Site) onNodes(container, am Resource, ams int64) int64 {
	// exposed are the nodes on which AMs cost executors soonest; no more than one for each AM can matter.
	type exposure struct {
		offers          Resource
		spare, firstHit int64
	}
	exposed := make([]exposure, 0, ams+1)
	worse := func(a, b exposure) bool { return a.spare < b.spare || a.spare == b.spare && a.firstHit > b.firstHit }
	var count int64
	for _, group := range s.Groups {
		each := within(group.Offers, container)
		if each == 0 {
			continue
		}
		count += each * group.Count
		if within(group.Offers, am) == 0 {
			continue
		}
		node := exposure{offers: group.Offers, spare: within(group.Offers.Minus(container.Times(each)), am)}
		if node.spare >= ams || int64(len(exposed)) == ams && node.spare > exposed[ams-1].spare {
			continue
		}
		node.firstHit = each - within(group.Offers.Minus(am.Times(node.spare+1)), container)
		for range min(group.Count, ams) {
			at := slices.IndexFunc(exposed, func(other exposure) bool { return worse(node, other) })
			if at < 0 {
				at = len(exposed)
			}
			exposed = slices.Insert(exposed, at, node)[:min(int64(len(exposed)+1), ams)]
		}
	}
	// lost[n] is the most executors that n AMs can cost on the nodes looked at so far.
	lost := make([]int64, ams+1)
	for _, node := range exposed {
		each := within(node.offers, container)
		for n := ams; n > 0; n-- {
			for here := node.spare + 1; here <= min(n, within(node.offers, am)); here++ {
				lost[n] = max(lost[n], lost[n-here]+each-within(node.offers.Minus(am.Times(here)), container))
			}
		}
	}
	return count - lost[ams]
}

// Bound is what decides the number of executors.
type Bound string

// The bounds.
const (
	ByNodes     Bound = "the nodes"
	ByCeiling   Bound = "the queue's ceiling"
	ByUserLimit Bound = "the user limit"
)

// executors is how many containers each of some equal applications is granted. With overshoot it counts
// the one container by which the Capacity Scheduler lets a user pass the limit.
func (s Site) executors(container, am Resource, apps int64, overshoot bool) (int64, Bound) {
	count, bound := s.onNodes(container, am, apps)/apps, ByNodes
	if !s.Allowance.Known {
		return count, bound
	}
	if n := within(s.Allowance.Value.Ceiling.Minus(am.Times(apps)), container) / apps; n < count {
		count, bound = n, ByCeiling
	}
	if limit := s.Allowance.Value.PerUser; limit.Known {
		sharing := int64(1)
		if s.OneUser {
			sharing = apps
		}
		left := limit.Value.Minus(am.Times(sharing))
		if overshoot {
			left = left.Plus(container)
		}
		if n := within(left, container) / sharing; n < count {
			count, bound = n, ByUserLimit
		}
	}
	return count, bound
}

// Grantable is how many containers of a size one application could ever get, counting vcores only if the scheduler does.
func (s Site) Grantable(container, am Resource) int64 {
	count, _ := s.asScheduled(&container, &am).executors(container, am, 1, true)
	return count
}

// AppsAtOnce is how many applications of one shape run in full at the same time, up to MaxApps.
func (s Site) AppsAtOnce(executors int64, container, am Resource) int64 {
	s = s.asScheduled(&container, &am)
	for apps := int64(1); apps <= MaxApps; apps++ {
		if each, _ := s.executors(container, am, apps, true); each < executors || apps > s.amsAllowed(am) {
			return apps - 1
		}
	}
	return MaxApps
}

// amsAllowed is how many AMs the queue's AM limit admits. The first is always let in.
func (s Site) amsAllowed(am Resource) int64 {
	if limit := s.Allowance.Value.AMLimit; limit.Known {
		return max(1, limit.Value.MB/am.MB)
	}
	return MaxApps
}

// asScheduled makes vcores plentiful where the scheduler ignores them.
func (s Site) asScheduled(containers ...*Resource) Site {
	if s.EnforcesVCores {
		return s
	}
	const plenty = 1 << 30
	for _, container := range containers {
		container.VCores = 1
	}
	s.Groups = slices.Clone(s.Groups)
	for i := range s.Groups {
		s.Groups[i].Offers.VCores = plenty
	}
	s.Allowance.Value.Ceiling.VCores, s.Allowance.Value.PerUser.Value.VCores = plenty, plenty
	return s
}
