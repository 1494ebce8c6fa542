package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/ambari"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// ThriftApps finds the Thrift Servers' applications among live ones. YARN does not say which head node
// owns which, so that is taken from spark.driver.host.
func (c *Cluster) ThriftApps(ctx context.Context, live []*yarnclient.App, servers []ambari.Component) action.ThriftApps {
	thrift := action.ThriftApps{HostOf: map[string]string{}}
	addresses := map[string]string{}
	for _, app := range live {
		if !app.IsThriftServer() {
			continue
		}
		driver, named := strings.CutPrefix(app.Name, "SparkSQL::")
		if facts, err := c.Spark.Ask(ctx, app, spark.Automatic); err == nil {
			driver = facts.Config.DriverHost
		} else if !named {
			driver = ""
		}
		for _, server := range servers {
			if _, asked := addresses[server.Host]; !asked && driver != "" && !ambari.SameHost(driver, server.Host) {
				host, _ := c.Services.Ambari.Host(ctx, server.Host) // Without its address, only its name can match.
				addresses[server.Host] = host.IP
			}
			if ambari.SameHost(driver, server.Host) || ambari.SameHost(driver, addresses[server.Host]) {
				thrift.HostOf[app.ID] = server.Host
			}
		}
		thrift.Apps = append(thrift.Apps, app)
	}
	return thrift
}

// Order is a command for the Thrift Servers or for Jupyter.
type Order struct {
	Command ambari.Command
	Jupyter bool
	// Service is needed where there are several Spark services. Without Hosts it is for every host.
	Service string
	Hosts   []string
}

// OrderPlan plans an order from the present state of Ambari and of YARN.
func (c *Cluster) OrderPlan(ctx context.Context, order Order) (action.Plan, error) {
	components, err := c.Services.Components(ctx)
	if err != nil {
		return action.Plan{}, err
	}
	what, targets := "Jupyter", ambari.Select(components, ambari.Component.IsJupyter)
	if !order.Jupyter {
		service, err := ambari.SparkService(components, order.Service)
		if err != nil {
			return action.Plan{}, err
		}
		what, targets = "Thrift", ambari.Select(components, func(c ambari.Component) bool { return c.IsThrift() && c.Service == service })
	}
	if len(targets) == 0 {
		return action.Plan{}, fmt.Errorf("no host has %s in Ambari", what)
	}
	targets, notes, err := onHosts(targets, order)
	if err != nil {
		return action.Plan{}, err
	}
	plan, err := c.ordersPlan(ctx, order.Command, components, targets, false)
	plan.Title = fmt.Sprintf("%s%s %s on %s", strings.ToUpper(string(order.Command[:1])), order.Command[1:], what, units.Count(len(targets), "host"))
	plan.Phrase, plan.Notes = strings.ToLower(what), append(plan.Notes, notes...)
	return plan, err
}

// onHosts narrows components to an order's hosts. One in maintenance mode is started only when it is named.
func onHosts(components []ambari.Component, order Order) (chosen []ambari.Component, notes []string, err error) {
	var all []string
	for _, component := range components {
		all = append(all, component.Host)
		named := slices.ContainsFunc(order.Hosts, func(host string) bool { return ambari.SameHost(host, component.Host) })
		switch {
		case len(order.Hosts) > 0 && !named:
		case component.InMaintenance() && order.Command != ambari.Stop && !named:
			notes = append(notes, component.Host+" is in maintenance mode and is left out; name it with --host to include it.")
		default:
			chosen = append(chosen, component)
		}
	}
	for _, host := range order.Hosts {
		if matches := ambari.Select(components, func(c ambari.Component) bool { return ambari.SameHost(host, c.Host) }); len(matches) != 1 {
			return nil, nil, fmt.Errorf("--host %q does not name one of its hosts: %s", host, strings.Join(all, ", "))
		}
	}
	if len(chosen) == 0 {
		return nil, nil, errors.New("every host is in maintenance mode; name one with --host to include it")
	}
	return chosen, notes, nil
}

func (c *Cluster) ordersPlan(ctx context.Context, command ambari.Command, all, targets []ambari.Component, onlyRunning bool) (action.Plan, error) {
	servers := ambari.Select(targets, ambari.Component.IsThrift)
	if len(servers) == 0 {
		return c.serviceActions().Order(command, targets, action.ThriftApps{}, onlyRunning), nil
	}
	live, err := c.RM.Apps(ctx, yarnclient.AppQuery{States: yarnclient.LiveStates})
	if err != nil {
		return action.Plan{}, fmt.Errorf("without the ResourceManager the result cannot be checked, so use Ambari's own pages: %w", err)
	}
	everyServer := ambari.Select(all, ambari.Component.IsThrift)
	thrift := c.ThriftApps(ctx, live, everyServer)
	// A host with the Thrift Servers of two Spark services does not tell their applications apart.
	for id, host := range thrift.HostOf {
		if len(ambari.Select(everyServer, func(c ambari.Component) bool { return c.Host == host && c.State == ambari.Started })) > 1 {
			delete(thrift.HostOf, id)
		}
	}
	plan := c.serviceActions().Order(command, targets, thrift, onlyRunning)
	if command == ambari.Start {
		return plan, nil
	}
	var held []*yarnclient.App
	for _, server := range servers {
		held = append(held, thrift.On(server.Host)...)
	}
	unplaced := thrift.On("")
	if len(servers) == len(everyServer) {
		held, unplaced = thrift.Apps, nil
	}
	plan.Notes = []string{"Ends its JDBC connections and running queries."}
	if len(held) > 0 {
		plan.Notes = append(plan.Notes, advisor.Frees(held))
	}
	if len(unplaced) > 0 {
		plan.Notes = append(plan.Notes, fmt.Sprintf("Which head node owns %s is unknown, so what else it frees is too.", units.List(advisor.IDs(unplaced), 3)))
	}
	return plan, nil
}

// ThriftOwner finds the Ambari component behind a Thrift Server's application. When YARN and Spark
// do not tell, it returns all that are running, and the user has to choose.
func (c *Cluster) ThriftOwner(ctx context.Context, app *yarnclient.App) ([]ambari.Component, error) {
	components, err := c.Services.Components(ctx)
	if err != nil {
		return nil, err
	}
	servers := ambari.Select(components, func(c ambari.Component) bool { return c.IsThrift() && c.State == ambari.Started })
	host := c.ThriftApps(ctx, []*yarnclient.App{app}, servers).HostOf[app.ID]
	return ambari.Select(servers, func(c ambari.Component) bool { return host == "" || c.Host == host }), nil
}

// ThriftMayComeBack is said before any kill of a Thrift Server's application.
const ThriftMayComeBack = "A Thrift Server that is killed in YARN may be started again by Ambari."

// ComponentNote words what is special about a component.
func ComponentNote(maintenance, stale bool) string {
	var notes []string
	if maintenance {
		notes = append(notes, "maintenance mode")
	}
	if stale {
		notes = append(notes, "needs a restart")
	}
	return strings.Join(notes, ", ")
}
