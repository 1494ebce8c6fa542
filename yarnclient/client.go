package yarnclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/yarntop/yarntop/yarnclient/transport"
)

// Config says how to reach a cluster.
type Config struct {
	Endpoints []Endpoint
	Transport *transport.Transport
	// User is who we say we are under simple authentication.
	User string
	// Auth goes to the Endpoints alone, never to an address that a redirect names.
	Auth transport.Auth
	// Allocations reads the Fair Scheduler's allocation file, by the name that the RM has for it. It may be nil, or return nil.
	Allocations func(file string) *Allocations
	// Now replaces the clock, for recordings.
	Now func() time.Time
}

// Client talks to whichever ResourceManager is active. It is safe for concurrent use.
type Client struct {
	config Config
	now    func() time.Time
	tap    func(path string, query url.Values, body []byte)

	search singleflight.Group
	lock   sync.Mutex
	active *Endpoint
	// referred is the active RM as a standby named it, when it is none of ours.
	referred *Endpoint
}

// NewClient makes a client. It sends nothing yet.
func NewClient(config Config) *Client {
	client := &Client{config: config, now: config.Now}
	if client.now == nil {
		// The monotonic clock stands still while a laptop sleeps, and old data would then pass for new.
		client.now = func() time.Time { return time.Now().Round(0) }
	}
	if len(config.Endpoints) == 1 {
		client.active = &config.Endpoints[0]
	}
	return client
}

// Now is the time by which the client stamps what it fetches.
func (c *Client) Now() time.Time { return c.now() }

// ReadOnly reports whether every change is refused.
func (c *Client) ReadOnly() bool { return c.config.Transport.ReadOnly() }

// Endpoint is the active ResourceManager, or the first while that is not known.
func (c *Client) Endpoint() Endpoint {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.active != nil {
		return *c.active
	}
	return c.config.Endpoints[0]
}

type call struct {
	method, path string
	// atRoot puts the path below the server's root and not below the REST base.
	atRoot bool
	// once is set for a write that needs a new look at its target before it goes to another RM.
	once     bool
	query    url.Values
	header   map[string]string
	body     any
	timeout  time.Duration
	maxBytes int64
}

// document is a reply that can tell itself from other JSON, so that a wrong address never reads as an empty cluster.
type document interface{ recognised() bool }

var errForeign = errors.New("it is JSON, but not a ResourceManager's")

func decodeInto[T document](reply *T) func(io.Reader) error {
	return func(body io.Reader) error {
		var fresh T
		if err := transport.JSON(&fresh)(body); err != nil {
			return err
		}
		if !fresh.recognised() {
			return errForeign
		}
		*reply = fresh
		return nil
	}
}

func get[T document](ctx context.Context, c *Client, request call) (T, error) {
	var reply T
	err := c.do(ctx, request, decodeInto(&reply))
	return reply, err
}

// do sends a call to the active RM, and once more if another has taken over.
func (c *Client) do(ctx context.Context, request call, read func(io.Reader) error) error {
	var failed *Endpoint
	var failure error
	for range 3 {
		endpoint, err := c.findActive(ctx)
		if err != nil {
			return err
		}
		if endpoint == failed {
			break
		}
		failed, failure = endpoint, c.sendWatched(ctx, endpoint, request, read)
		if failure == nil || ctx.Err() != nil || request.atRoot || !c.suspect(endpoint, failure) || request.once {
			break
		}
	}
	return explainRefusal(failure)
}

func (c *Client) send(ctx context.Context, endpoint *Endpoint, request call, read func(io.Reader) error) error {
	query := url.Values{}
	maps.Copy(query, request.query)
	if c.config.User != "" && !endpoint.Gateway {
		query.Set("user.name", c.config.User)
	}
	base := endpoint.API
	if request.atRoot {
		base = endpoint.Root
	}
	outgoing := transport.Request{
		Method: request.method, URL: strings.TrimSuffix(base+request.path+"?"+query.Encode(), "?"), Body: request.body,
		Header:  map[string]string{"Accept": "application/json", "X-XSRF-Header": "yarntop"},
		Timeout: request.timeout, MaxBytes: request.maxBytes, Gzip: endpoint.Gateway, Relayed: strings.HasPrefix(request.path, "/proxy/"),
	}
	maps.Copy(outgoing.Header, request.header)
	if slices.Contains(c.config.Endpoints, *endpoint) {
		outgoing.Auth = c.config.Auth
	}
	if c.tap == nil || read == nil {
		return c.config.Transport.Do(ctx, outgoing, read)
	}
	var copied bytes.Buffer
	err := c.config.Transport.Do(ctx, outgoing, func(body io.Reader) error { return read(io.TeeReader(body, &copied)) })
	if err == nil {
		c.tap(request.path, request.query, copied.Bytes())
	}
	return err
}

// Tapped is a second client for the same cluster, which shows each good reply to tap. Calls to tap may overlap.
func (c *Client) Tapped(tap func(path string, query url.Values, body []byte)) *Client {
	tapped := NewClient(c.config)
	tapped.tap = tap
	return tapped
}

// explainRefusal adds the next step to the statuses that mean "not like this".
func explainRefusal(err error) error {
	status, ok := errors.AsType[*transport.StatusError](err)
	switch {
	case !ok:
		return err
	case status.Code == http.StatusUnauthorized && strings.HasPrefix(status.Challenge, "Basic"):
		return &transport.AuthError{Reason: status.Host + " wants a login; name the user with --rm-user"}
	case status.Code == http.StatusUnauthorized && strings.HasPrefix(status.Challenge, "Negotiate"):
		return &transport.AuthError{Reason: status.Host + " wants Kerberos, and tickets go only to configured addresses; add it to --rm"}
	case status.Code/100 == 3:
		target, _, _ := strings.Cut(status.Location, "?")
		status.Message = fmt.Sprintf("it sends us to %.120q, perhaps to log in; give the ResourceManager's own address with --rm", target)
	case status.Code == http.StatusNotFound && status.Message == "":
		status.Message = "check that this is the address of the ResourceManager's web server (port 8088 by default)"
	}
	return err
}

// Proxied fetches JSON from an application's own web server through the RM's proxy.
// It is sent once and follows no redirect, since the application decides where that leads.
func (c *Client) Proxied(ctx context.Context, id, path string, timeout time.Duration, target any) error {
	endpoint, err := c.findActive(ctx)
	if err != nil {
		return err
	}
	return c.send(ctx, endpoint, call{
		path: "/proxy/" + url.PathEscape(id) + path, atRoot: true, timeout: timeout,
		// Both are needed to pass the warning page of a secure cluster.
		query: url.Values{"proxyapproved": {"true"}}, header: map[string]string{"Cookie": "checked_" + id + "=true"},
	}, transport.JSON(target))
}
