package transport

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
)

// Auth proves who we are to a server. Callers attach one only to addresses that it was given for.
type Auth interface {
	// Exchange calls send with the headers that prove it. It may call it again after a challenge,
	// which is safe for writes too: a challenged request was not carried out.
	Exchange(target *url.URL, send func(credentials http.Header) (*http.Response, error)) (*http.Response, error)
}

// AuthError is a login that is missing or was refused.
type AuthError struct {
	Reason string
	// Final is set when trying again could lock the account.
	Final bool
}

func (e *AuthError) Error() string { return e.Reason }

func (t *Transport) authenticated(ctx context.Context, request Request, target *url.URL) (*http.Response, error) {
	send := func(credentials http.Header) (*http.Response, error) { return t.send(ctx, request, credentials) }
	if request.Auth == nil {
		return send(nil)
	}
	if basic, ok := request.Auth.(*Basic); ok {
		return basic.exchange(target, send, request.Relayed)
	}
	return request.Auth.Exchange(target, send)
}

// Basic is a user name and password. After one refusal it sends nothing more, so that no account is locked;
// for the same reason its requests go one at a time until one has been accepted.
type Basic struct {
	User string
	// Password is called when the first request is about to go, unless SetPassword came first.
	Password func() (string, error)
	// Hint says where the password came from.
	Hint string
	// Forbids marks a server, such as Ambari, that refuses a login with 403 instead of 401.
	Forbids bool

	fetching sync.Mutex
	trial    sync.Mutex
	state    sync.Mutex
	password string
	accepted bool
	refusal  error
}

// ErrNoPassword is a login that has nowhere to get its password from.
var ErrNoPassword = errors.New("there is no password")

// SetPassword gives a password that the user has typed, which earns one more try.
func (b *Basic) SetPassword(password string) {
	b.state.Lock()
	defer b.state.Unlock()
	b.password, b.refusal, b.accepted = password, nil, false
}

// Prepare fetches the password for a host, unless it is known already.
func (b *Basic) Prepare(host string) error {
	b.fetching.Lock()
	defer b.fetching.Unlock()
	b.state.Lock()
	known := b.password != ""
	b.state.Unlock()
	if known {
		return nil
	}
	password, err := b.Password()
	if err != nil {
		return &AuthError{Final: true, Reason: fmt.Sprintf("%s needs a login as %s: %v; set %s", host, b.User, err, b.Hint)}
	}
	b.SetPassword(password)
	return nil
}

// Exchange implements Auth.
func (b *Basic) Exchange(target *url.URL, send func(http.Header) (*http.Response, error)) (*http.Response, error) {
	return b.exchange(target, send, false)
}

func (b *Basic) exchange(target *url.URL, send func(http.Header) (*http.Response, error), relayed bool) (*http.Response, error) {
	if err := b.Prepare(target.Host); err != nil {
		return nil, err
	}
	b.trial.Lock()
	b.state.Lock()
	password, accepted, refusal := b.password, b.accepted, b.refusal
	b.state.Unlock()
	if accepted {
		b.trial.Unlock()
	} else {
		defer b.trial.Unlock()
	}
	if refusal != nil {
		return nil, refusal
	}
	response, err := send(http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(b.User+":"+password))}})
	if err != nil {
		return nil, err
	}
	b.state.Lock()
	defer b.state.Unlock()
	forbidden := b.Forbids && response.StatusCode == http.StatusForbidden
	if forbidden && accepted {
		// This is a lack of rights or a changed password. After a read, the next request goes alone and settles which.
		b.accepted = response.Request.Method != http.MethodGet
		return response, nil
	}
	if response.StatusCode == http.StatusUnauthorized && (!relayed || !accepted) || forbidden {
		_ = response.Body.Close()
		b.refusal = &AuthError{Final: true, Reason: fmt.Sprintf(
			"%s refused the login of %s, so it is not tried again; check the password (%s)", target.Host, b.User, b.Hint)}
		return nil, b.refusal
	}
	b.accepted = b.accepted || response.StatusCode < http.StatusMultipleChoices
	return response, nil
}
