package yarnclient

import (
	"slices"

	"github.com/go-json-experiment/json"
)

// AllocationsPath is where a recording keeps the Allocations. No server has it.
const AllocationsPath = "/allocations"

// Allocations are the settings in the Fair Scheduler's allocation file that its API does not show.
// The keys are named as in the RM's replies, so that a recording anonymizes them alike.
type Allocations struct {
	Queues []QueueAllocation `json:"queues"`
	Users  []UserAllocation  `json:"users"`
	// MaxAMShare and UserMaxApps hold where a queue or a user has none of its own.
	MaxAMShare  float64 `json:"maxAMShare"`
	UserMaxApps *int64  `json:"userMaxApps"`
}

// QueueAllocation is one queue of the file.
type QueueAllocation struct {
	Path           string   `json:"queuePath"`
	Weight         *float64 `json:"weight"`
	MaxAMShare     *float64 `json:"maxAMShare"`
	MaxRunningApps *int64   `json:"maxRunningApps"`
}

// UserAllocation is one user's limit on running applications.
type UserAllocation struct {
	Name           string `json:"user"`
	MaxRunningApps int64  `json:"maxRunningApps"`
}

func knownIfSet[T any](value *T) Maybe[T] {
	if value == nil {
		return Maybe[T]{}
	}
	return Known(*value)
}

// describes guards against the file of another cluster, and against one that the RM has not taken.
func (a *Allocations) describes(s *Scheduler) bool {
	return slices.ContainsFunc(a.Queues, func(q QueueAllocation) bool { return q.Path != "root" }) && !slices.ContainsFunc(a.Queues, func(q QueueAllocation) bool {
		shown := s.byPath[q.Path]
		return shown == nil || q.MaxRunningApps != nil && shown.MaxRunningApps != Known(*q.MaxRunningApps)
	})
}

// addAllocations completes a Fair Scheduler from its allocation file, where this host has that.
func (c *Client) addAllocations(s *Scheduler, file string) {
	if s.Kind != Fair || c.config.Allocations == nil {
		return
	}
	allocations := c.config.Allocations(file)
	if allocations == nil || !allocations.describes(s) {
		return
	}
	if c.tap != nil {
		if body, err := json.Marshal(allocations); err == nil {
			c.tap(AllocationsPath, nil, body)
		}
	}
	own := map[string]QueueAllocation{}
	for _, queue := range allocations.Queues {
		own[queue.Path] = queue
	}
	for queue := range s.Queues() {
		queue.Weight = Known(knownIfSet(own[queue.Path].Weight).Or(1))
		if share := queue.Shares[""]; queue.Leaf {
			// The RM goes on showing a limit that has been turned off.
			if share.AMFraction = Known(knownIfSet(own[queue.Path].MaxAMShare).Or(allocations.MaxAMShare)); share.AMFraction.Value < 0 {
				share.AMLimit = Maybe[Resource]{}
			}
			queue.Shares[""] = share
		}
	}
	s.allocations = allocations
}

// UsesAllocationFile reports whether some settings come from this host's copy of the allocation file.
func (s *Scheduler) UsesAllocationFile() bool { return s.allocations != nil }

// UserMaxApps is a user's limit on running applications, which only the allocation file tells.
func (s *Scheduler) UserMaxApps(user string) Maybe[int64] {
	if s.allocations == nil {
		return Maybe[int64]{}
	}
	if at := slices.IndexFunc(s.allocations.Users, func(u UserAllocation) bool { return u.Name == user }); at >= 0 {
		return Known(s.allocations.Users[at].MaxRunningApps)
	}
	return knownIfSet(s.allocations.UserMaxApps)
}
