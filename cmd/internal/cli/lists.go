package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/cmd/internal/output"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
)

var known = yarnclient.Known[int64]

// listing makes a command that prints a view of some parts of the cluster, none of which may be missing.
func (p *program) listing(use, short string, parts, needed yarnclient.Part, show func(*yarnclient.Snapshot) error) *cobra.Command {
	return p.connected(use, short, func(ctx context.Context, cluster *ops.Cluster, _ []string) error {
		snapshot, err := cluster.RM.Fetch(ctx, parts|needed, nil)
		if err != nil {
			return err
		}
		if err := snapshot.Missing[needed]; err != nil {
			return fmt.Errorf("the %s cannot be read: %w", use, err)
		}
		return show(snapshot)
	})
}

func (p *program) queuesCommand() *cobra.Command {
	parts := yarnclient.PartMetrics | yarnclient.PartApps | yarnclient.PartNodes | yarnclient.PartSettings
	return p.listing("queues", "List the queues, with their use against each limit", parts, yarnclient.PartQueues, func(s *yarnclient.Snapshot) error {
		header := []string{"QUEUE", "PARTITION", "USED", "GUARANTEE", "CEILING", "AM USED", "AM LIMIT", "USER LIMIT", "RUNNING", "WAITING", "USERS"}
		return list(p, advisor.Queues(s), "There are no queues.", header, func(q advisor.QueueUse) []output.Cell {
			var users []string
			for _, user := range q.Users {
				users = append(users, user.User)
			}
			return []output.Cell{
				output.Text(q.Path), output.Text(q.Partition), output.Memory(known(q.UsedMB)), output.Memory(known(q.GuaranteeMB)),
				output.Memory(known(q.CeilingMB)), output.Memory(q.AMUsedMB), output.Memory(q.AMLimitMB), output.Memory(q.UserLimitMB),
				output.Count(known(q.Running)), output.Count(known(q.Waiting)), output.Text(strings.Join(users, ",")),
			}
		})
	})
}

func (p *program) nodesCommand() *cobra.Command {
	return p.listing("nodes", "List the nodes, the sick first", 0, yarnclient.PartNodes, func(s *yarnclient.Snapshot) error {
		header := []string{"NODE", "STATE", "PARTITION", "USED", "MEMORY", "FREE SLOT", "VCORES USED", "VCORES", "CONTAINERS", "HEALTH"}
		return list(p, advisor.Nodes(s), "The cluster has no nodes.", header, func(n advisor.NodeUse) []output.Cell {
			return []output.Cell{
				output.Text(n.ID), output.Styled(ops.NodeStateSpan(n)), output.Text(n.Partition), output.Memory(n.UsedMB), output.Memory(n.TotalMB),
				output.Memory(n.FreeMB), output.Count(n.UsedVCores), output.Count(n.TotalVCores), output.Count(known(n.Containers)), output.Text(n.HealthReport),
			}
		})
	})
}

func (p *program) usersCommand() *cobra.Command {
	return p.listing("users", "List what each user holds", 0, yarnclient.PartApps, func(s *yarnclient.Snapshot) error {
		header := []string{"USER", "MEMORY", "VCORES", "CONTAINERS", "RUNNING", "WAITING", "HIDDEN"}
		return list(p, advisor.Users(s.Apps), "No applications are running or waiting.", header, func(u advisor.UserUse) []output.Cell {
			return []output.Cell{
				output.Text(u.User), output.Memory(u.MemoryMB), output.Count(u.VCores), output.Count(u.Containers),
				output.Count(known(u.Running)), output.Count(known(u.Waiting)), output.Count(known(u.Hidden)),
			}
		})
	})
}
