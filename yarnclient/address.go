package yarnclient

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Endpoint is where one ResourceManager is reached.
type Endpoint struct {
	Name string // its HA id, or host and port
	// API is the base of the REST paths, and Root that of /conf, /proxy and the web pages.
	API, Root string
	// Gateway is set for Knox and HDInsight, which name the user themselves and are far enough away for gzip to pay.
	Gateway bool
}

// ParseURL reads a service's address as people type it: a URL, host:port, or a host that gets the default port.
func ParseURL(text, defaultPort string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "@") {
		return nil, errors.New("an address must not hold a login; name the user with a flag, and the password is asked for")
	}
	hasScheme := strings.Contains(text, "://")
	address, err := url.Parse(text)
	if !hasScheme {
		address, err = url.Parse("http://" + text)
	}
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an address; write it as host, host:port or http(s)://host:port", text)
	}
	if port, err := strconv.ParseUint(cmp.Or(address.Port(), "1"), 10, 16); err != nil || port == 0 {
		return nil, fmt.Errorf("%q has no valid port; ports run from 1 to 65535", text)
	}
	if !hasScheme {
		address.Host = net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), defaultPort))
		if slices.Contains([]string{"443", "8090", "8091", "8443"}, address.Port()) {
			address.Scheme = "https"
		}
	}
	return &url.URL{Scheme: address.Scheme, Host: strings.ToLower(address.Host), Path: strings.TrimRight(address.Path, "/")}, nil
}

var (
	knoxPath      = regexp.MustCompile(`^(.*)/resourcemanager(/|$)|^(/gateway/[^/]+)(/yarn|$)`)
	hdinsightPath = regexp.MustCompile(`^/yarnui(/|$)`)
	rmPage        = regexp.MustCompile(`/(ws/v1|cluster|ui2|proxy)(/.*)?$`)
)

// ParseEndpoint reads a ResourceManager's address, which may also be a pasted page of it or a gateway's base.
func ParseEndpoint(text string) (Endpoint, error) {
	address, err := ParseURL(text, "8088")
	if err != nil {
		return Endpoint{}, err
	}
	origin, path := address.Scheme+"://"+address.Host, address.EscapedPath()
	if knox := knoxPath.FindStringSubmatch(path); knox != nil {
		base := origin + knox[1] + knox[3]
		return Endpoint{Name: address.Host, API: base + "/resourcemanager/v1/cluster", Root: base + "/yarn", Gateway: true}, nil
	}
	if hdinsightPath.MatchString(path) {
		return Endpoint{Name: address.Host, API: origin + "/yarnui/ws/v1/cluster", Root: origin + "/yarnui/hn", Gateway: true}, nil
	}
	root := origin + rmPage.ReplaceAllString(path, "")
	return Endpoint{Name: address.Host, API: root + "/ws/v1/cluster", Root: root}, nil
}

// ParseEndpoints reads a comma-separated list of addresses.
func ParseEndpoints(text string) ([]Endpoint, error) {
	var endpoints []Endpoint
	for part := range strings.SplitSeq(strings.Trim(text, ", "), ",") {
		endpoint, err := ParseEndpoint(part)
		if err != nil {
			return nil, err
		}
		endpoints = append(endpoints, endpoint)
	}
	return endpoints, nil
}
