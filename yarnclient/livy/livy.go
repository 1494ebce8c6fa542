// Package livy lists and ends Livy's sessions and batches.
package livy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yarntop/yarntop/yarnclient/transport"
)

const (
	pageSize = 100
	// MaxSessions bounds the paging of each of the two lists.
	MaxSessions = 20_000
)

// Session is an interactive session or a batch.
type Session struct {
	Number    int64  `json:"id"`
	AppID     string `json:"appId"`
	Name      string `json:"name"`
	Owner     string `json:"owner"`
	ProxyUser string `json:"proxyUser"`
	State     string `json:"state"`
	Kind      string `json:"kind"`
	Batch     bool   `json:"-"`
}

// ID tells the two series of numbers apart, as in session-4 and batch-4.
func (s Session) ID() string {
	if s.Batch {
		return "batch-" + strconv.FormatInt(s.Number, 10)
	}
	return "session-" + strconv.FormatInt(s.Number, 10)
}

// User is whom it runs as, or "" when Livy does not say.
func (s Session) User() string { return cmp.Or(s.ProxyUser, s.Owner) }

// Find picks a session by its ID, its application's id, or a number that only one has.
func Find(sessions []Session, name string) (Session, error) {
	matches := slices.DeleteFunc(slices.Clone(sessions), func(s Session) bool {
		return name == "" || !strings.EqualFold(s.ID(), name) && s.AppID != name && strconv.FormatInt(s.Number, 10) != name
	})
	switch len(matches) {
	case 0:
		return Session{}, fmt.Errorf("there is no Livy session %q; `yarntop sessions` lists them", name)
	case 1:
		return matches[0], nil
	}
	return Session{}, fmt.Errorf("%s could be %s or %s; say which", name, matches[0].ID(), matches[1].ID())
}

// Client talks to one Livy server.
type Client struct {
	URL       string
	Auth      transport.Auth
	Transport *transport.Transport
}

func series(batch bool) string {
	if batch {
		return "/batches"
	}
	return "/sessions"
}

// List reads all pages of both lists. No session is ever fetched by itself: that would count as its heartbeat.
func (c *Client) List(ctx context.Context) ([]Session, error) {
	var all []Session
	for _, batch := range []bool{false, true} {
		for from := 0; ; from += pageSize {
			var page struct {
				Total    *int      `json:"total"`
				Sessions []Session `json:"sessions"`
			}
			request := transport.Request{URL: fmt.Sprintf("%s%s?from=%d&size=%d", c.URL, series(batch), from, pageSize), Auth: c.Auth}
			if err := c.Transport.Do(ctx, request, transport.JSON(&page)); err != nil {
				return nil, err
			}
			if page.Total == nil {
				return nil, errors.New(c.URL + " is not a Livy server; check --livy")
			}
			if *page.Total > MaxSessions {
				return nil, fmt.Errorf("%s lists %d entries, over the limit of %d", c.URL, *page.Total, MaxSessions)
			}
			for _, session := range page.Sessions {
				session.Batch = batch
				all = append(all, session)
			}
			if from+pageSize >= *page.Total {
				break
			}
		}
	}
	return all, nil
}

// Delete ends a session. It is sent once.
func (c *Client) Delete(ctx context.Context, session Session) error {
	return c.Transport.Do(ctx, transport.Request{
		Method: http.MethodDelete, URL: fmt.Sprintf("%s%s/%d", c.URL, series(session.Batch), session.Number), Auth: c.Auth,
		Header: map[string]string{"X-Requested-By": "yarntop"}, Timeout: time.Minute,
	}, nil)
}
