package egress

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
)

// A proxy is an HTTP proxy, used only to open tunnels. Plain HTTP is tunneled
// too: a proxy that forwards a request resolves its host again or, if given an
// address, puts that in the Host header (RFC 9112 §3.2.2).
//
// The zero proxy stands for a direct connection.
type proxy struct {
	target
	secure         bool // it speaks TLS
	user, password string
}

// proxyFor chooses the proxy for a request to t.
func (g *Guard) proxyFor(req *http.Request, t target) (proxy, error) {
	choose := g.Proxy
	if choose == nil {
		if t.under("localhost") || t.addr.IsUnspecified() {
			return proxy{}, nil // net/http exempts only some spellings of this machine
		}
		choose = http.ProxyFromEnvironment
	}
	u, err := choose(req)
	if err != nil {
		return proxy{}, proxyError(err)
	}
	if u == nil {
		return proxy{}, nil
	}
	at, err := parseTarget(u)
	if err != nil {
		return proxy{}, proxyError(errors.New("the proxy must be an http:// or https:// URL with a valid host and port"))
	}
	password, _ := u.User.Password()
	return proxy{target: at, secure: u.Scheme == "https", user: u.User.Username(), password: password}, nil
}

// proxyResolves reports whether t may be handed to a proxy by name.
func (g *Guard) proxyResolves(t target) bool {
	if !g.UnsafeProxyResolves || t.addr.IsValid() || t.exposesSecret || t.under("localhost") || g.checkName(t) != nil {
		return false
	}
	return checkReserved(t) == nil || slices.ContainsFunc(g.Allow, func(a Allow) bool { return a.names(t) })
}

// connectVia checks t and connects to it through p.
func (g *Guard) connectVia(ctx context.Context, p proxy, t target) (net.Conn, error) {
	// The operator chose the proxy, so it needs no entry in g.Allow. The rules
	// that no entry lifts still hold on the way to it.
	toProxy := *g
	toProxy.Allow = []Allow{p.entry()}
	p.exposesSecret = t.exposesSecret && !p.secure
	tunnel := func(ctx context.Context, address string) (net.Conn, error) {
		return toProxy.tunnel(ctx, p, address)
	}

	var conn net.Conn
	var err error
	if g.proxyResolves(t) {
		conn, err = tunnel(ctx, t.String())
	} else {
		ips, refusal := g.resolve(ctx, t)
		if refusal != nil {
			return nil, refusal
		}
		conn, err = race(ctx, ips, t.port, tunnel)
	}
	if err != nil {
		return nil, proxyError(fmt.Errorf("proxy %s: %w", p.target, err))
	}
	return conn, nil
}

// tunnel connects to p and has it open a tunnel to address.
func (g *Guard) tunnel(ctx context.Context, p proxy, address string) (net.Conn, error) {
	conn, err := g.connect(ctx, "tcp", p.target)
	if err == nil && p.secure {
		conn, err = g.handshake(ctx, conn, p.target)
	}
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	err = p.requestTunnel(conn, address)
	if !stop() {
		return nil, fmt.Errorf("no answer to CONNECT %s: %w", address, ctx.Err())
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("CONNECT %s: %w", address, err)
	}
	return conn, nil
}

// requestTunnel makes the CONNECT exchange of RFC 9110 §9.3.6.
func (p proxy) requestTunnel(conn net.Conn, address string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if p.user != "" || p.password != "" {
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(p.user+":"+p.password)))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// The reader holds nothing past the reply, since in both TLS and HTTP the
	// client speaks first.
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHeaderBytes)), req) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return err
	}
	if resp.StatusCode/100 != 2 {
		return proxyRefusal(resp.StatusCode)
	}
	return nil
}

// A proxyRefusal is the status with which a proxy turned CONNECT down.
type proxyRefusal int

func (r proxyRefusal) Error() string {
	return fmt.Sprintf("refused with %d %s", int(r), http.StatusText(int(r)))
}

// HTTPStatus lets package failure tell a proxy's demand for credentials from an outage.
func (r proxyRefusal) HTTPStatus() int { return int(r) }
