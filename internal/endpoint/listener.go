package endpoint

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// serverBufferSize is how much net/http collects before it writes to a connection.
const serverBufferSize = 4 << 10

// Tune prepares a server and its listener to send a long response in one piece.
// Otherwise net/http sends the first 4 KiB by themselves, and on a tool list
// that extra trip through the network stack is a fifth of the whole cost.
func Tune(server *http.Server, listener net.Listener) net.Listener {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	return joiningListener{listener}
}

type connKey struct{}

type joiningListener struct{ net.Listener }

func (l joiningListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if tcp, ok := c.(*net.TCPConn); ok {
		return &joiningConn{TCPConn: tcp}, nil
	}
	return c, err
}

// A joiningConn can hold back one write, and send it with the next.
type joiningConn struct {
	*net.TCPConn
	join bool // the next write is the start of a response that needs another
	held *[serverBufferSize]byte
}

var heldWrites = sync.Pool{New: func() any { return new([serverBufferSize]byte) }}

// joinWrites announces that a response's whole body of that size comes next.
func joinWrites(r *http.Request, size int) {
	if size > serverBufferSize {
		if c, ok := r.Context().Value(connKey{}).(*joiningConn); ok {
			c.join = true
		}
	}
}

func (c *joiningConn) Write(p []byte) (int, error) {
	if c.join {
		if c.join = false; len(p) == serverBufferSize {
			c.held = heldWrites.Get().(*[serverBufferSize]byte)
			return copy(c.held[:], p), nil
		}
	}
	if c.held == nil {
		return c.TCPConn.Write(p)
	}
	n, err := (&net.Buffers{c.held[:], p}).WriteTo(c.TCPConn)
	heldWrites.Put(c.held)
	c.held = nil
	return max(int(n)-serverBufferSize, 0), err
}
