package upstream

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A call is one request in flight on a link.
type call struct {
	link   *link
	req    *Request
	id     int64 // also its progress token
	modern bool  // its era, which during the probe is not yet the link's

	// The context is not the caller's, because a response stream is read to
	// its end after the caller has gone, to keep the connection.
	ctx    context.Context
	cancel context.CancelCauseFunc
	wake   chan struct{}

	mu        sync.Mutex
	inbox     []incoming
	backlog   int // bytes in the inbox
	timer     *time.Timer
	questions int // the timer stands still while a question is open
	answered  bool
	streaming bool // a goroutine reads its response stream, and will cancel ctx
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
)

var errIdle = errors.New("idle")

// roundTrip sends a request on this link and waits for its response.
func (l *link) roundTrip(ctx context.Context, req *Request) (*Reply, error) {
	conn := l.conn
	c := &call{link: l, req: req, id: conn.lastID.Add(1), modern: l.protocol.Modern(), wake: make(chan struct{}, 1)}
	c.ctx, c.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	c.timer = time.AfterFunc(conn.opts.CallTimeout, func() { c.cancel(errIdle) })
	if req.unlimited {
		c.timer.Stop()
	}
	detach := context.AfterFunc(ctx, func() { c.cancel(context.Cause(ctx)) })
	conn.mu.Lock()
	conn.calls[c.id] = c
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
	if err := l.transport.send(c.ctx, c.message(), c); err != nil {
		if _, ok := errors.AsType[unsentError](err); ok || c.ctx.Err() == nil {
			return nil, err
		}
	}
	return c.wait()
}

// message returns the request as this link's era wants it.
func (c *call) message() *wire.Message {
	id, meta, opts := wire.Int(c.id), c.req.Meta, &c.link.conn.opts
	if meta.Get(wire.MetaProgressToken) != nil {
		meta = meta.With(wire.MetaProgressToken, id)
	}
	if c.modern {
		meta = meta.With(wire.MetaVersion, modernVersion).
			WithDefault(wire.MetaCapabilities, opts.Capabilities).
			WithDefault(wire.MetaClientInfo, opts.ClientInfo)
	} else {
		meta = meta.Without(wire.MetaVersion, wire.MetaCapabilities, wire.MetaClientInfo, wire.MetaLogLevel)
	}
	return &wire.Message{ID: id, Method: c.req.Method, Params: c.req.Params.WithMeta(meta)}
}

var modernVersion = wire.String(wire.Modern)

// wait delivers the call's notifications until its response comes.
func (c *call) wait() (*Reply, error) {
	for {
		cancelled := c.ctx.Err() != nil // read first: what came before it still counts
		c.mu.Lock()
		inbox := c.inbox
		c.inbox, c.backlog = nil, 0
		c.mu.Unlock()
		for _, in := range inbox {
			switch {
			case in.err != nil && cancelled:
			case in.err != nil:
				return nil, in.err
			case in.Error != nil:
				in.buf.Release()
				return nil, in.Error
			case in.IsResponse():
				return &Reply{Result: in.Result, buf: in.buf}, nil
			default:
				c.notify(in.Method, in.Params)
				in.buf.Release()
			}
		}
		if cancelled {
			return nil, c.abandon()
		}
		select {
		case <-c.wake:
		case <-c.ctx.Done():
		}
	}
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

// abandon tells the server that the call is off, and returns why it is.
func (c *call) abandon() error {
	l := c.link
	closingCancels := l.protocol.Transport == HTTP && c.modern
	if !closingCancels && c.req.Method != "initialize" && c.req.Method != "server/discover" {
		l.tell(wire.Message{Method: "notifications/cancelled", Params: Object{}.With("requestId", wire.Int(c.id))})
	}
	cause := context.Cause(c.ctx)
	if errors.Is(cause, errIdle) {
		f := failure.Classify(timeout("no answer or progress for %v", l.conn.opts.CallTimeout))
		f.Remedy = "If it needs longer, raise its timeout."
		return f
	}
	return cause
}

// put adds to the inbox. It never blocks.
func (c *call) put(in incoming) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answered || in.Method != "" && c.backlog > maxBacklog {
		in.buf.Release()
		return
	}
	if in.Method == "" {
		c.answered = in.err == nil
	} else {
		c.backlog += cap(in.buf.B)
	}
	if in.Method == "notifications/progress" {
		c.restartTimer()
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

// restartTimer needs c.mu.
func (c *call) restartTimer() {
	if c.questions == 0 && !c.answered && !c.req.unlimited && c.ctx.Err() == nil {
		c.timer.Reset(c.link.conn.opts.CallTimeout)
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
	go func() {
		read()
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.streaming = false; c.answered {
			c.timer.Stop()
			c.cancel(nil)
		}
	}()
}

func (c *call) finish() {
	conn := c.link.conn
	conn.mu.Lock()
	delete(conn.calls, c.id)
	conn.mu.Unlock()

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.streaming && c.answered {
		c.timer.Reset(lingerTimeout)
	} else {
		c.timer.Stop()
		c.cancel(nil)
	}
}
