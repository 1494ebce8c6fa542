package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/spark"
)

type sizeFlags struct {
	queue, user, partition, deployMode, format string
	apps, nodes, nodeCores, yarnVCores         countFlag
	nodeMemory, yarnMemory, driverMemory       memoryFlag
	step, maxAllocation                        memoryFlag
	factor                                     float64
	python                                     bool
}

func (p *program) sizeCommand() *cobra.Command {
	f := &sizeFlags{apps: countFlag{most: sizing.MaxApps}, nodes: countFlag{most: 100_000}, nodeCores: countFlag{most: 4096}, yarnVCores: countFlag{most: 4096}}
	command := &cobra.Command{
		Use: "size [APP]", Short: "Recommend Spark executors that are granted in full, beside the actual", Args: cobra.MaximumNArgs(1),
		Example: "  yarntop size 42\n  yarntop size --queue etl --apps 4 --format spark-submit\n  yarntop size --nodes 6 --node-cores 16 --node-memory 64g",
		RunE: func(command *cobra.Command, arguments []string) error {
			options, err := f.options(command)
			if err != nil {
				return err
			}
			if f.nodes.value+f.nodeCores.value+f.yarnVCores.value+int64(f.nodeMemory+f.yarnMemory) == 0 {
				return p.sizeLive(command.Context(), f, options, arguments)
			}
			if len(arguments) > 0 || f.user != "" || f.partition != "" {
				return errors.New("--nodes sizes without a cluster, so it takes no application, --user or --partition")
			}
			return p.sizeOffline(f, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&f.queue, "queue", "", "the leaf `QUEUE` to size for (default: the application's, or default)")
	flags.StringVar(&f.user, "user", "", "the `USER` whose limit applies; all of --apps then share it")
	flags.StringVar(&f.partition, "partition", "", "the node `LABEL` to size for (default: the queue's)")
	flags.Var(&f.apps, "apps", "how many applications share it (default 1)")
	flags.StringVar(&f.deployMode, "deploy-mode", "client", "`MODE` is client or cluster")
	flags.Var(&f.driverMemory, "driver-memory", "the driver's heap in cluster mode (default 1g)")
	flags.BoolVar(&f.python, "pyspark", false, "leave room for Python workers: an overhead factor of 0.4")
	flags.Float64Var(&f.factor, "overhead-factor", 0, "the overhead as a `FRACTION` of the heap (default 0.1)")
	flags.StringVar(&f.format, "format", "", "print only what to paste, for `TOOL`: "+strings.Join(sizing.Formats, ", "))
	flags.Var(&f.nodes, "nodes", "size without a cluster, for this many nodes")
	flags.Var(&f.nodeCores, "node-cores", "the cores of each machine; 1 is left to the system")
	flags.Var(&f.nodeMemory, "node-memory", "the memory of each machine; 1 GB is left to the system")
	flags.Var(&f.yarnVCores, "yarn-vcores", "the vcores that each NodeManager offers, in place of --node-cores")
	flags.Var(&f.yarnMemory, "yarn-memory", "the memory that each NodeManager offers, in place of --node-memory")
	flags.Var(&f.step, "allocation-step", "what containers are rounded up to (default: the cluster's, or 1g)")
	flags.Var(&f.maxAllocation, "max-allocation", "the largest container (default: the cluster's, or none)")
	return command
}

func (f *sizeFlags) options(command *cobra.Command) (sizing.Options, error) {
	mode := strings.ToLower(strings.TrimSpace(f.deployMode))
	f.format = strings.ToLower(strings.TrimSpace(f.format))
	options := sizing.Options{Apps: f.apps.value, ClusterMode: mode == "cluster", Python: f.python, OverheadFactor: f.factor, DriverMB: int64(f.driverMemory)}
	// Livy starts every driver inside the cluster on the platforms that ship it.
	if (f.format == "livy" || f.format == "jupyter") && !command.Flags().Changed("deploy-mode") {
		options.ClusterMode = true
	}
	switch {
	case mode != "client" && mode != "cluster":
		return options, fmt.Errorf("--deploy-mode %q is neither client nor cluster", f.deployMode)
	case command.Flags().Changed("overhead-factor") && !(f.factor > 0 && f.factor <= 4):
		return options, errors.New("--overhead-factor is a fraction above 0 and up to 4, such as 0.1 for 10%")
	case f.driverMemory > 0 && (!options.ClusterMode || f.driverMemory < sizing.MinHeapMB):
		return options, errors.New("--driver-memory must be at least 512m, and counts only with --deploy-mode cluster")
	case f.format == "thrift" && options.ClusterMode:
		return options, errors.New("a Thrift Server runs in client mode only; leave --deploy-mode out")
	case f.format != "" && !slices.Contains(sizing.Formats, f.format):
		return options, fmt.Errorf("--format %q is not one of %s", f.format, strings.Join(sizing.Formats, ", "))
	}
	return options, nil
}

func (f *sizeFlags) adjust(site sizing.Site) sizing.Site {
	if f.step > 0 {
		site.Step.MB, site.Minimum.MB, site.Assumed = int64(f.step), int64(f.step), false
	}
	site.Maximum.MB = cmp.Or(int64(f.maxAllocation), site.Maximum.MB)
	return site
}

func (p *program) sizeLive(ctx context.Context, f *sizeFlags, options sizing.Options, arguments []string) error {
	cluster, err := p.connect(ctx, p.flags)
	if err != nil {
		return err
	}
	s, err := cluster.RM.Fetch(ctx, yarnclient.PartMetrics|yarnclient.PartQueues|yarnclient.PartNodes|yarnclient.PartSettings, nil)
	if err != nil {
		return err
	}
	apps, err := cluster.FindApps(ctx, arguments, false)
	if err != nil {
		return err
	}
	var result ops.Sizing
	if len(apps) > 0 {
		if result, err = cluster.SizeApp(ctx, s, apps[0], options, spark.OnDemand); err != nil {
			return err
		}
		options = result.Fit.Options
	}
	site := result.Fit.Site
	if len(apps) == 0 || f.queue != "" || f.user != "" || f.partition != "" {
		queue := cmp.Or(f.queue, site.Queue)
		if queue == "" && s.Scheduler != nil && s.Scheduler.Queue("default") != nil && s.Scheduler.Queue("default").Leaf {
			queue = "default"
		}
		if site, err = sizing.SiteOf(s, queue, f.user, yarnclient.KnownIf(f.partition != "", f.partition)); err != nil {
			return err
		}
	}
	result.Fit = f.adjust(site).Recommend(options)
	return p.printSize(f, result)
}

func (p *program) sizeOffline(f *sizeFlags, options sizing.Options) error {
	switch {
	case f.nodes.value == 0:
		return errors.New("sizing without a cluster needs --nodes")
	case (f.nodeCores.value == 0) == (f.yarnVCores.value == 0):
		return errors.New("sizing without a cluster needs either --node-cores or --yarn-vcores")
	case (f.nodeMemory == 0) == (f.yarnMemory == 0):
		return errors.New("sizing without a cluster needs either --node-memory or --yarn-memory")
	}
	offers := sizing.Resource{
		MB:     cmp.Or(int64(f.yarnMemory), max(0, int64(f.nodeMemory)-sizing.HardwareReserve.MB)),
		VCores: cmp.Or(f.yarnVCores.value, f.nodeCores.value-sizing.HardwareReserve.VCores),
	}
	usual := yarnclient.DefaultSettings.MinAllocation
	site := f.adjust(sizing.Site{Groups: []sizing.Group{{Offers: offers, Count: f.nodes.value}}, Step: usual, Minimum: usual, Submit: f.queue})
	result := ops.Sizing{Fit: site.Recommend(options)}
	if shape := result.Fit.Shape; result.Fit.Fits() {
		if f.nodeMemory > 0 || f.nodeCores.value > 0 {
			result.YarnSite = []ops.Property{{Key: "yarn.nodemanager.resource.memory-mb", Value: offers.MB}, {Key: "yarn.nodemanager.resource.cpu-vcores", Value: offers.VCores}}
		}
		result.YarnSite = append(result.YarnSite,
			ops.Property{Key: "yarn.scheduler.maximum-allocation-mb", Value: max(shape.ContainerMB, result.Fit.AM.MB), AtLeast: true},
			ops.Property{Key: "yarn.scheduler.maximum-allocation-vcores", Value: shape.Cores, AtLeast: true})
	}
	return p.printSize(f, result)
}

func (p *program) printSize(f *sizeFlags, result ops.Sizing) error {
	var paste yarnclient.Maybe[string]
	if f.format != "" {
		text, err := result.Fit.Format(f.format)
		if err != nil {
			return err
		}
		paste = yarnclient.Known(text)
	}
	switch {
	case p.flags.json:
		notes := result.Fit.Working()
		if result.Unasked != nil {
			notes = append(notes, "Spark could not be asked: "+result.Unasked.Error())
		}
		return p.out.JSON(struct {
			Recommended yarnclient.Maybe[sizing.Shape]  `json:"recommended"`
			Actual      yarnclient.Maybe[sizing.Actual] `json:"actual"`
			Notes       []string                        `json:"notes"`
			Flags       []sizing.Flag                   `json:"flags"`
			Needs       []sizing.Advice                 `json:"needs"`
			YarnSite    []ops.Property                  `json:"yarnSite"`
			Paste       yarnclient.Maybe[string]        `json:"paste"`
		}{yarnclient.KnownIf(result.Fit.Fits(), result.Fit.Shape), result.Actual, notes, result.Flags, result.Needs, result.YarnSite, paste})
	case paste.Known:
		if own := result.OwnOptions(); own != "" {
			p.err.Say("This is the most that fits. By its own measurements this job needs: %s", own)
		}
		_, err := fmt.Fprintln(p.Out, paste.Value)
		return err
	}
	page := draw.NewPage(p.out.Width)
	result.Write(page, func() {})
	return p.out.Lines(page.Lines...)
}
