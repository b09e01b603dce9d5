package upstream

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A transport carries a link's messages. What comes back, it hands to link.receive.
type transport interface {
	// send sends one message. The call is nil unless the message is a request.
	send(ctx context.Context, m *wire.Message, c *call) error
	// close frees the session or process, once the link has ended.
	close()
}

// A link is one session, stream or process.
type link struct {
	conn      *Conn
	transport transport
	ctx       context.Context // ends when the link takes no more requests
	end       context.CancelCauseFunc

	// The handshake sets these before the link is shared.
	protocol Protocol
	info     Info

	listening atomic.Bool  // a legacy GET stream has been asked for
	noStream  atomic.Bool  // and the server has none
	used      atomic.Bool  // it has served a caller's request
	questions sync.Map     // the ID of each open question, to its cancel function
	asking    atomic.Int32 // how many those are
	owed      atomic.Int32 // responses that have yet to leave, theirs included

	levelMu sync.Mutex
	level   atomic.Int32 // the log severity asked of a legacy server, plus one
}

// newLink makes a link over the transport that open returns.
func (c *Conn) newLink(kind Transport, open func(*link) (transport, error)) (*link, error) {
	l := &link{conn: c, protocol: Protocol{Transport: kind}}
	l.ctx, l.end = context.WithCancelCause(c.ctx)
	var err error
	if l.transport, err = open(l); err != nil {
		l.end(err)
		return nil, err
	}
	c.background.Add(1) // the attempt that is running keeps it above zero
	context.AfterFunc(l.ctx, func() {
		defer c.background.Done()
		cause := context.Cause(l.ctx)
		if kind != HTTP { // there, each request has a connection of its own
			l.failCalls(cause)
		}
		if c.link.Load() == l && c.ctx.Err() == nil && !errors.Is(cause, errSuspended) {
			c.interrupted()
		}
		l.transport.close()
	})
	return l, nil
}

func (l *link) live() bool { return l != nil && l.ctx.Err() == nil }

// reader returns a reader of the server's messages, within the connection's limits.
func (l *link) reader(r io.Reader) *wire.Reader {
	in := wire.NewReader(r, l.conn.opts.MaxMessageSize)
	in.Charge(l.conn.opts.Memory)
	return in
}

// responseReader is reader, for the HTTP response to a call or to none. The
// latter, like that to a call without a limit, only waits for notifications.
func (l *link) responseReader(r io.Reader, via *call) *wire.Reader {
	if via != nil && !via.req.unlimited {
		return l.reader(r)
	}
	in := wire.NewIdleReader(r, l.conn.opts.MaxMessageSize)
	in.Charge(l.conn.opts.Memory)
	return in
}

func (c *Conn) interrupted() {
	if c.opts.Interrupted != nil {
		c.opts.Interrupted()
	}
}

// inFlight returns the link's calls.
func (l *link) inFlight() []*call {
	if l == nil {
		return nil
	}
	l.conn.mu.Lock()
	defer l.conn.mu.Unlock()
	var calls []*call
	for id, c := range l.conn.calls {
		if c.link == l && c.id == id {
			calls = append(calls, c)
		}
	}
	return calls
}

func (l *link) failCalls(cause error) {
	if errors.Is(cause, errSuspended) || errors.Is(cause, context.Canceled) {
		cause = lost(errClosed)
	}
	for _, c := range l.inFlight() {
		c.ctx.Cancel(cause)
	}
}

// tellTimeout bounds the sending of a message that nobody waits for.
const tellTimeout = 5 * time.Second

// tell sends a notification or response in the background. A failure has
// nobody to go to, and the next request will meet the same one.
func (l *link) tell(m wire.Message) { l.tellThen(m, func() {}) }

// tellThen is tell, and calls done once the message has left or been given up.
func (l *link) tellThen(m wire.Message, done func()) {
	l.conn.mu.Lock()
	defer l.conn.mu.Unlock()
	if l.conn.closed {
		done()
		return
	}
	l.conn.telling.Go(func() {
		defer done()
		ctx, cancel := context.WithTimeout(l.ctx, tellTimeout)
		defer cancel()
		_ = l.transport.send(ctx, &m, nil)
	})
}

// sleep waits, and reports whether the context outlasted the wait.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
