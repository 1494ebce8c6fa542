package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/yarntop/yarntop/yarnclient/plain"
	"github.com/yarntop/yarntop/yarnclient/wire"
)

// Errors to test for with errors.Is.
var (
	ErrReadOnly = errors.New("read-only mode: nothing was changed")
	ErrNotJSON  = errors.New("the reply is not JSON")
	ErrTooLarge = errors.New("the reply is over the limit")
)

// StatusError is a reply outside 2xx.
type StatusError struct {
	Host      string
	Code      int
	Message   string // the server's own words, on one line
	Location  string
	Challenge string // WWW-Authenticate
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.Host, e.Code, http.StatusText(e.Code))
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// Status is the HTTP status behind an error, or 0.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

func newStatusError(target *url.URL, response *http.Response, body io.Reader) *StatusError {
	content, _ := io.ReadAll(io.LimitReader(body, 8<<10))
	var reply struct {
		Remote struct {
			Message wire.Text `json:"message"`
		} `json:"RemoteException"`
		Message wire.Text `json:"message"`
		Msg     wire.Text `json:"msg"`
	}
	message := strings.TrimSpace(string(content))
	if wire.Decode(bytes.NewReader(content), &reply) == nil {
		message = string(cmp.Or(reply.Remote.Message, reply.Message, reply.Msg))
	} else if strings.HasPrefix(message, "<") {
		message = ""
	}
	return &StatusError{
		Host: target.Host, Code: response.StatusCode, Message: fmt.Sprintf("%.300s", plain.Line(message)),
		Location: response.Header.Get("Location"), Challenge: response.Header.Get("WWW-Authenticate"),
	}
}

// ReplyError is a 2xx reply that could not be understood.
type ReplyError struct {
	Host string
	Err  error
}

func (e *ReplyError) Error() string {
	return fmt.Sprintf("cannot read the reply of %s: %.200s; check that this is the right address", e.Host, plain.Line(e.Err.Error()))
}

func (e *ReplyError) Unwrap() error { return e.Err }

// ConnectionError is an exchange that did not complete. A write may or may not have happened.
type ConnectionError struct {
	Host, Reason string
	Timeout      bool
}

func (e *ConnectionError) Error() string { return e.Host + ": " + e.Reason }

// explain turns a failure of the network or of TLS into its cause and the next step.
func explain(target *url.URL, timeout time.Duration, err error) error {
	if _, ok := errors.AsType[*AuthError](err); ok || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, ErrTooLarge) {
		return &ReplyError{Host: target.Host, Err: err}
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	failure := &ConnectionError{Host: target.Host, Reason: plain.Line(err.Error())}
	cut := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || strings.Contains(failure.Reason, "malformed HTTP")
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		failure.Reason, failure.Timeout = fmt.Sprintf("no answer within %v", timeout), true
	case errors.Is(err, syscall.ECONNREFUSED):
		failure.Reason = "connection refused; check the address and that the service is running"
	case errors.As(err, new(*net.DNSError)):
		failure.Reason = "the host name does not resolve; check its spelling"
	case errors.As(err, new(x509.UnknownAuthorityError)):
		failure.Reason = "its TLS certificate comes from an unknown authority; give that authority's PEM file with --ca-cert"
	case errors.As(err, new(x509.HostnameError)):
		failure.Reason += "; use the host name that is in the certificate"
	case errors.Is(err, http.ErrSchemeMismatch):
		failure.Reason = "it speaks plain HTTP, not TLS; use http://"
	case cut && target.Scheme == "http":
		failure.Reason = "it hung up without an HTTP reply; if this port speaks TLS, use https://"
	case errors.Is(err, io.ErrUnexpectedEOF):
		failure.Reason = "the reply was cut short"
	}
	return failure
}
