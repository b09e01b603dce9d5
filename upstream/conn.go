package upstream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Conn is a connection to one server. It is safe for concurrent use.
//
// Underneath, it holds one link at a time: a session, a stream or a process.
// When that is lost, the next request makes another.
type Conn struct {
	server Server
	opts   Options
	learnt *knowledge

	confidential bool // its requests carry credentials
	hunch        bool // opts.Known is a sibling's guess: good enough to use, but not to store

	ctx        context.Context // ends at Close
	cancel     context.CancelFunc
	background sync.WaitGroup
	telling    sync.WaitGroup // messages that nobody but Close waits for

	lastID    atomic.Int64
	link      atomic.Pointer[link]
	restarted atomic.Bool

	mu      sync.Mutex
	closed  bool
	attempt *attempt
	calls   map[int64]*call // by ID and by progress token

	subscriptions subscriptions
}

// knowledge is what siblings share about their server.
type knowledge struct {
	protocol atomic.Pointer[Protocol]
	tools    atomic.Pointer[map[string]toolTraits]
}

// An attempt to connect is shared by all who need it, and outlives them: one
// caller's impatience must not abort a slow start.
type attempt struct {
	done chan struct{}
	link *link
	err  error
}

// Connect connects to a server. The context bounds only the connecting.
func Connect(ctx context.Context, server Server, opts *Options) (*Conn, error) {
	c := Open(server, opts)
	deadline, _ := ctx.Deadline()
	if _, err := c.dial(ctx, deadline); err != nil {
		c.Close()
		return nil, c.classify(ctx, err)
	}
	return c, nil
}

// With connects, runs fn once, and closes the connection. It returns the
// protocol that worked, even when the error is fn's.
func With(ctx context.Context, server Server, opts *Options, fn func(*Conn) error) (Protocol, error) {
	c, err := Connect(ctx, server, opts)
	if err != nil {
		return Protocol{}, err
	}
	defer c.Close()
	err = fn(c)
	return c.Protocol(), err
}

// Open returns a Conn that connects when it is first used.
func Open(server Server, opts *Options) *Conn {
	c := &Conn{server: server, opts: opts.withDefaults(server), learnt: &knowledge{}, calls: map[int64]*call{}}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	if u, err := egress.ParseURL(server.URL); err == nil {
		c.confidential = server.hasCredentials(u)
	}
	return c
}

// Sibling opens another connection to the same server, with a session or
// process of its own. It shares what c has learnt of the server's protocol
// and tools.
func (c *Conn) Sibling(opts *Options) *Conn {
	sibling := Open(c.server, opts)
	sibling.learnt = c.learnt
	if p := c.Protocol(); p.Transport != "" {
		sibling.opts.Known, sibling.hunch = Protocol{Transport: p.Transport, Version: p.Version}, p.Guessed
	}
	return sibling
}

// Protocol returns the transport and revision that last worked.
func (c *Conn) Protocol() Protocol {
	if p := c.learnt.protocol.Load(); p != nil {
		return *p
	}
	return Protocol{}
}

// Info returns what the server said about itself, connecting if need be.
func (c *Conn) Info(ctx context.Context) (Info, error) {
	l, err := c.current(ctx)
	if err != nil {
		return Info{}, c.classify(ctx, err)
	}
	return l.info, nil
}

// Connected reports whether a session, stream or process is open.
func (c *Conn) Connected() bool { return c.link.Load().live() }

// Stateless reports whether the server is known to keep no session, stream or
// process for this connection, so that another would do as well.
func (c *Conn) Stateless() bool {
	if l := c.link.Load(); l != nil {
		s, ok := l.transport.(*streamable)
		return ok && s.headers.Load().base[wire.HeaderSession] == nil
	}
	return false
}

// Restarted reports, once for each time, that a command which had served
// requests was started again, and so has lost what it held in memory.
func (c *Conn) Restarted() bool { return c.restarted.Load() && c.restarted.Swap(false) }

// Suspend ends the session or process. The next request starts another.
func (c *Conn) Suspend() {
	if l := c.link.Load(); l != nil {
		l.end(errSuspended)
	}
}

var (
	errClosed    = errors.New("the connection was closed")
	errSuspended = errors.New("the connection was suspended")
)

// Close fails the requests in flight, ends the session or process, and waits
// until that is done.
func (c *Conn) Close() {
	// Many servers work on after their session has ended, unless they are told.
	for _, call := range c.link.Load().inFlight() {
		if !call.req.housekeeping && !call.isAnswered() {
			call.ctx.Cancel(lost(errClosed))
			call.withdraw()
		}
	}
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	defer time.AfterFunc(grace, c.cancel).Stop()
	c.telling.Wait()

	c.mu.Lock()
	c.cancel() // first, so that a call which is not listed yet finds its link dead
	for _, call := range c.calls {
		call.ctx.Cancel(lost(errClosed))
	}
	c.mu.Unlock()
	c.background.Wait()
}

// spawn runs fn in a goroutine that Close waits for, unless Close came first.
func (c *Conn) spawn(fn func()) (started bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.background.Go(fn)
	}
	return !c.closed
}

// current returns a live link, making one if there is none.
func (c *Conn) current(ctx context.Context) (*link, error) {
	if l := c.link.Load(); l.live() {
		return l, nil
	}
	return c.dial(ctx, time.Time{})
}

// dial waits for an attempt to connect. A new attempt gives up at the
// deadline, if that is not zero and comes before its own.
func (c *Conn) dial(ctx context.Context, deadline time.Time) (*link, error) {
	c.mu.Lock()
	if l := c.link.Load(); l.live() {
		c.mu.Unlock()
		return l, nil
	} else if c.closed {
		c.mu.Unlock()
		return nil, unsent(lost(errClosed))
	}
	if c.attempt == nil {
		a := &attempt{done: make(chan struct{})}
		c.attempt = a
		c.background.Go(func() { c.run(a, deadline) })
	}
	a := c.attempt
	c.mu.Unlock()

	select {
	case <-a.done:
	case <-ctx.Done():
		if deadline.IsZero() || ctx.Err() == context.Canceled {
			return nil, unsent(ctx.Err())
		}
		<-a.done // it has the same deadline, and knows more about the cause
	}
	return a.link, a.err
}

func (c *Conn) run(a *attempt, deadline time.Time) {
	if own := time.Now().Add(c.opts.ConnectTimeout); deadline.IsZero() || own.Before(deadline) {
		deadline = own
	}
	ctx, cancel := context.WithDeadlineCause(c.ctx, deadline, timeout("no handshake within %v", time.Until(deadline)))
	defer cancel()

	known, previous := c.opts.Known, c.link.Load()
	if previous != nil {
		known = previous.protocol
	}
	l, err := c.negotiate(ctx, known)
	if c.ctx.Err() != nil {
		err = lost(errClosed)
	}
	c.mu.Lock()
	if c.attempt = nil; err != nil {
		a.err = unsent(err)
	} else {
		if previous != nil && previous.used.Load() && c.server.Command != "" {
			c.restarted.Store(true)
		}
		a.link = l
		p := l.protocol
		p.Guessed = p.Guessed || c.hunch && !p.Modern()
		c.learnt.protocol.Store(&p)
		c.link.Store(l)
	}
	c.mu.Unlock()
	close(a.done)
}

// classify brings an error into one of the three forms that callers get.
func (c *Conn) classify(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() == context.Canceled {
		return ctx.Err()
	}
	if answer := asAnswer(err); answer != nil {
		return c.server.maskError(answer)
	}
	f := c.server.Classify(err)
	if f == nil {
		f = failure.Classify(lost(errClosed))
	}
	if f.Reason == failure.BadResponse && ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		f.Reason = failure.Timeout // a deadline with a cause of the caller's own
	}
	if isUnsent(err) {
		f.MayHaveRun = false
	}
	return f
}
