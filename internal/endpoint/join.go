package endpoint

import (
	"net"
	"net/http"
	"sync"
)

// serverBufferSize is how much net/http collects before it writes to a connection,
// and how much it reads at a time.
const serverBufferSize = 4 << 10

// A joiningConn can hold back one write, and send it with the next. Otherwise
// net/http sends the first 4 KiB of a long response by themselves, and on a tool
// list that extra trip through the network stack is a fifth of the whole cost.
type joiningConn struct {
	lazyConn
	join bool // the next write is the start of a response that needs another
	held *[serverBufferSize]byte
}

var heldWrites = sync.Pool{New: func() any { return new([serverBufferSize]byte) }}

// joinWrites announces that a response's whole body of that size comes next.
func joinWrites(r *http.Request, size int) {
	if size > serverBufferSize && r.TLS == nil && r.ProtoMajor == 1 {
		if c := connOf(r); c != nil {
			c.join = true
		}
	}
}

func (c *joiningConn) Write(p []byte) (int, error) {
	if c.join {
		c.join = false
		if len(p) == serverBufferSize {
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
