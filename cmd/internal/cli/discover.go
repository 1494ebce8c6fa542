package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yarntop/yarntop/cmd/internal/config"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/ambari"
	"github.com/yarntop/yarntop/yarnclient/hadoopconf"
)

// target is the cluster that flags, environment and files point to.
type target struct {
	config.Cluster
	name      string
	endpoints []yarnclient.Endpoint
	// yarnSite is set when the cluster is this host's own, so that this host's Ambari agent and yarn command belong to it.
	yarnSite string
}

// userFolder is one of the XDG folders, on every system.
func (p *program) userFolder(variable, fallback string) string {
	return filepath.Join(cmp.Or(p.getenv(variable), filepath.Join(cmp.Or(p.getenv("HOME"), "/"), fallback)), "yarntop")
}

func (p *program) configPath() string {
	return filepath.Join(p.userFolder("XDG_CONFIG_HOME", ".config"), "config.yaml")
}

// discover applies the first source that names a cluster.
func (p *program) discover(flags globalFlags, file config.File) (target, error) {
	var t target
	var err error
	source := "--rm"
	switch {
	case flags.RM != "" || flags.Gateway != "":
	case flags.name != "":
		t.name, source = flags.name, p.configPath()
	case strings.TrimSpace(p.getenv("YARNTOP_RM")) != "":
		t.RM, source = config.Addresses(p.getenv("YARNTOP_RM")), "YARNTOP_RM"
	case file.Default != "":
		t.name, source = file.Default, p.configPath()
	default:
		err = p.fromYarnSite(&t)
	}
	if t.name != "" && t.yarnSite == "" {
		t.Cluster, err = file.Cluster(t.name)
	}
	if err != nil {
		return t, err
	}
	t.override(flags.Cluster)
	if err := t.expandGateway(); err != nil {
		return t, fmt.Errorf("--gateway: %w", err)
	}
	if t.endpoints == nil {
		if t.endpoints, err = yarnclient.ParseEndpoints(string(t.RM)); err != nil {
			return t, fmt.Errorf("%s: %w", source, err)
		}
	}
	t.inheritReadOnly(file)
	t.name = cmp.Or(t.name, t.endpoints[0].Name)
	if t.Ambari == "" && t.yarnSite != "" {
		t.Ambari, _ = ambari.FromAgent(ambari.AgentConfig) // Most hosts have none.
	}
	return t, nil
}

func (t *target) override(flags config.Cluster) {
	t.RM, t.ReadOnly = cmp.Or(flags.RM, t.RM), t.ReadOnly || flags.ReadOnly
	for field, value := range map[*string]string{
		&t.Gateway: flags.Gateway, &t.As: flags.As, &t.CACert: flags.CACert, &t.Keytab: flags.Keytab, &t.Principal: flags.Principal,
		&t.RMUser: flags.RMUser, &t.Ambari: flags.Ambari, &t.AmbariUser: flags.AmbariUser, &t.Livy: flags.Livy, &t.History: flags.History,
	} {
		*field = cmp.Or(value, *field)
	}
}

func (t *target) expandGateway() error {
	if t.Gateway == "" {
		return nil
	}
	address, err := yarnclient.ParseURL(t.Gateway, "443")
	if err != nil {
		return err
	}
	t.Gateway = address.Scheme + "://" + strings.TrimSuffix(address.Host, ":443")
	t.RM, t.Ambari = cmp.Or(t.RM, config.Addresses(t.Gateway+"/yarnui")), cmp.Or(t.Ambari, t.Gateway)
	t.Livy, t.History = cmp.Or(t.Livy, t.Gateway+"/livy"), cmp.Or(t.History, t.Gateway+"/sparkhistory")
	return nil
}

// inheritReadOnly keeps a cluster that is configured as read-only so, however it was named this time.
func (t *target) inheritReadOnly(file config.File) {
	for _, configured := range file.Clusters {
		other := target{Cluster: configured}
		if !configured.ReadOnly || other.expandGateway() != nil {
			continue
		}
		endpoints, _ := yarnclient.ParseEndpoints(string(other.RM))
		for _, ours := range t.endpoints {
			t.ReadOnly = t.ReadOnly || slices.ContainsFunc(endpoints, func(e yarnclient.Endpoint) bool { return e.API == ours.API })
		}
	}
}

func (p *program) fromYarnSite(t *target) error {
	candidates := hadoopconf.Candidates(p.LookupEnv)
	for _, path := range candidates {
		site, err := hadoopconf.Load(path, p.LookupEnv)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		managers, err := site.ResourceManagers()
		if err != nil {
			return fmt.Errorf("%s: %w; mend it or give --rm", path, err)
		}
		for _, manager := range managers {
			endpoint, err := yarnclient.ParseEndpoint(manager.URL)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			endpoint.Name = cmp.Or(manager.ID, endpoint.Name)
			t.endpoints = append(t.endpoints, endpoint)
		}
		first, _ := url.Parse(t.endpoints[0].Root)
		t.name, t.yarnSite = cmp.Or(site.ClusterID(), first.Host), path
		return nil
	}
	return fmt.Errorf("no cluster found: no --rm or --cluster, YARNTOP_RM is not set, %s names no default, and there is no %s; give --rm HOST, or try --demo",
		p.configPath(), strings.Join(candidates, " or "))
}
