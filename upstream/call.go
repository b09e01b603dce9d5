package upstream

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/scope"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A call is one request in flight on a link.
type call struct {
	link   *link
	req    *Request
	id     int64
	token  int64 // its progress token: the ID, unless it is a step of a task
	modern bool  // its era, which during the probe is not yet the link's

	// The context is not the caller's, because a response stream is read to
	// its end after the caller has gone, to keep the connection.
	ctx  scope.Scope
	wake chan struct{}

	withdrawn sync.Once

	mu        sync.Mutex
	inbox     []incoming
	backlog   int        // bytes of notifications in the inbox, or being delivered
	tab       budget.Tab // pays for those and the response
	deadline  time.Time  // past which progress buys no time; zero until there is some
	timer     *time.Timer
	questions int // the timer stands still while a question is open
	answered  bool
	failed    bool // an error is in the inbox
	streaming bool // a goroutine reads its response stream
	finished  bool // the caller has gone
}

// An incoming is a message for a call, or else the reason that none will come.
type incoming struct {
	wire.Message
	buf *wire.Buffer
	err error
}

const (
	// maxBacklog bounds the notifications that wait for a slow receiver. Past
	// it they are dropped, as waiting would stall all who share the link.
	maxBacklog = 16 << 20
	// lingerTimeout is how long a stream may stay open after its response.
	lingerTimeout = time.Second
	// maxStretch is how many timeouts a call may last by reporting progress.
	maxStretch = 100
)

// roundTrip sends a request on this link and waits for its response.
func (l *link) roundTrip(ctx context.Context, req *Request) (*Reply, error) {
	conn := l.conn
	c := &call{link: l, req: req, id: conn.lastID.Add(1), modern: l.protocol.Modern(), wake: make(chan struct{}, 1)}
	c.token, c.tab = cmp.Or(req.token, c.id), conn.opts.Memory.Open()
	if conn.confidential {
		c.ctx.Init(egress.Confidential(ctx)) // beneath the scope, so that egress can see that it is one
	} else {
		c.ctx.Init(ctx)
	}
	c.timer = time.AfterFunc(c.patience(), c.expire)
	detach := c.ctx.Follow(ctx)
	conn.mu.Lock()
	conn.calls[c.id], conn.calls[c.token] = c, c
	conn.mu.Unlock()
	defer func() {
		detach()
		c.finish()
	}()

	// Whatever ends the link from here on finds the call, and cancels it.
	if !l.live() {
		return nil, unsent(context.Cause(l.ctx))
	} else if ctx.Err() != nil {
		return nil, unsent(context.Cause(ctx))
	}
	if req.Notify != nil && req.Meta.Get(wire.MetaProgressToken) != nil && !c.modern && l.protocol.Transport != Stdio {
		return c.sendAside()
	}
	if err := c.send(); err != nil {
		return nil, err
	}
	return c.wait()
}

// send sends the request. It returns an error only if the request never left.
// Any other waits its turn in the inbox, as the response may have come first.
func (c *call) send() error {
	err := c.link.transport.send(&c.ctx, c.message(), c)
	if err == nil || isUnsent(err) {
		return err
	}
	c.put(incoming{err: err})
	return nil
}

// sendAside waits while another goroutine sends. A legacy server may hold the
// POST until it has the result, and report progress on its GET stream meanwhile.
func (c *call) sendAside() (*Reply, error) {
	sent := make(chan error, 1)
	go func() {
		err := c.send()
		if err != nil {
			c.put(incoming{err: err})
		}
		sent <- err
	}()
	reply, err := c.wait()
	c.finish() // which also ends a POST that is still held
	if neverLeft := <-sent; neverLeft != nil {
		return nil, neverLeft
	}
	return reply, err
}

// patience is how long the call may go without an answer or progress. A
// handshake has the limit on connecting instead, which allows for a slow start.
func (c *call) patience() time.Duration {
	if c.req.unlimited || c.isHandshake() {
		return math.MaxInt64
	}
	return c.link.conn.opts.CallTimeout
}

func (c *call) isHandshake() bool {
	return c.req.housekeeping && (c.req.Method == "initialize" || c.req.Method == "server/discover")
}

func (c *call) expire() {
	f := timeout("no answer or progress for %v", c.link.conn.opts.CallTimeout)
	c.mu.Lock()
	if c.overdue() {
		f = timeout("progress but no answer for %v", maxStretch*c.link.conn.opts.CallTimeout)
	}
	c.mu.Unlock()
	f.Remedy = "If it needs longer, raise its timeout."
	c.ctx.Cancel(f)
}

// message returns the request as this link's era wants it.
func (c *call) message() *wire.Message {
	meta, opts := c.req.Meta, &c.link.conn.opts
	if meta.Get(wire.MetaProgressToken) != nil {
		meta = meta.With(wire.MetaProgressToken, wire.Int(c.token))
	}
	if c.modern {
		if !wire.Is(meta.Get(wire.MetaVersion), wire.Modern) {
			meta = meta.With(wire.MetaVersion, modernVersion)
		}
		meta = meta.WithDefault(wire.MetaCapabilities, opts.Capabilities).WithDefault(wire.MetaClientInfo, opts.ClientInfo)
	} else {
		meta = meta.Without(wire.MetaVersion, wire.MetaCapabilities, wire.MetaClientInfo, wire.MetaLogLevel)
	}
	return &wire.Message{ID: wire.Int(c.id), Method: c.req.Method, Params: c.req.Params.Without("_meta"), Meta: meta}
}

var modernVersion = wire.String(wire.Modern)

// wait delivers the call's notifications until its response comes.
func (c *call) wait() (*Reply, error) {
	for {
		cancelled := c.ctx.Err() != nil // read first: what came before it still counts
		c.mu.Lock()
		inbox := c.inbox
		c.inbox = nil
		c.mu.Unlock()
		for _, in := range inbox {
			switch {
			case in.err != nil:
				return nil, in.err
			case in.Error != nil:
				in.buf.Release()
				return nil, in.Error
			case in.IsResponse():
				return &Reply{Result: in.Result, buf: in.buf}, nil
			default:
				c.notify(in.Method, in.Params)
				c.delivered(in)
			}
		}
		if cancelled {
			c.withdraw()
			return nil, context.Cause(&c.ctx)
		}
		select {
		case <-c.wake:
		case <-c.ctx.Done():
		}
	}
}

// delivered frees a notification.
func (c *call) delivered(in incoming) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.backlog -= cap(in.buf.B); !c.answered {
		c.tab.Force(budget.Message(c.backlog))
	}
	in.buf.Release()
}

func (c *call) notify(method string, params Object) {
	if method == "notifications/progress" {
		token := c.req.Meta.Get(wire.MetaProgressToken)
		if token == nil {
			return
		}
		params = params.With(wire.MetaProgressToken, token)
	}
	if c.req.Notify != nil {
		c.req.Notify(method, params)
	}
}

// withdraw tells the server, once, that the call is off.
func (c *call) withdraw() {
	l := c.link
	closingCancels := l.protocol.Transport == HTTP && c.modern
	if !closingCancels && !c.isHandshake() {
		c.withdrawn.Do(func() {
			l.tell(wire.Message{Method: "notifications/cancelled", Params: Object{}.With("requestId", wire.Int(c.id))})
		})
	}
}

// put adds to the inbox. It never blocks. What comes after a cancellation is
// dropped: it may be only the server's reaction to that.
func (c *call) put(in incoming) {
	c.mu.Lock()
	defer c.mu.Unlock()
	size := 0
	if in.buf != nil {
		size = cap(in.buf.B)
	}
	if in.Method == "notifications/progress" {
		c.progressed()
	}
	switch {
	case c.answered, c.failed && in.err != nil, c.ctx.Err() != nil,
		in.Method != "" && (c.backlog > maxBacklog || c.tab.Set(budget.Message(c.backlog+size)) != nil):
		in.buf.Release()
		return
	case in.Method == "":
		c.answered, c.failed = in.err == nil, in.err != nil
		c.tab.Force(budget.Message(c.backlog + size))
	default:
		c.backlog += size
	}
	c.inbox = append(c.inbox, in)
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *call) isAnswered() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answered
}

// progressed needs c.mu.
func (c *call) progressed() {
	if c.deadline.IsZero() {
		c.deadline = time.Now().Add(min(c.patience(), math.MaxInt64/maxStretch) * maxStretch)
	}
	if !c.overdue() {
		c.restartTimer()
	}
}

// overdue needs c.mu.
func (c *call) overdue() bool { return !c.deadline.IsZero() && time.Until(c.deadline) < 0 }

// restartTimer needs c.mu.
func (c *call) restartTimer() {
	if c.questions == 0 && !c.answered && c.ctx.Err() == nil {
		c.timer.Reset(c.patience())
	}
}

// hold stops the timer until release is called: people take their time to answer.
func (c *call) hold() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.questions++; !c.answered {
		c.timer.Stop()
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.questions--
		c.restartTimer()
	}
}

// stream runs read, which consumes the call's own response stream.
func (c *call) stream(read func()) {
	c.mu.Lock()
	c.streaming = true
	c.mu.Unlock()
	run := func() {
		read()
		c.mu.Lock()
		c.streaming = false
		finished := c.finished
		c.mu.Unlock()
		if finished {
			c.free()
		}
	}
	if !c.link.conn.spawn(run) {
		run() // Close has cancelled the call, so this only cleans up
	}
}

// finish frees the call, or leaves that to a stream that is about to end.
func (c *call) finish() {
	c.mu.Lock()
	c.finished = true
	c.tab.Close()
	linger := c.streaming && c.answered
	if linger {
		c.timer.Reset(lingerTimeout)
	}
	c.mu.Unlock()
	if !linger {
		c.free()
	}
}

func (c *call) free() {
	c.ctx.Cancel(nil)
	c.timer.Stop()
	conn := c.link.conn
	conn.mu.Lock()
	defer conn.mu.Unlock()
	delete(conn.calls, c.id)
	if conn.calls[c.token] == c { // a task's next step may have taken it over
		delete(conn.calls, c.token)
	}
}
