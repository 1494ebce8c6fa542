package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/cmd/internal/output"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
)

type number = yarnclient.Maybe[int64]

type appJSON struct {
	ID             string                    `json:"id"`
	Name           string                    `json:"name"`
	User           string                    `json:"user"`
	Queue          string                    `json:"queue"`
	Type           string                    `json:"type"`
	State          yarnclient.State          `json:"state"`
	FinalStatus    string                    `json:"finalStatus"`
	StartedAt      yarnclient.Maybe[string]  `json:"startedAt"`
	ElapsedSeconds number                    `json:"elapsedSeconds"`
	MemoryMB       number                    `json:"memoryMB"`
	VCores         number                    `json:"vcores"`
	Containers     number                    `json:"containers"`
	Progress       yarnclient.Maybe[float64] `json:"progress"`
	Tags           []string                  `json:"tags"`
	Hidden         bool                      `json:"hidden"`
}

func appRecord(app *yarnclient.App, now time.Time) appJSON {
	age, usage, known := app.Age(now), app.Usage.Value, app.Usage.Known
	return appJSON{
		ID: app.ID, Name: app.Name, User: app.User, Queue: app.Queue, Type: app.Type, State: app.State, FinalStatus: app.FinalStatus,
		StartedAt:      yarnclient.KnownIf(!app.Started.IsZero(), app.Started.UTC().Format(time.RFC3339)),
		ElapsedSeconds: yarnclient.KnownIf(age.Known, int64(age.Value.Seconds())),
		MemoryMB:       yarnclient.KnownIf(known, usage.Held.MB), VCores: yarnclient.KnownIf(known, usage.Held.VCores),
		Containers: yarnclient.KnownIf(known, usage.Containers), Progress: yarnclient.KnownIf(!app.Hidden, app.Progress),
		Tags: app.Tags, Hidden: app.Hidden,
	}
}

func seconds(value number) output.Cell {
	return output.Number(value, func(n int64) string { return units.Duration(time.Duration(n) * time.Second) })
}

// list prints records as JSON or as a table.
func list[T any](p *program, records []T, none string, header []string, row func(T) []output.Cell) error {
	if p.flags.json {
		return p.out.JSON(records)
	}
	if len(records) == 0 {
		p.err.Say("%s", none)
		return nil
	}
	return p.out.Table(header, len(records), func(i int) []output.Cell { return row(records[i]) })
}

func (p *program) appsCommand() *cobra.Command {
	var filter filterFlags
	command := p.connected("apps [FILTER]", "List applications", func(ctx context.Context, cluster *ops.Cluster, _ []string) error {
		chosen, err := filter.apply(ctx, cluster)
		if err != nil {
			return err
		}
		now := cluster.Now()
		if p.flags.json {
			records := make([]appJSON, len(chosen.apps))
			for i, app := range chosen.apps {
				records[i] = appRecord(app, now)
			}
			return p.out.JSON(records)
		}
		header := []string{"ID", "NAME", "USER", "QUEUE", "TYPE", "STATE", "AGE", "MEMORY", "VCORES", "CONTAINERS"}
		return list(p, chosen.apps, "No applications match.", header, func(app *yarnclient.App) []output.Cell {
			r := appRecord(app, now)
			started := seconds(r.ElapsedSeconds)
			if started.Raw = r.StartedAt.Value; app.Hidden {
				started.Shown = draw.Faint.Of("hidden")
			}
			return []output.Cell{
				output.Text(r.ID), output.Text(r.Name), output.Text(r.User), output.Text(r.Queue).AsMinor(), output.Text(r.Type).AsMinor(),
				output.Styled(ops.StateSpan(app)), started.AsMinor(), output.Memory(r.MemoryMB), output.Count(r.VCores).AsMinor(), output.Count(r.Containers).AsMinor(),
			}
		})
	})
	filter.register(command.Flags())
	return command
}

func (p *program) linksCommand() *cobra.Command {
	command := p.connected("links [APP]", "Print the addresses of YARN, the Spark UI, the History Server and Ambari", func(ctx context.Context, cluster *ops.Cluster, arguments []string) error {
		apps, err := cluster.FindApps(ctx, arguments, false)
		if err == nil && len(apps) == 0 {
			// Any call finds the active ResourceManager.
			_, err = cluster.RM.Fetch(ctx, yarnclient.PartMetrics, nil)
		}
		if err != nil {
			return err
		}
		return list(p, cluster.Links(ctx, append(apps, nil)[0]), "", []string{"PAGE", "ADDRESS"}, func(link ops.Link) []output.Cell {
			return []output.Cell{output.Text(link.Name), output.Text(link.URL)}
		})
	})
	command.Args = cobra.MaximumNArgs(1)
	return command
}
