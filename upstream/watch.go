package upstream

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// openingWait is how long a new link waits for its stream of notifications, so
// that a change made by the very next request is not missed. Some servers send
// no headers before their first event, so it cannot wait for certain.
const openingWait = 250 * time.Millisecond

// watch opens the stream on which the server speaks unprompted, if anybody is
// listening. Legacy stdio and SSE have only the one stream, open already.
func (l *link) watch() {
	opts := &l.conn.opts
	if filter := l.listFilter(); l.protocol.Modern() && opts.Notify != nil && len(filter) > 0 {
		l.keepOpen(func(opened func()) error {
			return l.listen(l.ctx, filter, nil, func(Object) { opened() }, l.conn.announce)
		})
	} else if opts.Notify != nil || opts.Ask != nil {
		l.openGetStream()
	}
}

// listFilter asks for each list change that the server can announce.
func (l *link) listFilter() (filter Object) {
	for _, kind := range wire.Kinds {
		if l.info.Offers(kind.Capability, "listChanged") {
			filter = filter.With(kind.Filter, wire.True)
		}
	}
	return filter
}

// openGetStream opens the optional stream of a legacy HTTP session, once.
func (l *link) openGetStream() {
	s, ok := l.transport.(*streamable)
	if !ok || l.protocol.Modern() || l.listening.Swap(true) {
		return
	}
	var at position
	worked := false
	l.keepOpen(func(opened func()) error {
		ok, err := s.get(l.ctx, nil, &at, opened)
		worked = worked || ok
		r, refused := errors.AsType[*refusal](err)
		switch {
		case ok:
			sleep(l.ctx, min(at.retry, maxRetry))
		case refused && r.turnedAway() && worked && l.outdated(l.ctx, err):
			l.end(errSessionEnded)
		case refused && r.turnedAway() && at.lastID != "":
			at = position{} // it may only be unable to resume
		case refused && r.Code/100 == 4 && r.Code != http.StatusConflict && r.Code != http.StatusTooManyRequests, isFinal(err):
			l.noStream.Store(true)
			return errNotOffered
		}
		return err
	})
}

var errNotOffered = errors.New("the server offers no such stream")

// keepOpen runs stream again and again in the background, until the link ends
// or the server declines. Requests carry on either way.
func (l *link) keepOpen(stream func(opened func()) error) {
	ready := make(chan struct{})
	markReady := sync.OnceFunc(func() { close(ready) })
	l.conn.spawn(func() {
		defer markReady()
		var wait backoff
		for first := true; ; first = false {
			wasOpen := false
			err := stream(func() {
				wasOpen = true
				if !first {
					l.conn.interrupted() // what happened in the gap is unknown
				}
				markReady()
			})
			markReady()
			if !l.live() || errors.Is(err, errNotOffered) || hasCode(err, wire.CodeMethodNotFound) {
				return
			}
			if wasOpen {
				l.conn.interrupted()
			}
			if !wait.sleep(l.ctx) {
				return
			}
		}
	})
	select {
	case <-ready:
	case <-time.After(openingWait):
	}
}

// Listen holds a subscriptions/listen request with a filter and _meta open until
// the context or the stream ends. Only modern servers take it; [Conn.Subscribe]
// and [Options.Notify] work with all. The server says first what it grants.
func (c *Conn) Listen(ctx context.Context, filter, meta Object, acknowledged func(granted Object), notify NotifyFunc) error {
	l, err := c.current(ctx)
	if err == nil {
		err = l.listen(ctx, filter, meta, acknowledged, notify)
	}
	return c.classify(ctx, err)
}

// listen holds a modern subscriptions/listen request open.
func (l *link) listen(ctx context.Context, filter, meta Object, acknowledged func(granted Object), notify NotifyFunc) error {
	_, err := l.roundTrip(ctx, &Request{
		Method: "subscriptions/listen", Params: Object{}.With("notifications", filter.JSON()),
		Meta: meta, housekeeping: true, unlimited: true,
		Notify: func(method string, params Object) {
			if method == "notifications/subscriptions/acknowledged" {
				acknowledged(params.Object("notifications"))
			} else {
				notify(method, params.WithMeta(params.Object("_meta").Without(wire.MetaSubscriptionID)))
			}
		},
	})
	return err
}

// A backoff spaces out attempts: from a quarter of a second to half a minute,
// with jitter. It starts over after an attempt that lasted.
type backoff struct {
	delay time.Duration
	woke  time.Time
}

func (b *backoff) sleep(ctx context.Context) bool {
	const shortest, longest = 250 * time.Millisecond, 30 * time.Second
	if time.Since(b.woke) > longest {
		b.delay = 0
	}
	b.delay = min(max(2*b.delay, shortest), longest)
	defer func() { b.woke = time.Now() }()
	return sleep(ctx, b.delay/2+rand.N(b.delay/2))
}
