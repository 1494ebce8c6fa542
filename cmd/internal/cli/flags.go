package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/yarntop/yarntop/advisor"
	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/cmd/internal/config"
)

const (
	defaultInterval = 2 * time.Second
	minInterval     = 500 * time.Millisecond
)

type globalFlags struct {
	config.Cluster
	general      config.File
	name, replay string
	frame        int
	demo, json   bool
}

func (f *globalFlags) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(&f.RM), "rm", "", "the ResourceManagers, as `URL[,URL]`, host or host:port")
	flags.StringVar(&f.name, "cluster", "", "a cluster of the configuration file, by `NAME`")
	flags.StringVar(&f.Gateway, "gateway", "", "an HDInsight gateway's `URL`, for YARN, Ambari, Livy and the History Server")
	flags.BoolVar(&f.demo, "demo", false, "use a made-up cluster inside the process")
	flags.StringVar(&f.replay, "replay", "", "use a recording in `FILE`")
	flags.IntVar(&f.frame, "frame", 1, "with --replay, the frame to show, `N` from 1; -1 is the last")
	flags.StringVar(&f.As, "as", "", "the `USER` to act as under simple authentication (default HADOOP_USER_NAME, or you)")
	flags.StringVar(&f.Keytab, "keytab", "", "a Kerberos keytab `FILE`; with a ticket none is needed")
	flags.StringVar(&f.Principal, "principal", "", "the Kerberos principal's `NAME` in the keytab")
	flags.StringVar(&f.CACert, "ca-cert", "", "a PEM `FILE` with one more authority for TLS")
	flags.StringVar(&f.RMUser, "rm-user", "", "the `NAME` for a Basic login to the ResourceManager (password: YARNTOP_RM_PASSWORD)")
	flags.StringVar(&f.Ambari, "ambari", "", "Ambari's `URL` (default: as this host's agent names it)")
	flags.StringVar(&f.AmbariUser, "ambari-user", "", "the `NAME` for Ambari (default admin; password: YARNTOP_AMBARI_PASSWORD)")
	flags.StringVar(&f.Livy, "livy", "", "Livy's `URL` (default: as Ambari names it)")
	flags.StringVar(&f.History, "history", "", "the Spark History Server's `URL` (default: as Ambari names it)")
	flags.BoolVar(&f.ReadOnly, "read-only", false, "refuse every change")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	flags.Var(&f.general.Interval, "interval", "the pause between polls (default 2s)")
	flags.Var(&f.general.StuckAfter, "stuck-after", "how long an application waits before it is stuck (default 60s)")
	flags.Var(&f.general.IdleAfter, "idle-after", "how long a notebook is quiet before it is idle (default 30m)")
	flags.Float64Var(&f.general.HighPercent, "high", 0, "the `PERCENT` from which a resource is HIGH (default 85)")
	flags.Float64Var(&f.general.SaturatedPercent, "saturated", 0, "the `PERCENT` from which a resource is SATURATED (default 95)")
}

// refuseEmptyFlags stops what an unset shell variable would do: --user "" must not mean every user, nor --rm "" another cluster.
func refuseEmptyFlags(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok && len(list.GetSlice()) > 0 {
			values = list.GetSlice()
		}
		for _, value := range values {
			if value == "[]" || strings.TrimSpace(value) == "" {
				err = fmt.Errorf("--%s is empty; give it a value or leave it out", flag.Name)
			}
		}
	})
	return err
}

func (f globalFlags) thresholds(file config.File) (advisor.Thresholds, time.Duration, error) {
	pick := func(flag, configured config.Duration, usual time.Duration) time.Duration {
		return cmp.Or(time.Duration(flag), time.Duration(configured), usual)
	}
	usual := advisor.DefaultThresholds
	t := advisor.Thresholds{
		HighPercent:      cmp.Or(f.general.HighPercent, file.HighPercent, usual.HighPercent),
		SaturatedPercent: cmp.Or(f.general.SaturatedPercent, file.SaturatedPercent, usual.SaturatedPercent),
		StuckAfter:       pick(f.general.StuckAfter, file.StuckAfter, usual.StuckAfter),
		IdleAfter:        pick(f.general.IdleAfter, file.IdleAfter, usual.IdleAfter),
	}
	interval := pick(f.general.Interval, file.Interval, defaultInterval)
	switch {
	case !(1 <= t.HighPercent && t.HighPercent <= t.SaturatedPercent && t.SaturatedPercent <= 100):
		return t, 0, fmt.Errorf("--high is %g and --saturated %g; both must be percentages from 1 to 100, and in that order", t.HighPercent, t.SaturatedPercent)
	case interval < minInterval:
		return t, 0, errors.New("--interval must be at least 500ms, to spare the ResourceManager")
	}
	return t, interval, nil
}

// memoryFlag is a size in MiB, typed with a unit.
type memoryFlag int64

func (m *memoryFlag) Set(text string) error {
	mb, err := units.ParseMemory(text)
	*m = memoryFlag(mb)
	return err
}

func (m *memoryFlag) String() string {
	if *m == 0 {
		return ""
	}
	return units.JVM(int64(*m))
}

func (*memoryFlag) Type() string { return "size" }

// countFlag is a whole number from 1 to a limit; it stays 0 when it is not given.
type countFlag struct{ value, most int64 }

func (c *countFlag) Set(text string) error {
	if _, err := fmt.Sscanf(strings.TrimSpace(text)+"\n", "%d\n", &c.value); err != nil || c.value < 1 || c.value > c.most {
		return fmt.Errorf("not a whole number from 1 to %d", c.most)
	}
	return nil
}

func (c *countFlag) String() string { return strings.TrimPrefix(fmt.Sprint(c.value), "0") }
func (*countFlag) Type() string     { return "number" }
