package yarnclient

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/yarntop/yarntop/yarnclient/wire"
)

// Attempt is one try at running an application's AM.
type Attempt struct {
	Number int
	ID     string
	// AM has no ID before the container is allocated, and no Size.
	AM Container
}

// Container is a live container.
type Container struct {
	ID, Node string
	NodeHTTP string // host:port of its NodeManager's web server
	Size     Resource
}

// Detail is what the application list does not tell of one application.
type Detail struct {
	Attempts []Attempt // oldest first
	// Containers are those of the last attempt, the AM first. They are unknown before Hadoop 2.9.
	Containers []Container
}

type attemptsReply struct {
	Attempts wire.Object[struct {
		Attempt wire.List[struct {
			Number      wire.Number `json:"id"`
			ContainerID string      `json:"containerId"`
			Node        string      `json:"nodeId"`
			NodeHTTP    string      `json:"nodeHttpAddress"`
		}] `json:"appAttempt"`
	}] `json:"appAttempts"`
}

func (r attemptsReply) recognised() bool { return r.Attempts.Set }

type wireContainers struct {
	Container wire.List[struct {
		ID       string      `json:"containerId"`
		MB       wire.Number `json:"allocatedMB"`
		VCores   wire.Number `json:"allocatedVCores"`
		Node     string      `json:"assignedNodeId"`
		NodeHTTP string      `json:"nodeHttpAddress"`
	}] `json:"container"`
}

type containersReply struct {
	wireContainers
	Wrapped wire.Object[wireContainers] `json:"containers"`
}

func (containersReply) recognised() bool { return true }

func withoutScheme(address string) string {
	return strings.TrimPrefix(strings.TrimPrefix(address, "http://"), "https://")
}

// Detail fetches an application's attempts and containers.
func (c *Client) Detail(ctx context.Context, id string) (*Detail, error) {
	path := "/apps/" + url.PathEscape(id) + "/appattempts"
	attempts, err := get[attemptsReply](ctx, c, call{path: path})
	if err != nil {
		return nil, unknownIfNotFound(id, err)
	}
	detail := &Detail{}
	for _, w := range attempts.Attempts.Value.Attempt {
		detail.Attempts = append(detail.Attempts, Attempt{
			Number: int(w.Number.Int()),
			ID:     fmt.Sprintf("appattempt_%s_%06d", strings.TrimPrefix(id, "application_"), w.Number.Int()),
			AM:     Container{ID: w.ContainerID, Node: w.Node, NodeHTTP: withoutScheme(w.NodeHTTP)},
		})
	}
	slices.SortFunc(detail.Attempts, func(a, b Attempt) int { return a.Number - b.Number })
	if len(detail.Attempts) == 0 || detail.Attempts[len(detail.Attempts)-1].AM.ID == "" {
		return detail, nil
	}
	last := detail.Attempts[len(detail.Attempts)-1]
	containers, err := get[containersReply](ctx, c, call{path: path + "/" + url.PathEscape(last.ID) + "/containers"})
	if err != nil {
		return detail, ctx.Err() // The attempts are of use by themselves.
	}
	for _, w := range append(containers.Container, containers.Wrapped.Value.Container...) {
		detail.Containers = append(detail.Containers, Container{w.ID, w.Node, withoutScheme(w.NodeHTTP), resourceOf(w.MB, w.VCores)})
	}
	rank := func(container Container) string {
		if container.ID == last.AM.ID {
			return ""
		}
		return container.ID
	}
	slices.SortFunc(detail.Containers, func(a, b Container) int { return cmp.Compare(rank(a), rank(b)) })
	return detail, nil
}

// Details fetches the detail of several applications, a few at a time. Those that fail are left out.
func (c *Client) Details(ctx context.Context, ids []string) map[string]*Detail {
	details := make(map[string]*Detail, len(ids))
	var lock sync.Mutex
	var group errgroup.Group
	group.SetLimit(4)
	for _, id := range ids {
		group.Go(func() error {
			if detail, err := c.Detail(ctx, id); err == nil {
				lock.Lock()
				defer lock.Unlock()
				details[id] = detail
			}
			return nil
		})
	}
	_ = group.Wait()
	return details
}
