package yarnclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/yarntop/yarntop/yarnclient/transport"
)

const (
	probeTimeout = 3 * time.Second
	// patience is how long a request may take before we look whether another RM has taken over from a frozen one.
	patience = 1500 * time.Millisecond
)

var errStandby = errors.New("standby")

// NoActiveError says what each ResourceManager answered when none was active.
type NoActiveError struct{ Answers []error }

func (e *NoActiveError) Error() string {
	answers := make([]string, len(e.Answers))
	for i, answer := range e.Answers {
		answers[i] = answer.Error()
	}
	return "no active ResourceManager (" + strings.Join(answers, "; ") + ")"
}

func (e *NoActiveError) Unwrap() []error { return e.Answers }

func (c *Client) candidates() []*Endpoint {
	c.lock.Lock()
	defer c.lock.Unlock()
	var all []*Endpoint
	for i := range c.config.Endpoints {
		all = append(all, &c.config.Endpoints[i])
	}
	if c.referred != nil {
		all = append(all, c.referred)
	}
	return all
}

func (c *Client) findActive(ctx context.Context) (*Endpoint, error) {
	c.lock.Lock()
	active := c.active
	c.lock.Unlock()
	if active != nil {
		return active, nil
	}
	return c.searchActive(ctx)
}

// searchActive asks every candidate at once and takes the first that is active. Concurrent callers share one search.
func (c *Client) searchActive(ctx context.Context) (*Endpoint, error) {
	result := c.search.DoChan("", func() (any, error) { return c.probeAll() })
	select {
	case found := <-result:
		return found.Val.(*Endpoint), found.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Client) probeAll() (*Endpoint, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	candidates := c.candidates()
	answers := make([]error, len(candidates))
	answered := make(chan int, len(candidates))
	for i, endpoint := range candidates {
		go func() {
			answers[i] = c.probe(ctx, endpoint)
			answered <- i
		}()
	}
	for range candidates {
		if i := <-answered; answers[i] == nil {
			c.setActive(candidates[i])
			return candidates[i], nil
		}
	}
	if len(c.config.Endpoints) == 1 {
		// A lone address needs no search, and its redirect is the only way to learn of its peer.
		c.setActive(candidates[0])
	}
	return nil, &NoActiveError{answers}
}

func (c *Client) setActive(endpoint *Endpoint) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.active = endpoint
}

func (c *Client) probe(ctx context.Context, endpoint *Endpoint) error {
	var reply infoReply
	err := c.send(ctx, endpoint, call{path: "/info", timeout: probeTimeout}, decodeInto(&reply))
	if state := reply.Info.Value.HAState; err == nil && state != "ACTIVE" && state != "" {
		return fmt.Errorf("%s is on %w", endpoint.Name, errStandby)
	}
	return explainRefusal(err)
}

// suspect forgets the active RM if a failure suggests that it is active no more, and reports whether it did.
func (c *Client) suspect(endpoint *Endpoint, failure error) bool {
	status, _ := errors.AsType[*transport.StatusError](failure)
	onStandby := status != nil && status.Code == http.StatusTemporaryRedirect
	gone := errors.As(failure, new(*transport.ConnectionError)) || errors.Is(failure, transport.ErrNotJSON) || errors.Is(failure, context.Canceled)
	if !onStandby && (!gone || len(c.candidates()) == 1) {
		return false
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.active == endpoint {
		c.active = nil
	}
	if !onStandby || len(c.config.Endpoints) > 1 || !strings.Contains(status.Location, "/ws/v1/cluster") {
		return true
	}
	peer, err := ParseEndpoint(status.Location)
	sameScheme := strings.HasPrefix(peer.API, "https:") == strings.HasPrefix(endpoint.API, "https:")
	if err == nil && sameScheme && (c.referred == nil || *c.referred != peer) {
		c.referred = &peer
	}
	return true
}

// sendWatched gives a request up as soon as another ResourceManager has become the active one.
func (c *Client) sendWatched(ctx context.Context, endpoint *Endpoint, request call, read func(io.Reader) error) error {
	if len(c.candidates()) == 1 {
		return c.send(ctx, endpoint, request, read)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watch := time.AfterFunc(patience, func() {
		for ctx.Err() == nil {
			if active, err := c.searchActive(ctx); err == nil && active != endpoint {
				cancel()
			}
			Pause(ctx, patience/3)
		}
	})
	defer watch.Stop()
	return c.send(ctx, endpoint, request, read)
}

// Pause waits, and reports whether it was left to wait to the end.
func Pause(ctx context.Context, duration time.Duration) bool {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
