package endpoint

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Limits on what waits for one client. Past them, or for want of memory, the
// oldest message is dropped.
const (
	maxOutboxMessages = 1024
	maxOutboxBytes    = 4 << 20
)

// An outbox holds a client's unprompted messages until its stream takes them,
// so that a slow client never holds up a server. The zero value is empty.
type outbox struct {
	mu      sync.Mutex
	queue   []queued
	bytes   int        // in the queue
	sending int        // taken from it, and not yet by the client
	tab     budget.Tab // pays for both
	wake    chan struct{}
	readers int
}

type queued struct {
	id     wire.Value
	method string
	params wire.Value
}

func (q queued) size() int { return 100 + len(q.method) + len(q.params) }

func (q queued) repeats(other queued) bool {
	return q.method == other.method && bytes.Equal(q.params, other.params)
}

func (q queued) message() *wire.Message {
	return &wire.Message{ID: q.id, Method: q.method, Params: wire.Members(q.params)}
}

// isNews reports whether a notification says that a list or a resource has changed.
func isNews(method string) bool { return wire.AnnouncesChange(method) || method == wire.MethodUpdated }

// open has a workspace pay for what waits, until close.
func (o *outbox) open(c *gateway.Client) { o.tab = c.Gateway.Fleet.Memory[budget.Traffic].Open() }

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tab.Close()
}

// pay sets the tab to what the outbox holds and some bytes more. It needs o.mu.
func (o *outbox) pay(more int) error { return o.tab.Set(budget.Message(o.bytes + o.sending + more)) }

// put copies a request or notification in. One notice of a change will do, so
// it is dropped if the same one is waiting.
func (o *outbox) put(m *wire.Message) {
	q := queued{id: m.ID, method: m.Method}
	if len(m.Params) > 0 {
		q.params = m.Params.JSON()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if isNews(q.method) && slices.ContainsFunc(o.queue, q.repeats) {
		return
	}
	for len(o.queue) >= maxOutboxMessages || o.bytes > maxOutboxBytes {
		o.pop()
	}
	for o.pay(q.size()) != nil {
		if len(o.queue) == 0 {
			_ = o.pay(0)
			return
		}
		o.pop()
	}
	o.queue = append(o.queue, q)
	o.bytes += q.size()
	o.signal()
}

// signal wakes a reader, if there is one. It needs o.mu.
func (o *outbox) signal() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// pop needs o.mu.
func (o *outbox) pop() queued {
	q := o.queue[0]
	o.queue[0] = queued{} // so that its bytes are freed
	o.queue = o.queue[1:]
	o.bytes -= q.size()
	return q
}

// hasReader reports whether a stream is taking messages.
func (o *outbox) hasReader() bool { return o.streams() > 0 }

func (o *outbox) streams() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.readers
}

// drain sends messages as they come, until ctx ends or the sink fails. It calls
// opened, unless nil, once it counts as a reader.
func (o *outbox) drain(ctx context.Context, out sink, opened func()) {
	o.countReader(+1)
	defer o.countReader(-1)
	if opened != nil {
		aside(opened)
	}
	for o.sendAll(ctx, out) {
		select {
		case <-o.wake:
		case <-ctx.Done():
		}
	}
}

func (o *outbox) countReader(change int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.wake == nil {
		o.wake = make(chan struct{}, 1)
	}
	o.readers += change
	o.signal() // another stream may be waiting for the signal that this one took
}

// sendAll empties the queue, and reports false if ctx ends or the sink fails first.
func (o *outbox) sendAll(ctx context.Context, out sink) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 && ctx.Err() == nil {
		q := o.pop()
		o.sending += q.size()
		o.mu.Unlock()
		sent := out.send(q.message())
		o.mu.Lock()
		o.sending -= q.size()
		if !sent {
			o.queue = slices.Insert(o.queue, 0, q) // for the next stream
			o.bytes += q.size()
			return false
		}
		_ = o.pay(0)
	}
	return ctx.Err() == nil
}

// flush sends what is waiting now, on a stream that is about to end.
func (o *outbox) flush(out sink) {
	o.mu.Lock()
	queue := o.queue
	o.queue, o.bytes = nil, 0
	o.mu.Unlock()
	for _, q := range queue {
		out.send(q.message())
	}
}
