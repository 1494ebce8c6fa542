package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"github.com/yarntop/yarntop/cmd/internal/config"
	"github.com/yarntop/yarntop/fixtures/demo"
	"github.com/yarntop/yarntop/fixtures/recording"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/action"
	"github.com/yarntop/yarntop/yarnclient/ambari"
	"github.com/yarntop/yarntop/yarnclient/hadoopconf"
	"github.com/yarntop/yarntop/yarnclient/kerberos"
	"github.com/yarntop/yarntop/yarnclient/logs"
	"github.com/yarntop/yarntop/yarnclient/plain"
	"github.com/yarntop/yarntop/yarnclient/spark"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// patience is how long a target gets to reach its state.
const patience = 30 * time.Second

// connect wires up the cluster that the flags name. It sends nothing yet.
func (p *program) connect(ctx context.Context, flags globalFlags) (*ops.Cluster, error) {
	file, err := config.Load(p.configPath())
	if err != nil {
		return nil, err
	}
	cluster := &ops.Cluster{}
	if cluster.Thresholds, cluster.Interval, err = flags.thresholds(file); err != nil {
		return nil, err
	}
	sources := 0
	for _, given := range []bool{flags.demo, flags.replay != "", flags.RM != "" || flags.Gateway != "" || flags.name != ""} {
		if given {
			sources++
		}
	}
	switch {
	case sources > 1:
		return nil, errors.New("--demo, --replay and a real cluster exclude each other; give one")
	case flags.replay != "":
		return cluster, p.wireReplay(cluster, flags)
	case flags.demo:
		return cluster, p.wireDemo(ctx, cluster, flags)
	}
	t, err := p.discover(flags, file)
	if err != nil {
		return nil, err
	}
	if err := p.wire(ctx, cluster, t, nil); err != nil {
		return nil, err
	}
	cluster.Runner.Log = &action.Log{Path: filepath.Join(p.userFolder("XDG_STATE_HOME", ".local/state"), "actions.jsonl")}
	if yarn, err := exec.LookPath("yarn"); err == nil && t.yarnSite != "" {
		cluster.StockKill = func(ctx context.Context, ids []string) error { return stockKill(ctx, yarn, t.yarnSite, ids) }
	}
	return cluster, nil
}

func (p *program) wireDemo(ctx context.Context, cluster *ops.Cluster, flags globalFlags) error {
	address, err := demo.Serve(ctx)
	if err != nil {
		return err
	}
	t := target{name: "demo", Cluster: config.Cluster{ReadOnly: flags.ReadOnly, As: flags.As, Ambari: address, Livy: address + "/livy", History: address + "/sparkhistory"}}
	if t.endpoints, err = yarnclient.ParseEndpoints(address); err != nil {
		return err
	}
	t.endpoints[0].Name = "rm1"
	err = p.wire(ctx, cluster, t, nil)
	if err == nil {
		cluster.Services.AmbariLogin.SetPassword(demo.Password)
	}
	return err
}

// wire builds the clients. A recording brings its own network, clock and allocation file.
func (p *program) wire(ctx context.Context, cluster *ops.Cluster, t target, player *recording.Player) error {
	if (t.Keytab == "") != (t.Principal == "") {
		return errors.New("--keytab and --principal go together; with a ticket from kinit, neither is needed")
	}
	options := transport.Options{CACertFile: t.CACert, ReadOnly: t.ReadOnly}
	rm := yarnclient.Config{Endpoints: t.endpoints, Allocations: func(file string) *yarnclient.Allocations { return hadoopconf.ReadAllocations(file, p.LookupEnv) }}
	if player != nil {
		options.RoundTripper, rm.Now, rm.Allocations = player, player.Now, player.Allocations
	}
	way, err := transport.New(options)
	if err != nil {
		return err
	}
	name := cmp.Or(t.As, p.getenv("HADOOP_USER_NAME"))
	if name == "" {
		name = p.getenv("USER")
		if self, err := user.Current(); err == nil {
			name = self.Username
		}
	}
	tickets := &kerberos.Negotiator{Keytab: t.Keytab, Principal: t.Principal, Getenv: p.getenv}
	logins := p.logins(ctx, t)
	// Each address gets the login that was given for it, and otherwise Kerberos if it asks.
	authFor := func(address string, own *transport.Basic) transport.Auth {
		if t.Gateway != "" && strings.HasPrefix(address+"/", t.Gateway+"/") {
			return logins.gateway
		} else if own != nil {
			return own
		}
		return tickets
	}
	rmAuth := authFor(t.endpoints[0].API, logins.rm)
	actingAs := func() string { return cmp.Or(tickets.Identity(), name) }
	if basic, ok := rmAuth.(*transport.Basic); ok {
		actingAs = func() string { return basic.User }
		// Nothing works without this one, so it is asked for now, before the screen opens.
		before := p.mayAskPassword
		p.mayAskPassword = before || !p.onScreen
		err := basic.Prepare(t.endpoints[0].Name)
		if p.mayAskPassword = before; err != nil {
			return err
		}
	}
	services := &ops.Services{Transport: way}
	if t.Ambari != "" {
		services.AmbariLogin = authFor(t.Ambari, logins.ambari).(*transport.Basic)
		if services.Ambari, err = ambari.NewClient(t.Ambari, services.AmbariLogin, way); err != nil {
			return fmt.Errorf("--ambari: %w", err)
		}
	}
	if services.LivyURL, err = serviceURL("--livy", t.Livy, "8998"); err != nil {
		return err
	}
	if services.HistoryURL, err = serviceURL("--history", t.History, "18080"); err != nil {
		return err
	}
	services.LivyAuth, services.HistoryAuth = authFor(services.LivyURL, nil), authFor(services.HistoryURL, nil)

	cluster.Name, cluster.Services = t.name, services
	rm.Transport, rm.User, rm.Auth = way, name, rmAuth
	cluster.RM = yarnclient.NewClient(rm)
	cluster.Spark = spark.NewClient(cluster.RM, way, services.History)
	cluster.Logs = &logs.Client{RM: cluster.RM, Transport: way, User: name, Auth: tickets}
	cluster.Runner = action.Runner{Cluster: t.name, ActingAs: actingAs, ReadOnly: t.ReadOnly}
	cluster.Actions = action.Apps{Client: cluster.RM, ActingAs: actingAs, Patience: patience}
	cluster.Record = func(out io.Writer, anonymize bool) (func(context.Context) error, error) {
		return startRecording(cluster, out, anonymize)
	}
	return nil
}

func serviceURL(flag, address, port string) (string, error) {
	if address == "" {
		return "", nil
	}
	parsed, err := yarnclient.ParseURL(address, port)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	return parsed.String(), nil
}

// stockKill runs Hadoop's own command, with the configuration that we found the cluster in.
func stockKill(ctx context.Context, yarn, yarnSite string, ids []string) error {
	command := exec.CommandContext(ctx, yarn, append([]string{"--config", filepath.Dir(yarnSite), "application", "-kill"}, ids...)...)
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	if lines := plain.Lines(string(output)); err != nil && len(lines) > 0 {
		return fmt.Errorf("yarn application -kill: %w: %.200s", err, lines[0])
	}
	return err
}
