// Package transport is the one way out to every service: deadlines, size limits, TLS, logins and the read-only guard.
// It never follows a redirect and never repeats a write; its callers know when either is safe.
package transport

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-resty/resty/v2"

	"github.com/yarntop/yarntop/yarnclient/wire"
)

// Limits of a request that sets none of its own.
const (
	DefaultTimeout  = 10 * time.Second
	DefaultMaxBytes = 16 << 20
)

// Options configure a Transport.
type Options struct {
	CACertFile string
	ReadOnly   bool
	// RoundTripper replaces the network, for recordings and tests.
	RoundTripper http.RoundTripper
}

// Transport sends requests. It is safe for concurrent use.
type Transport struct {
	client   *resty.Client
	readOnly bool
}

// New makes a Transport.
func New(options Options) (*Transport, error) {
	roundTripper := options.RoundTripper
	if roundTripper == nil {
		network := http.DefaultTransport.(*http.Transport).Clone()
		network.MaxIdleConnsPerHost = 8
		// Requests that want gzip ask for it: near the ResourceManager it only costs it CPU.
		network.DisableCompression = true
		if options.CACertFile != "" {
			pool, err := authorities(options.CACertFile)
			if err != nil {
				return nil, err
			}
			network.TLSClientConfig = &tls.Config{RootCAs: pool}
		}
		roundTripper = network
	}
	client := resty.NewWithClient(&http.Client{
		Transport:     roundTripper,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}).SetLogger(silence{}).SetDoNotParseResponse(true).SetHeader("User-Agent", "yarntop")
	return &Transport{client: client, readOnly: options.ReadOnly}, nil
}

func authorities(file string) (*x509.CertPool, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--ca-cert: %w", err)
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !pool.AppendCertsFromPEM(trimBOM(content)) {
		return nil, fmt.Errorf("--ca-cert: %s holds no PEM certificate; export one from a Java store with keytool -exportcert -rfc", file)
	}
	return pool, nil
}

// ReadOnly reports whether every write is refused.
func (t *Transport) ReadOnly() bool { return t.readOnly }

// Request is one HTTP exchange.
type Request struct {
	Method   string // GET when empty
	URL      string
	Header   map[string]string
	Body     any // sent as JSON
	Auth     Auth
	Timeout  time.Duration
	MaxBytes int64
	Gzip     bool
	// Relayed marks a request that the server passes on to another, whose 401 says nothing of our password.
	Relayed bool
}

// Do sends the request and hands a 2xx reply's body to read, which may be nil. Any other status is a *StatusError.
func (t *Transport) Do(ctx context.Context, request Request, read func(body io.Reader) error) error {
	request.Method = cmp.Or(request.Method, http.MethodGet)
	if t.readOnly && request.Method != http.MethodGet {
		return ErrReadOnly
	}
	target, err := url.Parse(request.URL)
	if err != nil {
		return fmt.Errorf("%q is not a valid address", request.URL)
	}
	timeout := cmp.Or(request.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	response, err := t.authenticated(ctx, request, target)
	if err != nil {
		return explain(target, timeout, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := limited(response, cmp.Or(request.MaxBytes, DefaultMaxBytes))
	if err != nil {
		return &ReplyError{Host: target.Host, Err: err}
	}
	if response.StatusCode/100 != 2 {
		return newStatusError(target, response, body)
	}
	if read != nil {
		err = read(body)
	}
	switch {
	case body.broken != nil:
		return explain(target, timeout, body.broken)
	case err != nil:
		return &ReplyError{Host: target.Host, Err: err}
	}
	return nil
}

// JSON is a reader for Do that decodes the body into target.
func JSON(target any) func(io.Reader) error {
	return func(body io.Reader) error {
		buffered := bufio.NewReaderSize(body, 32<<10)
		if _, err := buffered.Peek(1); err != nil {
			return fmt.Errorf("%w: it is empty", ErrNotJSON)
		}
		start, _ := buffered.Peek(min(512, buffered.Buffered()))
		if err := looksLikeJSON(start); err != nil {
			return err
		}
		return wire.Decode(buffered, target)
	}
}

func (t *Transport) send(ctx context.Context, request Request, credentials http.Header) (*http.Response, error) {
	call := t.client.R().SetContext(ctx)
	if request.Body != nil {
		encoded, err := json.Marshal(request.Body, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		call.SetBody(encoded).SetHeader("Content-Type", "application/json")
	}
	if request.Gzip {
		call.SetHeader("Accept-Encoding", "gzip")
	}
	call.SetHeaders(request.Header)
	for name := range credentials {
		// Only Cookie is ever set by both.
		call.SetHeader(name, strings.TrimPrefix(request.Header[name]+"; "+credentials.Get(name), "; "))
	}
	response, err := call.Execute(request.Method, request.URL)
	if err != nil {
		return nil, err
	}
	return response.RawResponse, nil
}

// silence keeps resty from writing over the screen.
type silence struct{}

func (silence) Errorf(string, ...any) {}
func (silence) Warnf(string, ...any)  {}
func (silence) Debugf(string, ...any) {}
