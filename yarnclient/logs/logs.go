// Package logs reads container logs: from the NodeManager while it has them, and from a log server afterwards.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/plain"
	"github.com/yarntop/yarntop/yarnclient/transport"
	"github.com/yarntop/yarntop/yarnclient/wire"
)

// Client finds logs. The addresses that it goes to all come from the ResourceManager, never from an application.
type Client struct {
	RM        *yarnclient.Client
	Transport *transport.Transport
	User      string
	// Auth is Kerberos or nil: a Basic login is for its own service alone.
	Auth transport.Auth
}

// File is one log file of a container.
type File struct {
	Name string
	Size int64
}

// Source is a container's logs on one server.
type Source struct {
	Container  string
	Files      []File
	Aggregated bool

	client   *Client
	readBase string
}

// Choice picks a container. Its zero value is the AM of the last attempt that had one.
type Choice struct {
	Attempt   int
	Container string
}

// Pick finds the container that a choice means.
func (choice Choice) Pick(app *yarnclient.App, detail *yarnclient.Detail) (yarnclient.Container, error) {
	known := slices.Clone(detail.Containers)
	for _, attempt := range slices.Backward(detail.Attempts) {
		if attempt.AM.ID != "" && choice.Container == "" && (choice.Attempt == 0 || choice.Attempt == attempt.Number) {
			return attempt.AM, nil
		}
		known = append(known, attempt.AM)
	}
	switch at := slices.IndexFunc(known, func(c yarnclient.Container) bool { return c.ID == choice.Container }); {
	case choice.Container == "" && choice.Attempt > 0:
		return yarnclient.Container{}, fmt.Errorf("%s has no attempt %d with a container; it has had %d", app.ID, choice.Attempt, len(detail.Attempts))
	case choice.Container == "":
		return yarnclient.Container{}, fmt.Errorf("%s has no container yet, or it is hidden from you; `yarntop why` says what it waits for", app.ID)
	case at >= 0:
		return known[at], nil
	case !yarnclient.IsContainerID(choice.Container) || !strings.Contains(choice.Container, strings.TrimPrefix(app.ID, "application")+"_"):
		return yarnclient.Container{}, fmt.Errorf("%q is not the id of a container of %s", choice.Container, app.ID)
	}
	// One that has ended is on no list, but a log server may have it.
	return yarnclient.Container{ID: choice.Container}, nil
}

// Open lists a container's files on the first server that has them.
func (c *Client) Open(ctx context.Context, app *yarnclient.App, container yarnclient.Container, settings yarnclient.Settings) (*Source, error) {
	type server struct{ list, read string }
	id := url.PathEscape(container.ID)
	var servers []server
	if scheme, _, _ := strings.Cut(c.RM.Endpoint().API, ":"); container.NodeHTTP != "" && !c.RM.Endpoint().Gateway {
		base := scheme + "://" + container.NodeHTTP + "/ws/v1/node/containers/" + id + "/logs"
		servers = append(servers, server{base, base})
	}
	if base := settings.JobHistoryURL; base != "" {
		servers = append(servers, server{base + "/ws/v1/history/containers/" + id + "/logs", base + "/ws/v1/history/containerlogs/" + id})
	}
	if settings.TimelineURL != "" {
		base := settings.TimelineURL + "/ws/v1/applicationhistory/containers/" + id + "/logs"
		servers = append(servers, server{base, base})
	}
	failure := errors.New("no server that has them is known")
	for i, server := range servers {
		source, err := c.list(ctx, server.list, container.ID)
		if err == nil {
			source.readBase = server.read
			return source, nil
		}
		if i == 0 || app.State.Ended() {
			failure = err
		}
	}
	return nil, fmt.Errorf("the logs cannot be reached (%w); run: yarn logs -applicationId %s -containerId %s -appOwner %s", failure, app.ID, plain.ShellWord(container.ID), plain.ShellWord(app.User))
}

type listing struct {
	Kind  string `json:"logAggregationType"`
	Files wire.List[struct {
		Name wire.Text   `json:"fileName"`
		Size wire.Number `json:"fileSize"`
	}] `json:"containerLogInfo"`
}

func (c *Client) request(address string, query url.Values, accept string) transport.Request {
	query.Set("user.name", c.User)
	return transport.Request{URL: address + "?" + query.Encode(), Auth: c.Auth, Header: map[string]string{"Accept": accept}, Timeout: 5 * time.Second}
}

func (c *Client) list(ctx context.Context, address, container string) (*Source, error) {
	// It is a bare list or a wrapped one, and the wrapper may itself be wrapped.
	var reply wire.List[struct {
		listing
		Wrapped wire.List[listing] `json:"containerLogsInfo"`
	}]
	if err := c.Transport.Do(ctx, c.request(address, url.Values{}, "application/json"), transport.JSON(&reply)); err != nil {
		return nil, err
	}
	source := &Source{Container: container, client: c}
	for _, outer := range reply {
		for _, found := range append(outer.Wrapped, outer.listing) {
			for _, file := range found.Files {
				if !slices.ContainsFunc(source.Files, func(f File) bool { return f.Name == string(file.Name) }) {
					source.Files = append(source.Files, File{string(file.Name), file.Size.Int()})
					source.Aggregated = found.Kind == "AGGREGATED"
				}
			}
		}
	}
	if len(source.Files) == 0 {
		return nil, errors.New("the server lists no files for this container")
	}
	rank := func(f File) int {
		if at := slices.Index(mainFiles, f.Name); at >= 0 && f.Size > 0 {
			return at
		} else if at >= 0 {
			return len(mainFiles) + at
		}
		return 2 * len(mainFiles)
	}
	slices.SortFunc(source.Files, func(a, b File) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name)) })
	return source, nil
}

// mainFiles are where frameworks write, in the order in which they are worth reading.
var mainFiles = []string{"syslog", "jobmanager.log", "stderr", "stdout"}

// File checks a file's name. An empty one is the main log.
func (s *Source) File(name string) (string, error) {
	var names []string
	for _, file := range s.Files {
		if name == "" || file.Name == name {
			return file.Name, nil
		}
		names = append(names, file.Name)
	}
	return "", fmt.Errorf("%s has no file %q; it has %s", s.Container, name, strings.Join(names, ", "))
}

// read streams a file's last bytes, or all of it when last is 0. It tells the consumer the whole file's length.
func (s *Source) read(ctx context.Context, file string, last int64, consume func(length int64, data io.Reader) error) error {
	query := url.Values{}
	request := s.client.request(s.readBase+"/"+url.PathEscape(file), query, "text/plain")
	request.MaxBytes, request.Timeout = 1<<50, 6*time.Hour
	if last > 0 {
		request.URL += fmt.Sprintf("&size=-%d", last)
		request.Timeout = time.Minute
	}
	return s.client.Transport.Do(ctx, request, func(body io.Reader) error {
		length, data, err := unframe(body, last)
		if err != nil {
			return err
		}
		return consume(length, data)
	})
}
