package ambari

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
)

// Select keeps the components of one kind.
func Select(components []Component, is func(Component) bool) []Component {
	return slices.DeleteFunc(slices.Clone(components), func(c Component) bool { return !is(c) })
}

// SparkService picks the Spark service to change: the named one, or the only one.
func SparkService(components []Component, named string) (string, error) {
	var services []string
	for _, component := range Select(components, Component.IsSpark) {
		if strings.EqualFold(component.Service, named) {
			return component.Service, nil
		}
		services = append(services, component.Service)
	}
	slices.Sort(services)
	switch services = slices.Compact(services); {
	case len(services) == 0:
		return "", fmt.Errorf("this cluster has no Spark service in Ambari")
	case len(services) == 1 && named == "":
		return services[0], nil
	}
	return "", fmt.Errorf("choose the Spark service with --service: %s", strings.Join(services, " or "))
}

// SameHost reports whether two names mean one machine, when either may lack its domain.
func SameHost(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	return a != "" && b != "" && (a == b || net.ParseIP(a) == nil && net.ParseIP(b) == nil && (strings.HasPrefix(a, b+".") || strings.HasPrefix(b, a+".")))
}

// AddressOf is the base URL of a running Livy or History Server, or "" if there is none. The newest Spark comes first.
func (c *Client) AddressOf(ctx context.Context, components []Component, is func(Component) bool) (string, error) {
	running := Select(components, func(c Component) bool { return is(c) && c.State == Started })
	if len(running) == 0 {
		return "", nil
	}
	server := slices.MaxFunc(running, func(a, b Component) int { return cmp.Compare(a.Service, b.Service) })
	configType, key, port, tlsKey := TypeOf(server.Service, "defaults"), "spark.history.ui.port", "18080", ""
	if server.IsLivy() {
		configType, key, port, tlsKey = "livy"+strings.TrimLeft(server.Service, "SPARKLIVY")+"-conf", "livy.server.port", "8998", "livy.keystore"
	}
	config, err := c.Config(ctx, configType)
	if err != nil {
		return "", err
	}
	if configured := strings.TrimSpace(config.Properties[key]); configured != "" && strings.Trim(configured, "0123456789") == "" {
		port = configured
	}
	scheme := "http://"
	if config.Properties[tlsKey] != "" {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(server.Host, port), nil
}

// ThriftOptionsKey, in a Spark service's env type, goes unquoted onto the Thrift Server's command line.
const ThriftOptionsKey = "spark_thrift_cmd_opts"

var driverMemoryOption = regexp.MustCompile(`(^|\s)--driver-memory(?:\s+|=)(\S+)`)

// DriverMemory is the --driver-memory among spark-submit options, or "".
func DriverMemory(options string) string {
	if matches := driverMemoryOption.FindAllStringSubmatch(options, -1); matches != nil {
		return matches[len(matches)-1][2]
	}
	return ""
}

// WithDriverMemory sets --driver-memory among spark-submit options, and keeps the others as they are.
func WithDriverMemory(options, size string) string {
	if driverMemoryOption.MatchString(options) {
		return driverMemoryOption.ReplaceAllString(options, "${1}--driver-memory "+size)
	}
	return strings.TrimSpace(strings.TrimSpace(options) + " --driver-memory " + size)
}
