// Package egress guards requests to URLs that users supply, so that they cannot
// reach the private network, the local machine or a cloud metadata service.
//
// A [Guard] judges addresses as numbers and admits only globally reachable
// unicast. It resolves a name once per connection, checks every record, and
// dials the addresses that it checked, which leaves DNS rebinding no window.
// [Guard.Client] packs all of that into an ordinary [http.Client].
//
// Every refusal is a [*BlockedError] that names its rule. Failures to connect
// wrap a [net.OpError] whose Op is "dial" or "proxyconnect".
package egress

import (
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
)

// A Guard decides where requests may go. The zero Guard admits public
// addresses only.
type Guard struct {
	// Allow admits further hosts and networks. No entry admits a link-local
	// or cloud metadata address.
	Allow []Allow

	// HTTPSOnly refuses every http URL, including those that Allow admits.
	HTTPSOnly bool

	// RootCAs verifies servers and https proxies. Nil means the system's roots.
	RootCAs *x509.CertPool

	// Proxy chooses the http or https proxy for a request, or nil for none.
	// A nil Proxy reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY, once per process.
	// The proxy may be on a private address. It is asked to CONNECT to the
	// checked address.
	Proxy func(*http.Request) (*url.URL, error)

	// UnsafeProxyResolves hands host names to the proxy unresolved, so the
	// proxy alone decides where they lead. IP literals and reserved names are
	// still judged here.
	UnsafeProxyResolves bool

	// Resolver looks up host names. Nil means [net.DefaultResolver].
	Resolver Resolver

	// Dial opens a connection. It is given only an IP address and port that
	// passed the checks. Nil means a [net.Dialer] with a 10 s timeout.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Resolver finds the A and AAAA records of a name, as [net.Resolver] does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// IsPublicURL reports whether raw is an http or https URL whose host has only
// public addresses: whether the zero Guard's [Guard.CheckURL] passes it.
func IsPublicURL(ctx context.Context, raw string) bool {
	return Guard{}.CheckURL(ctx, raw) == nil
}

// CheckURL returns a [*BlockedError] if g's client would refuse raw now, or the
// resolver's error if its host has no address. It connects to nothing. DNS can
// change afterwards, so use it for early feedback and fetch with [Guard.Client].
func (g Guard) CheckURL(ctx context.Context, raw string) error {
	u, err := ParseURL(raw)
	if err != nil {
		return err
	}
	req := (&http.Request{Method: http.MethodGet, URL: u, Host: u.Host, Header: http.Header{}}).WithContext(ctx)
	t, err := g.checkRequest(req)
	if err != nil {
		return err
	}
	if g.proxyResolves(t) {
		if via, err := g.proxyFor(req, t); err != nil || via != (proxy{}) {
			return err
		}
	}
	_, err = g.resolve(ctx, t)
	return err
}

// DialContext checks address, a host and port, and opens a TCP connection to
// one of the addresses that it checked. It uses no proxy and knows nothing of
// HTTP, so the rules on schemes, credentials and redirects do not apply.
func (g Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if network != "tcp" && network != "tcp4" && network != "tcp6" {
		return nil, dialError(net.UnknownNetworkError(network))
	}
	t, err := parseHostPort(address)
	if err != nil {
		return nil, err
	}
	return g.connect(ctx, network, t)
}

// checkRequest applies the rules that need no address, and returns the
// request's target. It runs for every request, so it must not allocate.
func (g *Guard) checkRequest(req *http.Request) (target, error) {
	t, err := parseTarget(req.URL)
	if err != nil || req.URL.Scheme == "https" {
		return t, err
	}
	if g.HTTPSOnly {
		return t, &BlockedError{Host: t.host, Rule: "plain HTTP is turned off; use https"}
	}
	t.exposesSecret = hasCredentials(req)
	return t, nil
}
