package endpoint

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
)

const (
	// idleConnCost is about what a connection takes between requests.
	idleConnCost = 24 << 10
	// streamWeight is how many bytes of headers an HTTP/2 stream counts as.
	streamWeight = 512
)

// Tune prepares a server, which has its handler, and its listener. It bounds
// the connections that no workspace pays for, joins writes, and puts off reads.
func Tune(server *http.Server, listener net.Listener) net.Listener {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, beneath(c))
	}
	server.ConnState = func(c net.Conn, state http.ConnState) {
		if own := beneath(c); own != nil && state == http.StateIdle && own.unpaid.Swap(0) > heavyBytes {
			own.lobby.lighten(own)
		}
	}
	next := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor > 1 {
			connOf(r).owe(streamWeight)
		}
		next.ServeHTTP(w, r)
	})
	return &lobby{Listener: listener}
}

// A conn is a client's connection. A workspace pays for it while it carries that
// workspace's request, and afterwards if it can. Otherwise it is in the lobby.
type conn struct {
	joiningConn
	lobby   *lobby
	serving atomic.Int32 // admitted requests
	unpaid  atomic.Int64 // bytes that it has sent outside those, since it was last idle
	kept    atomic.Bool  // the tab pays for it

	// Guarded by lobby.mu.
	tab             budget.Tab
	stranger, heavy *list.Element
	since           time.Time // that it is a stranger
	closed          bool
}

type connKey struct{}

// connOf returns nil for a request that came some other way. A nil conn counts nothing.
func connOf(r *http.Request) *conn {
	c, _ := r.Context().Value(connKey{}).(*conn)
	return c
}

func beneath(c net.Conn) *conn {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	own, _ := c.(*conn)
	return own
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.lazyConn.Read(p)
	c.owe(n)
	return n, err
}

func (c *conn) owe(n int) {
	if c != nil && n > 0 && c.serving.Load() == 0 && c.unpaid.Add(int64(n)) > heavyBytes {
		c.lobby.burden(c)
	}
}

// isLight reports whether the headers of its request are known to be small.
func (c *conn) isLight() bool {
	return c != nil && c.serving.Load() == 0 && c.unpaid.Load() <= heavyBytes
}

// begin keeps the connection from making way, until end.
func (c *conn) begin() {
	c.serving.Add(1)
	if c.unpaid.Swap(0) > heavyBytes || !c.kept.Load() {
		c.lobby.leave(c)
	}
}

func (c *conn) end(idle *budget.Account) {
	if c.serving.Add(-1) == 0 && !c.kept.Load() {
		c.lobby.keep(c, idle)
	}
}

func (c *conn) Close() error {
	c.lobby.mu.Lock()
	c.lobby.forget(c)
	c.lobby.mu.Unlock()
	return c.TCPConn.Close()
}
