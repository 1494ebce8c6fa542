package ambari

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/plain"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// The two states in which a component rests. Ambari has no STOPPED: that is INSTALLED.
const (
	Started = "STARTED"
	Stopped = "INSTALLED"
)

// Component is one component on one host.
type Component struct {
	Service     string `json:"service_name"`
	Name        string `json:"component_name"`
	Host        string `json:"host_name"`
	State       string `json:"state"`
	Desired     string `json:"desired_state"`
	Maintenance string `json:"maintenance_state"`
	Stale       bool   `json:"stale_configs"`
}

var sparkService = regexp.MustCompile(`^SPARK\d*$`)

// IsSpark reports whether it belongs to a Spark service.
func (c Component) IsSpark() bool { return sparkService.MatchString(c.Service) }

// IsThrift reports whether it is a Spark Thrift Server.
func (c Component) IsThrift() bool { return c.IsSpark() && strings.HasSuffix(c.Name, "_THRIFTSERVER") }

// IsHistory reports whether it is a Spark History Server.
func (c Component) IsHistory() bool {
	return c.IsSpark() && strings.HasSuffix(c.Name, "_JOBHISTORYSERVER")
}

// IsLivy reports whether it is a Livy server.
func (c Component) IsLivy() bool { return strings.Contains(c.Name, "LIVY") && !c.IsClient() }

// IsJupyter reports whether it is a Jupyter server.
func (c Component) IsJupyter() bool { return c.Service == "JUPYTER" && !c.IsClient() }

// IsClient reports whether it is only files on a host, which a restart writes anew.
func (c Component) IsClient() bool { return strings.HasSuffix(c.Name, "_CLIENT") }

// InMaintenance reports whether it, its host or its service is in maintenance mode.
func (c Component) InMaintenance() bool { return c.Maintenance != "OFF" && c.Maintenance != "" }

// Condition is its state in plain words.
func (c Component) Condition() string {
	switch {
	case c.State == Stopped && c.IsClient():
		return "installed"
	case c.State == Stopped && c.Desired == Started:
		return "died"
	case c.State == Stopped:
		return "stopped"
	}
	return strings.ToLower(c.State)
}

const componentFields = "fields=HostRoles/state,HostRoles/desired_state,HostRoles/stale_configs,HostRoles/maintenance_state,HostRoles/service_name"

type componentReply struct {
	Component Component `json:"HostRoles"`
}

// Components lists those of the Spark, Livy and Jupyter services.
func (c *Client) Components(ctx context.Context) ([]Component, error) {
	var services struct {
		Items []struct {
			Info struct {
				Name string `json:"service_name"`
			} `json:"ServiceInfo"`
		} `json:"items"`
	}
	if err := c.get(ctx, "/services", &services); err != nil {
		return nil, err
	}
	var names []string
	for _, item := range services.Items {
		if name := item.Info.Name; sparkService.MatchString(name) || name == "JUPYTER" || name == "LIVY" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("this Ambari cluster has no Spark, Livy or Jupyter service")
	}
	var reply struct {
		Items []componentReply `json:"items"`
	}
	err := c.get(ctx, "/host_components?HostRoles/service_name.in("+strings.Join(names, ",")+")&"+componentFields, &reply)
	var components []Component
	for _, item := range reply.Items {
		components = append(components, item.Component)
	}
	slices.SortFunc(components, func(a, b Component) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Host, b.Host)) })
	return components, err
}

func (c Component) path() string {
	return "/hosts/" + url.PathEscape(c.Host) + "/host_components/" + url.PathEscape(c.Name)
}

// Reread fetches a component's present state.
func (c *Client) Reread(ctx context.Context, component Component) (Component, error) {
	var reply componentReply
	err := c.get(ctx, component.path()+"?"+componentFields, &reply)
	if err == nil && reply.Component.State == "" {
		err = errors.New("the reply from Ambari has no state")
	}
	return reply.Component, err
}

// Host is what Ambari knows of a machine.
type Host struct {
	IP       string `json:"ip"`
	MemoryKB int64  `json:"total_mem"`
}

// Host describes one machine.
func (c *Client) Host(ctx context.Context, name string) (Host, error) {
	var reply struct {
		Host Host `json:"Hosts"`
	}
	err := c.get(ctx, "/hosts/"+url.PathEscape(name)+"?fields=Hosts/ip,Hosts/total_mem", &reply)
	return reply.Host, err
}

type operationLevel struct {
	Level   string `json:"level"`
	Cluster string `json:"cluster_name"`
	Host    string `json:"host_name"`
	Service string `json:"service_name"`
}

type resourceFilter struct {
	Service   string `json:"service_name"`
	Component string `json:"component_name"`
	Hosts     string `json:"hosts"`
}

type order struct {
	Info struct {
		Command string         `json:"command,omitempty"`
		Context string         `json:"context"`
		Level   operationLevel `json:"operation_level"`
	} `json:"RequestInfo"`
	Body struct {
		Roles struct {
			State string `json:"state"`
		} `json:"HostRoles"`
	} `json:"Body,omitzero"`
	Filters []resourceFilter `json:"Requests/resource_filters,omitempty"`
}

// Command is what can be done to a component.
type Command string

// The commands.
const (
	Stop    Command = "stop"
	Start   Command = "start"
	Restart Command = "restart"
)

// Order sends a command once and waits for its request to end. That it returns nil does not prove the state: reread it.
func (c *Client) Order(ctx context.Context, command Command, component Component, progress func(percent int)) error {
	cluster, err := c.Cluster(ctx)
	if err != nil {
		return err
	}
	var body order
	body.Info.Context = fmt.Sprintf("yarntop: %s %s on %s", command, component.Name, component.Host)
	// At any other level, a component in maintenance mode is skipped without a word.
	body.Info.Level = operationLevel{"HOST_COMPONENT", cluster, component.Host, component.Service}
	method, path := http.MethodPut, component.path()
	switch command {
	case Stop:
		body.Body.Roles.State = Stopped // A STOP command would leave auto-start free to bring it back.
	case Start:
		body.Body.Roles.State = Started
	case Restart:
		method, path, body.Info.Command = http.MethodPost, "/requests", "RESTART"
		body.Filters = []resourceFilter{{component.Service, component.Name, component.Host}}
	}
	var accepted struct {
		Request struct {
			ID int64 `json:"id"`
		} `json:"Requests"`
	}
	if err := c.call(ctx, method, path, body, &accepted); err != nil {
		return err
	}
	if accepted.Request.ID == 0 {
		return ErrNothingQueued
	}
	return c.follow(ctx, accepted.Request.ID, progress)
}

// ErrNothingQueued is Ambari's empty reply to an order: the component is there already, or its host is out of reach.
var ErrNothingQueued = errors.New("no task was queued by Ambari")

// TaskError is a request that Ambari ran and that did not complete.
type TaskError struct{ Text string }

func (e *TaskError) Error() string { return e.Text }

type task struct {
	Task struct {
		ID     int64  `json:"id"`
		Status string `json:"status"`
		Stderr string `json:"stderr"`
	} `json:"Tasks"`
}

func (c *Client) follow(ctx context.Context, id int64, progress func(percent int)) error {
	const mostFailures = 5
	for failures := 0; ; {
		var reply struct {
			Request struct {
				Status  string  `json:"request_status"`
				Percent float64 `json:"progress_percent"`
			} `json:"Requests"`
			Tasks []task `json:"tasks"`
		}
		err := c.get(ctx, fmt.Sprintf("/requests/%d?fields=Requests/request_status,Requests/progress_percent,tasks/Tasks/status", id), &reply)
		switch status := reply.Request.Status; {
		case err != nil:
			if failures++; failures == mostFailures || errors.As(err, new(*transport.AuthError)) {
				return fmt.Errorf("request %d could not be followed: %v", id, err) //nolint:errorlint // The order itself was accepted, whatever this status was.
			}
		case status == "COMPLETED":
			return nil
		case status == "FAILED" || status == "TIMEDOUT" || status == "ABORTED":
			return &TaskError{fmt.Sprintf("Ambari's request %d ended %s%s", id, status, c.taskError(ctx, id, reply.Tasks))}
		default:
			failures = 0
			progress(int(reply.Request.Percent))
		}
		if !yarnclient.Pause(ctx, c.Poll) {
			return fmt.Errorf("request %d goes on in Ambari", id)
		}
	}
}

// taskError is the last line of what the failed task wrote.
func (c *Client) taskError(ctx context.Context, request int64, tasks []task) string {
	for _, listed := range tasks {
		var detail task
		if listed.Task.Status != "COMPLETED" && c.get(ctx, fmt.Sprintf("/requests/%d/tasks/%d?fields=Tasks/stderr", request, listed.Task.ID), &detail) == nil {
			if lines := plain.Lines(detail.Task.Stderr); len(lines) > 0 {
				return fmt.Sprintf(": %.300s", lines[len(lines)-1])
			}
		}
	}
	return ""
}
