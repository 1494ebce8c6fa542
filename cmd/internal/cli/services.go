package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/cmd/internal/output"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/ambari"
)

// withAmbari lets a command and those below it ask for Ambari's password. Others use Ambari only if they need not ask.
func (p *program) withAmbari(command *cobra.Command) *cobra.Command {
	command.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		p.mayAskPassword = true
		return refuseEmptyFlags(command)
	}
	return command
}

func (p *program) orderCommand(order ops.Order, short string) *cobra.Command {
	command := p.changing(string(order.Command), short, func(ctx context.Context, c *change, _ []string) error {
		order.Hosts = trimmed(order.Hosts)
		return c.do(ctx)(c.cluster.OrderPlan(ctx, order))
	})
	command.Flags().StringSliceVar(&order.Hosts, "host", nil, "only on these `HOSTS` (default: every host that has it)")
	if !order.Jupyter {
		serviceFlag(command, &order.Service)
	}
	return command
}

func serviceFlag(command *cobra.Command, service *string) {
	command.Flags().StringVar(service, "service", "", "the Spark `SERVICE`, where Ambari has several")
}

func (p *program) thriftCommand() *cobra.Command {
	return p.withAmbari(group("thrift", "Control Spark Thrift Servers through Ambari",
		p.thriftListCommand(),
		p.orderCommand(ops.Order{Command: ambari.Stop}, "Stop Thrift Servers, and see their memory come free in YARN"),
		p.orderCommand(ops.Order{Command: ambari.Start}, "Start Thrift Servers, and see them run in YARN"),
		p.orderCommand(ops.Order{Command: ambari.Restart}, "Restart Thrift Servers; this also starts stopped ones"),
		p.tuneCommand(ops.Thrift, "tune", "Change how Thrift Servers are sized; without values, show suggestions",
			"min-executors", "max-executors", "executor-cores", "executor-memory", "executor-overhead", "driver-memory"),
		p.undoCommand(ops.Thrift),
	))
}

func (p *program) jupyterCommand() *cobra.Command {
	return p.withAmbari(group("jupyter", "Control Jupyter through Ambari",
		p.orderCommand(ops.Order{Command: ambari.Restart, Jupyter: true}, "Restart Jupyter on every host that has it")))
}

type thriftJSON struct {
	Service      yarnclient.Maybe[string] `json:"service"`
	Host         yarnclient.Maybe[string] `json:"host"`
	State        yarnclient.Maybe[string] `json:"state"`
	Maintenance  bool                     `json:"maintenance"`
	StaleConfigs bool                     `json:"staleConfigs"`
	Apps         []string                 `json:"apps"`
	MemoryMB     number                   `json:"memoryMB"`
}

func (p *program) thriftListCommand() *cobra.Command {
	return p.connected("list", "List each host's Thrift Server, and what it holds in YARN", func(ctx context.Context, cluster *ops.Cluster, _ []string) error {
		components, err := cluster.Services.Components(ctx)
		if err != nil {
			return err
		}
		live, err := cluster.RM.Apps(ctx, yarnclient.AppQuery{States: yarnclient.LiveStates})
		if err != nil {
			return err
		}
		servers := ambari.Select(components, ambari.Component.IsThrift)
		thrift := cluster.ThriftApps(ctx, live, servers)
		unplaced := thrift.On("")
		var records []thriftJSON
		for _, server := range servers {
			apps := thrift.On(server.Host)
			records = append(records, thriftJSON{
				Service: yarnclient.Known(server.Service), Host: yarnclient.Known(server.Host), State: yarnclient.Known(server.Condition()),
				Maintenance: server.InMaintenance(), StaleConfigs: server.Stale, Apps: advisor.IDs(apps),
				MemoryMB: yarnclient.KnownIf(len(apps) > 0 || len(unplaced) == 0, advisor.HeldBy(apps).Held.MB),
			})
		}
		if len(unplaced) > 0 {
			records = append(records, thriftJSON{Apps: advisor.IDs(unplaced), MemoryMB: known(advisor.HeldBy(unplaced).Held.MB)})
		}
		return list(p, records, "No host has a Thrift Server.", []string{"SERVICE", "HOST", "STATE", "HOLDS", "APPLICATIONS", "NOTE"}, func(r thriftJSON) []output.Cell {
			return []output.Cell{
				output.Text(r.Service.Value), output.Text(r.Host.Or("unknown")), output.Text(r.State.Value), output.Memory(r.MemoryMB),
				output.Text(strings.Join(r.Apps, ",")), output.Text(ops.ComponentNote(r.Maintenance, r.StaleConfigs)),
			}
		})
	})
}

type sessionJSON struct {
	ID          string                   `json:"id"`
	Name        string                   `json:"name"`
	Owner       yarnclient.Maybe[string] `json:"owner"`
	State       string                   `json:"state"`
	App         yarnclient.Maybe[string] `json:"app"`
	MemoryMB    number                   `json:"memoryMB"`
	IdleSeconds number                   `json:"idleSeconds"`
}

func (p *program) sessionsCommand() *cobra.Command {
	command := p.connected("sessions", "List Livy's sessions and batches, with what each holds in YARN", func(ctx context.Context, cluster *ops.Cluster, _ []string) error {
		sessions, err := cluster.Sessions(ctx)
		if err != nil {
			return err
		}
		s, err := cluster.RM.Fetch(ctx, yarnclient.PartApps, nil)
		if err != nil {
			return err
		}
		cluster.AskIdleDrivers(ctx, s, sessions)
		records := make([]sessionJSON, len(sessions))
		for i, session := range sessions {
			row := cluster.SessionRow(s, session)
			records[i] = sessionJSON{
				ID: session.ID(), Name: row.Name, Owner: yarnclient.KnownIf(row.Owner != "", row.Owner), State: session.State,
				App: yarnclient.KnownIf(session.AppID != "", session.AppID), MemoryMB: row.MemoryMB, IdleSeconds: yarnclient.KnownIf(row.Idle > 0, int64(row.Idle.Seconds())),
			}
		}
		return list(p, records, "Livy has no sessions.", []string{"ID", "NAME", "OWNER", "STATE", "IDLE FOR", "HOLDS", "APPLICATION"}, func(r sessionJSON) []output.Cell {
			return []output.Cell{
				output.Text(r.ID), output.Text(r.Name), output.Text(r.Owner.Value), output.Text(r.State),
				seconds(r.IdleSeconds), output.Memory(r.MemoryMB), output.Text(r.App.Value),
			}
		})
	})
	stop := p.changing("stop ID…", "End sessions and batches through Livy", func(ctx context.Context, c *change, names []string) error {
		s, err := c.cluster.RM.Fetch(ctx, yarnclient.PartApps, nil)
		if err != nil {
			return err
		}
		return c.do(ctx)(c.cluster.StopSessionsPlan(ctx, s, trimmed(names)))
	})
	stop.Args = func(_ *cobra.Command, names []string) error {
		if len(names) == 0 || slices.Contains(trimmed(names), "") {
			return errors.New("`sessions stop` needs ids such as session-4 or batch-2; `yarntop sessions` lists them")
		}
		return nil
	}
	command.AddCommand(stop)
	return p.withAmbari(command)
}
