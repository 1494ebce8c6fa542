package hadoopconf

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
)

const rmKey = "yarn.resourcemanager."

// Candidates lists where yarn-site.xml may be, in the order in which Hadoop's own scripts look.
// A folder that the environment names outright is the only candidate: another could be another cluster's.
func Candidates(getenv func(string) (string, bool)) []string {
	folders := []string{"/etc/hadoop/conf", "/usr/hdp/current/hadoop-client/conf"}
	yarnConf, _ := getenv("YARN_CONF_DIR")
	hadoopConf, _ := getenv("HADOOP_CONF_DIR")
	if named := cmp.Or(yarnConf, hadoopConf); named != "" {
		folders = []string{named}
	} else if home, _ := getenv("HADOOP_HOME"); home != "" {
		folder := filepath.Join(home, "etc", "hadoop")
		if _, err := os.Stat(filepath.Join(home, "conf", "hadoop-env.sh")); err == nil {
			folder = filepath.Join(home, "conf")
		}
		folders = append([]string{folder}, folders...)
	}
	for i, folder := range folders {
		folders[i] = filepath.Join(folder, "yarn-site.xml")
	}
	return folders
}

// ResourceManager is where one ResourceManager serves HTTP.
type ResourceManager struct {
	ID  string // its HA id, or empty
	URL string
}

// ClusterID is the name of an HA cluster, or empty.
func (c *Config) ClusterID() string { return c.Get(rmKey + "cluster-id") }

// ResourceManagers lists the cluster's ResourceManagers.
func (c *Config) ResourceManagers() ([]ResourceManager, error) {
	scheme, key, port := "http", rmKey+"webapp.address", "8088"
	if strings.EqualFold(c.Get("yarn.http.policy"), "HTTPS_ONLY") {
		scheme, key, port = "https", rmKey+"webapp.https.address", "8090"
	}
	if !strings.EqualFold(c.Get(rmKey+"ha.enabled"), "true") {
		address, err := reachable(key, c.Get(key), port, c.Get(rmKey+"hostname"))
		return []ResourceManager{{URL: scheme + "://" + address}}, err
	}
	var found []ResourceManager
	for id := range strings.SplitSeq(c.Get(rmKey+"ha.rm-ids"), ",") {
		if id = strings.TrimSpace(id); id == "" {
			continue
		}
		host := c.Get(rmKey + "hostname." + id)
		configured := cmp.Or(c.Get(key+"."+id), host)
		if configured == "" {
			return nil, fmt.Errorf("neither %s.%s nor %shostname.%[2]s is set", key, id, rmKey)
		}
		address, err := reachable(key+"."+id, configured, port, host)
		if err != nil {
			return nil, err
		}
		found = append(found, ResourceManager{id, scheme + "://" + address})
	}
	if len(found) == 0 {
		return nil, errors.New("HA is on but " + rmKey + "ha.rm-ids is empty")
	}
	return found, nil
}

// reachable turns an address to bind to into one to connect to.
func reachable(key, address, defaultPort, hostname string) (string, error) {
	if strings.Contains(address, "${") {
		return "", fmt.Errorf("%s is %q, which names something that is not defined", key, address)
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = address, defaultPort
	}
	for _, candidate := range []string{host, hostname, "localhost"} {
		if host = candidate; host != "" && !net.ParseIP(host).IsUnspecified() && !strings.Contains(host, "${") {
			break
		}
	}
	return net.JoinHostPort(host, port), nil
}
