// Package ambari reads and changes the Spark, Livy and Jupyter services of an Ambari-managed cluster.
package ambari

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// AgentConfig is where a host's Ambari agent names its server.
const AgentConfig = "/etc/ambari-agent/conf/ambari-agent.ini"

// FromAgent reads the server's host from an agent's configuration. The ports in that file are not the API's.
func FromAgent(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	section := ""
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\uFEFF")) {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, "=")
		if strings.HasPrefix(line, "[") {
			section = strings.ToLower(strings.Trim(line, "[] "))
		} else if first, _, _ := strings.Cut(value, ","); section == "server" && strings.EqualFold(strings.TrimSpace(key), "hostname") && strings.TrimSpace(first) != "" {
			return strings.TrimSpace(first), nil
		}
	}
	return "", fmt.Errorf("%s names no server", path)
}

// Client talks to one Ambari server. It is safe for concurrent use.
type Client struct {
	// URL is the base of Ambari's web pages.
	URL string
	// Poll is the pause between two looks at a request.
	Poll time.Duration

	auth      transport.Auth
	transport *transport.Transport
	cluster   atomic.Pointer[string]
}

var apiPath = regexp.MustCompile(`/api/v1(?:/clusters/([^/]+))?.*$`)

// NewClient makes a client. An address that ends in /api/v1/clusters/NAME picks one of several clusters.
func NewClient(address string, auth transport.Auth, way *transport.Transport) (*Client, error) {
	base, err := yarnclient.ParseURL(address, "8080")
	if err != nil {
		return nil, err
	}
	client := &Client{Poll: time.Second, auth: auth, transport: way}
	if match := apiPath.FindStringSubmatch(base.Path); match != nil {
		base.Path = strings.TrimSuffix(base.Path, match[0])
		if match[1] != "" {
			client.cluster.Store(&match[1])
		}
	}
	client.URL = base.String()
	return client, nil
}

// Cluster is the cluster's name, as Ambari spells it.
func (c *Client) Cluster(ctx context.Context) (string, error) {
	if name := c.cluster.Load(); name != nil {
		return *name, nil
	}
	var reply struct {
		Items []struct {
			Cluster struct {
				Name string `json:"cluster_name"`
			} `json:"Clusters"`
		} `json:"items"`
	}
	if err := c.send(ctx, http.MethodGet, "/api/v1/clusters", nil, &reply); err != nil {
		return "", err
	}
	switch len(reply.Items) {
	case 0:
		return "", fmt.Errorf("%s manages no cluster; check --ambari", c.URL)
	case 1:
		c.cluster.Store(&reply.Items[0].Cluster.Name)
		return reply.Items[0].Cluster.Name, nil
	}
	return "", fmt.Errorf("%s manages several clusters; choose one with --ambari %[1]s/api/v1/clusters/%s", c.URL, reply.Items[0].Cluster.Name)
}

// call is a request below the cluster. The query is written out by the caller, since Ambari's predicates are not key=value pairs.
func (c *Client) call(ctx context.Context, method, path string, body, reply any) error {
	name, err := c.Cluster(ctx)
	if err != nil {
		return err
	}
	return c.send(ctx, method, "/api/v1/clusters/"+url.PathEscape(name)+path, body, reply)
}

func (c *Client) get(ctx context.Context, path string, reply any) error {
	return c.call(ctx, http.MethodGet, path, nil, reply)
}

func (c *Client) send(ctx context.Context, method, path string, body, reply any) error {
	// Up to 2.7.3 Ambari fails on a body that is labelled as JSON.
	request := transport.Request{
		Method: method, URL: c.URL + path, Body: body, Auth: c.auth, Timeout: 20 * time.Second, Gzip: true,
		Header: map[string]string{"X-Requested-By": "yarntop", "Accept": "*/*"},
	}
	if body != nil {
		request.Header["Content-Type"] = "text/plain"
	}
	return c.transport.Do(ctx, request, func(body io.Reader) error {
		buffered := bufio.NewReader(body)
		// A write that had nothing to do gets an empty reply.
		if _, err := buffered.Peek(1); errors.Is(err, io.EOF) && method != http.MethodGet {
			return nil
		}
		return transport.JSON(reply)(buffered)
	})
}
