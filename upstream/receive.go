package upstream

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// receive takes over a buffer that should hold a message, and routes it. Via is
// the call on whose own HTTP response it came, if any. The error says why it is
// not a message; on a stream that is noise, and can be skipped.
func (l *link) receive(buf *wire.Buffer, via *call) error {
	if batch := wire.Batch(buf.B); len(batch) > 0 && wire.IsObject(batch[0]) {
		var err error
		for _, message := range batch {
			if wire.IsObject(message) {
				err = l.receive(&wire.Buffer{B: bytes.Clone(message)}, via)
			}
		}
		return err
	}
	m, err := wire.Parse(buf.B)
	in := incoming{Message: m, buf: buf}
	switch {
	case err != nil:
		c := l.find(m.ID, via)
		if m.ID == nil && errors.Is(err, wire.ErrBrokenResponse) {
			c = via
		}
		if c != nil {
			c.put(incoming{err: badResponse("%v", err)})
		}
		buf.Release()
		return err
	case m.IsRequest():
		l.question(in, via)
	case m.IsResponse():
		c := l.find(m.ID, via)
		if m.ID == nil && m.Error != nil {
			c = l.blame(via)
		}
		if c != nil {
			c.put(in)
		}
	default:
		l.notification(in, via)
	}
	return nil
}

// find returns the call with an ID or progress token. Some servers send a
// number back as a string, or as 1.0.
func (l *link) find(id wire.Value, via *call) *call {
	n, err := strconv.ParseInt(string(bytes.TrimSuffix(bytes.Trim(id, `"`), []byte(".0"))), 10, 64)
	if err != nil {
		return nil
	}
	if via != nil && via.id == n {
		return via
	} else if via != nil && via.modern {
		return nil // with no session, no other request can be meant
	}
	l.conn.mu.Lock()
	defer l.conn.mu.Unlock()
	if c := l.conn.calls[n]; c != nil && c.link == l {
		return c
	}
	return nil
}

// blame returns the call that an error without an ID is about, if that is plain.
func (l *link) blame(via *call) *call {
	if via != nil {
		return via
	}
	if calls := l.inFlight(); len(calls) == 1 && calls[0].req.Method == "server/discover" {
		return calls[0]
	}
	return nil
}

func (l *link) notification(in incoming, via *call) {
	var to *call
	switch in.Method {
	case "notifications/progress":
		if to = l.find(in.Params.Get(wire.MetaProgressToken), via); to == nil {
			return
		}
	case "notifications/cancelled":
		l.cancelled(in.Params.Get("requestId"))
		return
	case "notifications/message":
		calls, sure := l.suspects(via)
		if !sure {
			return
		} else if len(calls) > 0 {
			to = calls[0]
		}
	default:
		if id := in.Params.Object("_meta").Get(wire.MetaSubscriptionID); id != nil {
			to = l.find(id, via)
		}
		// News of the server's state concerns more than the request that it came with.
		news := wire.AnnouncesChange(in.Method) || in.Method == wire.MethodUpdated
		if to == nil && via != nil && (via.req.unlimited || !news) {
			to = via
		}
	}
	if to != nil {
		to.put(in)
	} else {
		l.conn.announce(in.Method, in.Params)
		in.buf.Release()
	}
}

// announce delivers a notification that belongs to no request.
func (c *Conn) announce(method string, params Object) {
	if method == wire.MethodUpdated {
		c.subscriptions.deliver(params)
	} else if c.opts.Notify != nil {
		c.opts.Notify(method, params)
	}
}

// cancelled handles a server's withdrawal of its question or, in the modern
// protocol, of a subscription.
func (l *link) cancelled(id wire.Value) {
	if cancel, ok := l.questions.Load(string(id)); ok {
		cancel.(func())()
	} else if c := l.find(id, nil); c != nil && c.req.unlimited {
		c.put(incoming{})
	}
}

// suspects returns the calls that a message naming none may be about, newest
// first. It is not sure when they belong to several clients.
func (l *link) suspects(via *call) (calls []*call, sure bool) {
	if via != nil && !via.req.housekeeping {
		return []*call{via}, true
	}
	for _, c := range l.inFlight() {
		if c.req.housekeeping || c.isAnswered() {
			continue
		}
		if len(calls) > 0 && c.req.Client != calls[0].req.Client {
			return nil, false
		}
		if calls = append(calls, c); c.id > calls[0].id {
			calls[0], calls[len(calls)-1] = c, calls[0]
		}
	}
	return calls, true
}
