// Package kerberos answers SPNEGO challenges with the user's ticket or a keytab.
package kerberos

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/yarntop/yarntop/yarnclient/transport"
)

// cookieName is where Hadoop keeps a login, which spares the KDC and the server a negotiation for each request.
const cookieName = "hadoop.auth"

// Negotiator is a transport.Auth that does nothing until a server asks for Kerberos.
type Negotiator struct {
	Keytab, Principal string
	Getenv            func(string) string

	cookies  sync.Map // by scheme, host and port
	identity atomic.Pointer[string]
	turn     sync.Mutex
}

// Identity is the principal that a server has accepted, or "".
func (n *Negotiator) Identity() string {
	if identity := n.identity.Load(); identity != nil {
		return *identity
	}
	return ""
}

func challenged(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized && strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Negotiate")
}

// Exchange implements transport.Auth.
func (n *Negotiator) Exchange(target *url.URL, send func(http.Header) (*http.Response, error)) (*http.Response, error) {
	origin := target.Scheme + "://" + target.Host
	header := http.Header{}
	if cookie, ok := n.cookies.Load(origin); ok {
		header.Set("Cookie", cookie.(string))
	}
	response, err := send(header)
	if err != nil || !challenged(response) {
		return response, err
	}
	_ = response.Body.Close()
	n.cookies.Delete(origin)
	header, identity, err := n.token(target.Hostname())
	if err != nil {
		// The KDC counts each wrong key towards locking the principal.
		wrongKey := strings.Contains(err.Error(), "KDC_ERR_PREAUTH_FAILED")
		return nil, &transport.AuthError{Reason: fmt.Sprintf("%s wants Kerberos, but %v", target.Host, err), Final: wrongKey}
	}
	if response, err = send(header); err != nil {
		return nil, err
	}
	for _, cookie := range response.Cookies() {
		if cookie.Name == cookieName && cookie.Value != "" {
			n.cookies.Store(origin, cookieName+`="`+cookie.Value+`"`)
			n.identity.Store(&identity)
			return response, nil
		}
	}
	if challenged(response) || response.StatusCode == http.StatusForbidden {
		_ = response.Body.Close()
		return nil, &transport.AuthError{Reason: fmt.Sprintf("%s rejected the Kerberos ticket of %s; check the clocks, and use the host name that is in the server's HTTP principal", target.Host, identity)}
	}
	return response, nil
}

func (n *Negotiator) token(host string) (header http.Header, identity string, err error) {
	n.turn.Lock()
	defer n.turn.Unlock()
	user, err := n.login()
	if err != nil {
		return nil, "", err
	}
	defer user.Destroy()
	request := &http.Request{Header: http.Header{}}
	if err = spnego.SetSPNEGOHeader(user, request, "HTTP/"+host); err != nil {
		if canonical := canonicalName(host); canonical == host || spnego.SetSPNEGOHeader(user, request, "HTTP/"+canonical) != nil {
			return nil, "", fmt.Errorf("no ticket for HTTP/%s could be had (%w); use the host's full name, or run: kinit", host, err)
		}
	}
	return request.Header, user.Credentials.CName().PrincipalNameString() + "@" + user.Credentials.Realm(), nil
}

// canonicalName is the name in a server's principal when we reach it by address or alias.
func canonicalName(host string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	var name string
	if net.ParseIP(host) == nil {
		name, _ = net.DefaultResolver.LookupCNAME(ctx, host)
	} else if names, _ := net.DefaultResolver.LookupAddr(ctx, host); len(names) > 0 {
		name = names[0]
	}
	return strings.ToLower(strings.TrimSuffix(cmp.Or(name, host), "."))
}
