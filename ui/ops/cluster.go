// Package ops joins the clients to the advisor. It holds what the screen and the subcommands both do,
// so that each is written once: watching, inquiring, sizing and making plans.
package ops

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/logs"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

// Cluster is one cluster and all that belongs to it.
type Cluster struct {
	Name       string
	RM         *yarnclient.Client
	Spark      *spark.Client
	Logs       *logs.Client
	Services   *Services
	Runner     action.Runner
	Actions    action.Apps
	Thresholds advisor.Thresholds
	Interval   time.Duration
	// Replay is set when the cluster is a recording.
	Replay Replay
	// Record starts a recording and returns the function that adds a frame to it.
	Record func(out io.Writer, anonymize bool) (capture func(context.Context) error, err error)
	// StockKill runs `yarn application -kill`. It is nil where that would not reach this cluster.
	StockKill func(ctx context.Context, ids []string) error

	details detailCache
}

// Replay steps through a recording.
type Replay interface {
	Step(by int) error
	Position() (index, count int)
}

// Now is the present, or the time of the recording's frame.
func (c *Cluster) Now() time.Time { return c.RM.Now() }

// FindApps looks up applications by id or, unless exact, by sequence number or a live one's name. Any that is unknown is an error.
func (c *Cluster) FindApps(ctx context.Context, names []string, exact bool) ([]*yarnclient.App, error) {
	return c.findApps(ctx, c.listOnce(ctx, yarnclient.LiveStates), names, exact)
}

// FindAppsIn is FindApps for a caller that has just fetched the live applications.
func (c *Cluster) FindAppsIn(ctx context.Context, s *yarnclient.Snapshot, names []string) ([]*yarnclient.App, error) {
	return c.findApps(ctx, func() ([]*yarnclient.App, error) { return s.Apps, nil }, names, false)
}

func (c *Cluster) listOnce(ctx context.Context, states []yarnclient.State) func() ([]*yarnclient.App, error) {
	return sync.OnceValues(func() ([]*yarnclient.App, error) { return c.RM.Apps(ctx, yarnclient.AppQuery{States: states}) })
}

func (c *Cluster) findApps(ctx context.Context, live func() ([]*yarnclient.App, error), names []string, exact bool) ([]*yarnclient.App, error) {
	ended := c.listOnce(ctx, yarnclient.EndedStates)
	var apps []*yarnclient.App
	seen := map[string]bool{}
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		number, err := strconv.ParseUint(strings.TrimPrefix(name, "…"), 10, 31)
		var app *yarnclient.App
		switch {
		case yarnclient.IsAppID(name) && len(names) > action.MaxInFlight:
			if app, err = only(live, func(app *yarnclient.App) bool { return app.ID == name }); app == nil && err == nil {
				app, err = c.RM.App(ctx, name)
			}
		case yarnclient.IsAppID(name):
			app, err = c.RM.App(ctx, name)
		case err != nil:
			if !exact {
				app, err = only(live, func(app *yarnclient.App) bool { return strings.EqualFold(app.Name, name) })
			}
			if exact || app == nil && err == nil {
				err = fmt.Errorf("%q is neither an application's id nor, without --yes, its sequence number or a live one's name; `yarntop apps` lists them", name)
			}
		case exact:
			err = fmt.Errorf("--yes needs whole ids, since numbers such as %s start again when the ResourceManager restarts", name)
		default:
			numbered := func(app *yarnclient.App) bool { return app.Sequence() == int64(number) }
			if app, err = only(live, numbered); app == nil && err == nil {
				app, err = only(ended, numbered)
			}
			if app == nil && err == nil {
				err = fmt.Errorf("no application has the number %s; `yarntop apps --state ALL` lists them", name)
			}
		}
		if err != nil {
			return nil, err
		}
		if !seen[app.ID] {
			seen[app.ID], apps = true, append(apps, app)
		}
	}
	return apps, nil
}

func only(list func() ([]*yarnclient.App, error), matches func(*yarnclient.App) bool) (*yarnclient.App, error) {
	apps, err := list()
	first := slices.IndexFunc(apps, matches)
	if first < 0 {
		return nil, err
	}
	if second := slices.IndexFunc(apps[first+1:], matches); second >= 0 {
		return nil, fmt.Errorf("that could be %s or %s; give the whole id", apps[first].ID, apps[first+1+second].ID)
	}
	return apps[first], nil
}

// Link is a web page.
type Link struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// Links lists the pages of the cluster, or of one application. None is an address that an application could choose.
func (c *Cluster) Links(ctx context.Context, app *yarnclient.App) []Link {
	root, history := c.RM.Endpoint().Root, c.Services.History(ctx).URL
	links := []Link{{"YARN", root + "/cluster"}}
	if app != nil {
		links = []Link{{"YARN", root + "/cluster/app/" + app.ID}, {"Application UI", root + "/proxy/" + app.ID + "/"}}
		if app.IsSpark() {
			links[1].Name = "Spark UI"
		}
		// Spark itself registers this form, with the attempt's number, in both deploy modes.
		if history != "" && app.IsSpark() {
			history += fmt.Sprintf("/history/%s/%d", app.ID, max(1, app.Attempt))
		} else {
			history = ""
		}
	}
	if history != "" {
		links = append(links, Link{"History Server", history})
	}
	if c.Services.Ambari != nil {
		links = append(links, Link{"Ambari", c.Services.Ambari.URL + "/"})
	}
	return links
}
