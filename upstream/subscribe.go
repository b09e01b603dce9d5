package upstream

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// subscriptions has one topic for each URI, however many subscribe to it.
type subscriptions struct {
	mu     sync.Mutex
	topics map[string]*topic
}

type topic struct {
	uri         string
	subscribers []*func(Object)
	cancel      context.CancelFunc

	ready chan struct{} // closed once err is known
	err   error
	done  chan struct{} // closed once the server has been told that it is over
}

// Subscribe asks for a resource's updates until stop is called, across
// reconnections. Updated gets the parameters of each notification, valid until
// it returns, and must not block, subscribe or call stop. The context bounds
// only the subscribing.
func (c *Conn) Subscribe(ctx context.Context, uri string, updated func(Object)) (stop func(), err error) {
	s := &c.subscriptions
	s.mu.Lock()
	t := s.topics[uri]
	if t == nil || len(t.subscribers) == 0 {
		t = c.startTopic(uri, t)
	}
	t.subscribers = append(t.subscribers, &updated)
	s.mu.Unlock()

	stop = sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		t.subscribers = slices.DeleteFunc(t.subscribers, func(f *func(Object)) bool { return f == &updated })
		if len(t.subscribers) == 0 {
			t.cancel()
		}
	})
	select {
	case <-t.ready:
		err = t.err
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(c.opts.ConnectTimeout + c.opts.CallTimeout): // a modern request for it has no limit of its own
		err = timeout("no acknowledgement within %v", c.opts.CallTimeout)
	}
	if err != nil {
		stop()
		return nil, c.classify(ctx, err)
	}
	return stop, nil
}

// startTopic needs the lock. The new topic waits for the one before it, whose
// unsubscribing would otherwise undo it.
func (c *Conn) startTopic(uri string, before *topic) *topic {
	s := &c.subscriptions
	ctx, cancel := context.WithCancel(c.ctx)
	t := &topic{uri: uri, cancel: cancel, ready: make(chan struct{}), done: make(chan struct{})}
	if s.topics == nil {
		s.topics = map[string]*topic{}
	}
	s.topics[uri] = t
	go func() {
		if before != nil {
			<-before.done
		}
		c.maintain(ctx, t)
		s.mu.Lock()
		defer s.mu.Unlock()
		close(t.done)
		if s.topics[uri] == t {
			delete(s.topics, uri)
		}
	}()
	return t
}

// maintain keeps the server subscribed, on one link after another.
func (c *Conn) maintain(ctx context.Context, t *topic) {
	var wait backoff
	established := false
	establish := func() {
		if !established {
			established = true
			close(t.ready)
		}
	}
	for retried := false; ; retried = true {
		l, err := c.current(ctx)
		if err == nil {
			err = l.subscribe(ctx, t, establish)
			if ctx.Err() == nil && l.outdated(ctx, err) {
				l.end(errSessionEnded)
				if !retried {
					continue
				}
			}
		}
		if !established {
			t.err = err
			close(t.ready)
			return
		}
		if !wait.sleep(ctx) {
			return
		}
	}
}

// subscribe holds a subscription for as long as the context and the link last.
func (l *link) subscribe(ctx context.Context, t *topic, established func()) error {
	if l.protocol.Modern() {
		return l.subscribeModern(ctx, t, established)
	}
	l.openGetStream()
	req := &Request{Method: "resources/subscribe", Params: Object{}.With("uri", wire.String(t.uri)), housekeeping: true}
	if _, err := l.roundTrip(ctx, req); err != nil {
		return err
	}
	established()
	select {
	case <-l.ctx.Done():
	case <-ctx.Done():
		ctx, cancel := context.WithTimeout(l.ctx, tellTimeout)
		defer cancel()
		_, _ = l.roundTrip(ctx, &Request{Method: "resources/unsubscribe", Params: req.Params, housekeeping: true})
	}
	return nil
}

func (l *link) subscribeModern(ctx context.Context, t *topic, established func()) error {
	declined := wire.Errorf(wire.CodeInvalidParams, "the server does not offer updates for this resource")
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	filter := Object{}.With("resourceSubscriptions", wire.Strings([]string{t.uri}))
	err := l.listen(ctx, filter, nil, func(granted Object) {
		if !wire.LongerThan(granted.Get("resourceSubscriptions"), 0) {
			cancel(declined)
		} else {
			established()
		}
	}, func(method string, params Object) {
		if method == wire.MethodUpdated {
			l.conn.subscriptions.mu.Lock()
			defer l.conn.subscriptions.mu.Unlock()
			t.deliver(params)
		}
	})
	if err == nil {
		return declined
	}
	return err
}

// deliver passes a legacy update to those subscribed to the resource or to one
// that it lies under.
func (s *subscriptions) deliver(params Object) {
	uri := params.Text("uri")
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.topics {
		if rest, ok := strings.CutPrefix(uri, t.uri); ok && (rest == "" || strings.HasSuffix(t.uri, "/") || strings.ContainsAny(rest[:1], "/?#")) {
			t.deliver(params)
		}
	}
}

// deliver needs the lock.
func (t *topic) deliver(params Object) {
	for _, updated := range t.subscribers {
		(*updated)(params)
	}
}
