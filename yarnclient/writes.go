package yarnclient

import (
	"context"
	"net/http"
	"net/url"
)

type stateReply struct {
	State State `json:"state"`
}

func (r stateReply) recognised() bool { return r.State != "" }

// AppState is the RM's inner state of an application, which can also be KILLING, FINISHING or FINAL_SAVING.
func (c *Client) AppState(ctx context.Context, id string) (State, error) {
	reply, err := get[stateReply](ctx, c, call{path: "/apps/" + url.PathEscape(id) + "/state"})
	return reply.State, unknownIfNotFound(id, err)
}

// RequestKill asks the RM to kill an application. Only AppState can tell whether it did.
func (c *Client) RequestKill(ctx context.Context, id string) error {
	body := struct {
		State       State  `json:"state"`
		Diagnostics string `json:"diagnostics"`
	}{Killed, "killed with yarntop"}
	_, err := get[stateReply](ctx, c, call{method: http.MethodPut, path: "/apps/" + url.PathEscape(id) + "/state", body: body, once: true})
	return unknownIfNotFound(id, err)
}

// RequestMove asks the RM to move an application. Only reading it back can tell whether it did.
func (c *Client) RequestMove(ctx context.Context, id string, scheduler *Scheduler, to *Queue) error {
	body := struct {
		Queue string `json:"queue"`
	}{scheduler.WireName(to)}
	return c.do(ctx, call{method: http.MethodPut, path: "/apps/" + url.PathEscape(id) + "/queue", body: body}, nil)
}
