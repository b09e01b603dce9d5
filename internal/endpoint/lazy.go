package endpoint

import (
	"net"
	"os"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/scope"
)

// A lazyConn puts off two things that net/http asks for in every request, and
// that together cost a twentieth of a small call.
//
// First, net/http sets six read deadlines, of which one or two ever meet a read.
// Second, it reads one byte while the handler runs, to notice if the client
// leaves, only to abort that read a moment later.
type lazyConn struct {
	*net.TCPConn
	delays *scope.Delays
	watch  scope.Delay
	wake   chan struct{}

	mu            sync.Mutex
	wanted, armed time.Time // the read deadline, and the socket's
	reading       bool
	dawdling      bool
}

// SetReadDeadline takes effect on the socket when there is a read.
func (c *lazyConn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wanted = t
	if c.dawdling {
		c.rouse()
	}
	if !c.reading {
		return nil
	}
	return c.arm()
}

func (c *lazyConn) SetDeadline(t time.Time) error {
	if err := c.SetReadDeadline(t); err != nil {
		return err
	}
	return c.SetWriteDeadline(t)
}

// arm needs c.mu.
func (c *lazyConn) arm() error {
	if c.armed.Equal(c.wanted) {
		return nil
	}
	c.armed = c.wanted
	return c.TCPConn.SetReadDeadline(c.wanted)
}

// Read must not be called concurrently. A read of one byte that has no deadline
// begins up to 10 ms late.
func (c *lazyConn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(p) == 1 {
		if c.wanted.IsZero() {
			c.dawdle()
		}
		if !c.wanted.IsZero() && time.Until(c.wanted) <= 0 {
			return 0, os.ErrDeadlineExceeded
		}
	}
	_ = c.arm() // it fails only on a closed connection, and so will the read
	c.reading = true
	c.mu.Unlock()
	n, err := c.TCPConn.Read(p)
	c.mu.Lock()
	c.reading = false
	return n, err
}

// dawdle waits a moment, or until a deadline is set. It needs c.mu, and unlocks it meanwhile.
func (c *lazyConn) dawdle() {
	c.dawdling = true
	c.mu.Unlock()
	c.delays.Add(&c.watch, func() func() { c.rouse(); return nil })
	<-c.wake
	c.watch.Stop()
	c.mu.Lock()
	c.dawdling = false
}

// rouse ends a dawdle. If that has just ended anyway, the next one is cut short,
// which does no harm.
func (c *lazyConn) rouse() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}
