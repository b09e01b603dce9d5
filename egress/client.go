package egress

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const maxHeaderBytes = 256 << 10

// Client returns a new HTTP client, with its own connections, that obeys g as
// it is now. Keep and reuse it. It has no overall timeout, since a response may
// be a stream: bound requests with their contexts.
//
// The client's Transport enforces the rules on addresses, schemes and
// credentials, also when it is used alone. The client adds the rules on
// redirects: at most ten, none from https to http, and none of the caller's
// headers once a hop has left the first origin.
func (g Guard) Client() *http.Client {
	g.Allow = slices.Clone(g.Allow)
	return &http.Client{
		Transport:     &transport{guard: g, pools: map[poolKey]*pool{}},
		CheckRedirect: checkRedirect,
	}
}

// A transport judges addresses when it opens a connection, so a request on a
// pooled connection needs no lookup.
type transport struct {
	guard Guard

	mu    sync.RWMutex
	pools map[poolKey]*pool
}

// A poolKey is all that a verdict depends on besides the host and port. Requests
// that differ in it must not share connections: one that was opened for an
// anonymous request may lead to a place where credentials must not go.
type poolKey struct {
	via           proxy
	exposesSecret bool
}

// A pool holds the connections of one poolKey.
type pool struct {
	*http.Transport
	idle idleConns // of the requests that suit being made inline
}

// RoundTrip implements [http.RoundTripper].
func (tr *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	key, err := tr.route(req)
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	// A connection from the caller's own dialer may not be a socket that can be probed.
	if tr.guard.Dial == nil && key.via == (proxy{}) && suitsInline(req) {
		return tr.pool(key).roundTripInline(req)
	}
	// A context's error does not say whether it came before the request left.
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	resp, err := tr.pool(key).RoundTrip(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if err == nil {
		resp.Request = req
	} else if req.Context().Err() != nil && !connected.Load() {
		err = dialError(err)
	}
	return resp, err
}

func (tr *transport) route(req *http.Request) (poolKey, error) {
	t, err := tr.guard.checkRequest(req)
	if err != nil {
		return poolKey{}, err
	}
	via, err := tr.guard.proxyFor(req, t)
	return poolKey{via, t.exposesSecret}, err
}

// CloseIdleConnections is called by [http.Client.CloseIdleConnections].
func (tr *transport) CloseIdleConnections() {
	tr.mu.RLock()
	defer tr.mu.RUnlock()
	for _, pool := range tr.pools {
		pool.CloseIdleConnections()
		pool.idle.closeAll()
	}
}

func (tr *transport) pool(key poolKey) *pool {
	tr.mu.RLock()
	pool := tr.pools[key]
	tr.mu.RUnlock()
	if pool != nil {
		return pool
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.pools[key] == nil {
		tr.pools[key] = tr.guard.newPool(key)
	}
	return tr.pools[key]
}

func (g *Guard) newPool(key poolKey) *pool {
	open := func(ctx context.Context, address string, secure bool) (conn net.Conn, err error) {
		t, err := parseHostPort(address)
		if err != nil {
			return nil, err
		}
		t.exposesSecret = key.exposesSecret
		if key.via == (proxy{}) {
			conn, err = g.connect(ctx, "tcp", t)
		} else {
			conn, err = g.connectVia(ctx, key.via, t)
		}
		if err != nil {
			return nil, err
		}
		if secure {
			return g.handshake(ctx, conn, t, "h2", "http/1.1")
		}
		if tcp, ok := conn.(*net.TCPConn); ok {
			return wholeWriter{tcp}, nil
		}
		return conn, nil
	}
	return &pool{Transport: &http.Transport{
		DialContext:            func(ctx context.Context, _, address string) (net.Conn, error) { return open(ctx, address, false) },
		DialTLSContext:         func(ctx context.Context, _, address string) (net.Conn, error) { return open(ctx, address, true) },
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: time.Minute}, // finds a dead connection under a quiet stream
		MaxIdleConns:           maxIdle,
		MaxIdleConnsPerHost:    maxIdlePerHost,
		IdleConnTimeout:        idleTimeout,
		ExpectContinueTimeout:  time.Second,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}}
}
