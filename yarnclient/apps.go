package yarnclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/yarntop/yarntop/yarnclient/transport"
	"github.com/yarntop/yarntop/yarnclient/wire"
)

// Limits on the application list, the one reply that grows with the cluster's work.
const (
	MaxListBytes = 1 << 30
	listTimeout  = time.Minute
	// maxDiagnosticsBytes is kept of each end of a long text in a list. App fetches the whole.
	maxDiagnosticsBytes = 1 << 10
)

// ErrUnknownApp is an id that the ResourceManager does not know.
var ErrUnknownApp = errors.New("the ResourceManager does not know this application")

// AppQuery selects applications on the server.
type AppQuery struct {
	States []State
	// StartedSince and FinishedSince are times by the RM's clock.
	StartedSince, FinishedSince time.Time
	Asks                        bool
	User                        string
}

const unusedFields = "timeouts,resourceInfo,appNodeLabelExpression,amNodeLabelExpression"

// Apps lists applications in order of submission.
func (c *Client) Apps(ctx context.Context, query AppQuery) ([]*App, error) {
	states := make([]string, len(query.States))
	for i, state := range query.States {
		states[i] = string(state)
	}
	values := url.Values{"states": {strings.Join(states, ",")}, "deSelects": {unusedFields}}
	if query.User != "" {
		values.Set("user", query.User)
	}
	if !query.Asks {
		values.Set("deSelects", unusedFields+",resourceRequests")
	}
	for name, since := range map[string]time.Time{"startedTimeBegin": query.StartedSince, "finishedTimeBegin": query.FinishedSince} {
		if !since.IsZero() {
			values.Set(name, strconv.FormatInt(since.UnixMilli(), 10))
		}
	}
	asked := c.now()
	reply, err := get[appsReply](ctx, c, call{path: "/apps", query: values, timeout: listTimeout, maxBytes: MaxListBytes})
	if err != nil {
		return nil, err
	}
	apps := make([]*App, 0, len(reply.Apps.Value.App))
	for _, row := range reply.Apps.Value.App {
		row.seen = asked
		if slices.Contains(query.States, row.State) {
			apps = append(apps, row.App)
		}
	}
	slices.SortFunc(apps, CompareApps)
	return apps, nil
}

// App fetches one application, with its asks and its whole diagnostics. Its Queue is as the RM spells it.
func (c *Client) App(ctx context.Context, id string) (*App, error) {
	reply, err := get[appReply](ctx, c, call{path: "/apps/" + url.PathEscape(id), query: url.Values{"deSelects": {unusedFields}}})
	if err != nil {
		return nil, unknownIfNotFound(id, err)
	}
	app, err := reply.App.app()
	if err != nil {
		return nil, err
	}
	if app.ID != id {
		return nil, fmt.Errorf("asked for %s and got %s; give the id exactly as `yarntop apps` prints it", id, app.ID)
	}
	app.seen = c.now()
	return app, nil
}

func unknownIfNotFound(id string, err error) error {
	if status, ok := errors.AsType[*transport.StatusError](err); ok && status.Code == http.StatusNotFound && strings.Contains(status.Message, id) {
		return fmt.Errorf("%s: %w; `yarntop apps --state ALL` lists those it knows", id, ErrUnknownApp)
	}
	return err
}

type appsReply struct {
	Apps wire.Object[struct {
		App wire.List[appRow] `json:"app"`
	}] `json:"apps"`
}

func (r appsReply) recognised() bool { return r.Apps.Set }

type appReply struct {
	App wireApp `json:"app"`
}

func (r appReply) recognised() bool { return r.App.ID != "" }

// appRow becomes an App as it is read, so that a long list is never held twice.
type appRow struct{ *App }

func (r *appRow) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var row wireApp
	err := json.UnmarshalDecode(decoder, &row)
	if err != nil {
		return err
	}
	if text := row.Diagnostics; len(text) > 3*maxDiagnosticsBytes {
		row.Diagnostics = text[:maxDiagnosticsBytes] + " […] " + text[len(text)-maxDiagnosticsBytes:]
	}
	r.App, err = row.app()
	return err
}

type wireApp struct {
	ID             string      `json:"id"`
	User           wire.Text   `json:"user"`
	Name           wire.Text   `json:"name"`
	Queue          wire.Text   `json:"queue"`
	State          State       `json:"state"`
	FinalStatus    string      `json:"finalStatus"`
	Type           wire.Text   `json:"applicationType"`
	Tags           wire.Text   `json:"applicationTags"`
	Diagnostics    wire.Text   `json:"diagnostics"`
	AMLogs         string      `json:"amContainerLogs"`
	Unmanaged      wire.Text   `json:"unmanagedApplication"`
	Progress       wire.Number `json:"progress"`
	Priority       wire.Number `json:"priority"`
	Started        wire.Number `json:"startedTime"`
	Finished       wire.Number `json:"finishedTime"`
	Elapsed        wire.Number `json:"elapsedTime"`
	MB             wire.Number `json:"allocatedMB"`
	VCores         wire.Number `json:"allocatedVCores"`
	ReservedMB     wire.Number `json:"reservedMB"`
	ReservedVCores wire.Number `json:"reservedVCores"`
	Containers     wire.Number `json:"runningContainers"`
	MemorySeconds  wire.Number `json:"memorySeconds"`
	Requests       wire.List[struct {
		ResourceName string       `json:"resourceName"`
		Capability   wireResource `json:"capability"`
		Count        wire.Number  `json:"numContainers"`
		Priority     wire.Number  `json:"priority"`
		Partition    wire.Text    `json:"nodeLabelExpression"`
		Relax        wire.Text    `json:"relaxLocality"`
	}] `json:"resourceRequests"`
}

func shared(text wire.Text) string { return unique.Make(string(text)).Value() }

func (w *wireApp) app() (*App, error) {
	cluster, sequence, ok := parseAppID(w.ID)
	if !ok || w.State == "" {
		return nil, fmt.Errorf("%.40q is not an application with an id and a state", w.ID)
	}
	app := &App{
		ID: w.ID, Name: string(w.Name), User: shared(w.User), Type: shared(w.Type), Queue: shared(w.Queue),
		State: w.State, FinalStatus: w.FinalStatus, Diagnostics: string(w.Diagnostics),
		Priority: int(w.Priority.Int()), Progress: w.Progress.Value,
		Started: instant(w.Started), Finished: instant(w.Finished), Hidden: w.Started.Value <= 0,
		Unmanaged: w.Unmanaged == "true", AMAllocated: w.AMLogs != "", Attempt: attemptIn(w.AMLogs), MemorySeconds: w.MemorySeconds.Int(),
		cluster: cluster, sequence: sequence, elapsed: -1,
	}
	if w.Elapsed.Set {
		app.elapsed = time.Duration(w.Elapsed.Int()) * time.Millisecond
	}
	if w.Tags != "" {
		app.Tags = strings.Split(string(w.Tags), ",")
	}
	if w.MB.Set && w.MB.Value >= 0 && !app.Hidden && !app.State.Ended() {
		app.Usage = Known(Usage{resourceOf(w.MB, w.VCores), resourceOf(w.ReservedMB, w.ReservedVCores).Max(Resource{}), w.Containers.Int()})
	}
	for _, request := range w.Requests {
		// Rows for hosts and racks repeat the demand of the row for "*".
		if request.ResourceName == "*" && request.Count.Int() > 0 && request.Capability.Memory.Int() > 0 {
			app.Asks = append(app.Asks, Ask{
				Size: request.Capability.resource(), Count: request.Count.Int(), Partition: shared(request.Partition),
				Priority: int(request.Priority.Int()), Pinned: request.Relax == "false",
			})
		}
	}
	slices.SortStableFunc(app.Asks, func(a, b Ask) int { return a.Priority - b.Priority })
	return app, nil
}

func instant(millis wire.Number) time.Time {
	if millis.Value <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis.Int())
}

// attemptIn reads the attempt's number from the AM container's id in a link: container_[e7_]cluster_app_attempt_serial.
func attemptIn(link string) int {
	_, id, _ := strings.Cut(link, "/container_")
	id, _, _ = strings.Cut(id, "/")
	id = id[:max(0, strings.LastIndexByte(id, '_'))]
	number, _ := strconv.Atoi(id[strings.LastIndexByte(id, '_')+1:])
	return number
}
