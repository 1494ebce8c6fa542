package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/yarntop/yarntop/cmd/internal/config"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
)

type filterFlags struct {
	states, users, queues, types, tags []string
	name                               string
	olderThan                          config.Duration
}

func (f *filterFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.states, "state", nil, "only these `STATES`, or ALL (default: the live ones)")
	flags.StringSliceVar(&f.users, "user", nil, "only those of these `USERS`")
	flags.StringSliceVar(&f.queues, "queue", nil, "only those in or below these `QUEUES`")
	flags.StringSliceVar(&f.types, "type", nil, "only these `TYPES`, such as SPARK")
	flags.StringSliceVar(&f.tags, "tag", nil, "only those with one of these `TAGS`")
	flags.StringVar(&f.name, "name", "", "only those whose whole name matches this `GLOB`")
	flags.Var(&f.olderThan, "older-than", "only those submitted longer ago than this")
}

func (f *filterFlags) given() bool {
	return len(f.states)+len(f.users)+len(f.queues)+len(f.types)+len(f.tags)+len(f.name) > 0 || f.olderThan > 0
}

func trimmed(values []string) []string {
	clean := make([]string, len(values))
	for i, value := range values {
		clean[i] = strings.TrimSpace(value)
	}
	return clean
}

func (f *filterFlags) parse() (yarnclient.Filter, error) {
	filter := yarnclient.Filter{Users: trimmed(f.users), Types: trimmed(f.types), Tags: trimmed(f.tags), OlderThan: time.Duration(f.olderThan)}
	all := slices.Concat(yarnclient.LiveStates, yarnclient.EndedStates)
	for _, text := range trimmed(f.states) {
		switch state := yarnclient.State(strings.ToUpper(text)); {
		case state == "ALL":
			filter.States = append(filter.States, all...)
		case slices.Contains(all, state):
			filter.States = append(filter.States, state)
		default:
			return filter, fmt.Errorf("--state %q is not a state; choose from %s or ALL", text, strings.Trim(fmt.Sprint(all), "[]"))
		}
	}
	if filter.States == nil {
		filter.States = yarnclient.LiveStates
	}
	var err error
	if f.name != "" {
		filter.Name, err = yarnclient.Glob(f.name)
	}
	return filter, err
}

// selection is the applications that pass a filter, and the means to test one again later.
type selection struct {
	apps    []*yarnclient.App
	matches func(*yarnclient.App) bool
}

func (f *filterFlags) apply(ctx context.Context, cluster *ops.Cluster) (selection, error) {
	filter, err := f.parse()
	if err != nil {
		return selection{}, err
	}
	states := slices.Clone(filter.States)
	if slices.ContainsFunc(states, yarnclient.State.Ended) {
		states = append(states, yarnclient.Finished) // One that failed by its own account is FINISHED to YARN.
	}
	var apps []*yarnclient.App
	var queues *yarnclient.Snapshot
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		apps, err = cluster.RM.Apps(ctx, yarnclient.AppQuery{States: states})
		if err != nil || len(f.queues) > 0 || !slices.ContainsFunc(apps, hasShortQueue) {
			return err
		}
		queues, err = cluster.RM.Fetch(ctx, yarnclient.PartQueues, nil)
		return err
	})
	if len(f.queues) > 0 {
		group.Go(func() (err error) {
			queues, err = cluster.RM.Fetch(ctx, yarnclient.PartQueues, nil)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return selection{}, err
	}
	named := func(apps ...*yarnclient.App) []*yarnclient.App { return apps }
	filter.Queues = trimmed(f.queues)
	if queues != nil && queues.Scheduler != nil {
		named = func(apps ...*yarnclient.App) []*yarnclient.App { return queues.Scheduler.WithFullPaths(apps) }
		for i, name := range filter.Queues {
			// A queue that has been removed can still be named by the applications that ran in it.
			if queue, err := queues.Scheduler.Find(name); err == nil {
				filter.Queues[i] = queue.Path
			} else if !slices.ContainsFunc(named(apps...), func(app *yarnclient.App) bool { return app.Queue == name }) {
				return selection{}, fmt.Errorf("--queue: %w", err)
			}
		}
	}
	now := cluster.Now()
	return selection{
		apps:    slices.DeleteFunc(named(apps...), func(app *yarnclient.App) bool { return !filter.Matches(app, now) }),
		matches: func(app *yarnclient.App) bool { return filter.Matches(named(app)[0], cluster.Now()) },
	}, nil
}

func hasShortQueue(app *yarnclient.App) bool { return !strings.HasPrefix(app.Queue, "root.") }
