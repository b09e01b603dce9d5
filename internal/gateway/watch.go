package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// The NotifyFuncs in this file must not block.

// OpenSession gives a client a session, through which its servers can reach it
// between requests. The caller ends it with c.Session.End.
func (g *Gateway) OpenSession(c *Client, notify upstream.NotifyFunc, ask upstream.AskFunc) {
	c.Session = &fleet.Session{
		Notify: func(s *fleet.Server, method string, params wire.Object) {
			notify(method, sourceOf(c, s).notification(method, params))
		},
		Ask: func(ctx context.Context, s *fleet.Server, method string, params wire.Object) (wire.Object, error) {
			return sourceOf(c, s).asking(ask)(ctx, method, params)
		},
	}
}

// WatchLists reports the real changes to a client's lists until ctx ends.
func (g *Gateway) WatchLists(ctx context.Context, c *Client, changed func(wire.Kind)) {
	context.AfterFunc(ctx, g.fleet.Watch(&c.Client, c.Server, changed))
}

// Subscribe reports a resource's updates until ctx ends, whatever becomes of its
// server meanwhile. If insist is set, it keeps trying after a first failure too.
func (g *Gateway) Subscribe(ctx context.Context, c *Client, uri string, insist bool, notify upstream.NotifyFunc) error {
	first, err := g.subscribe(ctx, c, uri, notify)
	if err != nil && !insist {
		return rpcError(err)
	}
	go func() {
		for current, pause := first, time.Second; ; current, _ = g.subscribe(ctx, c, uri, notify) {
			if current != nil {
				current.hold(ctx)
				pause = time.Second
			} else {
				select {
				case <-time.After(pause):
				case <-ctx.Done():
				}
				pause = min(2*pause, time.Minute)
			}
			if ctx.Err() != nil {
				return
			}
		}
	}()
	return nil
}

// A subscription is to one configuration of a server.
type subscription struct {
	server *fleet.Server
	stop   func()
}

func (g *Gateway) subscribe(ctx context.Context, c *Client, uri string, notify upstream.NotifyFunc) (*subscription, error) {
	s, own, err := g.unmark(c, "uri", uri)
	if err != nil {
		return nil, err
	}
	from := sourceOf(c, s)
	stop, err := s.Subscribe(ctx, &c.Client, own, func(params wire.Object) {
		notify(wire.MethodUpdated, from.notification(wire.MethodUpdated, params))
	})
	if errors.Is(err, fleet.ErrReplaced) && g.fleet.Running() {
		return g.subscribe(ctx, c, uri, notify)
	} else if err != nil {
		return nil, from.error(err)
	}
	return &subscription{s, stop}, nil
}

// hold keeps the subscription until ctx ends or the server is replaced.
func (s *subscription) hold(ctx context.Context) {
	defer s.stop()
	select {
	case <-s.server.Replaced():
	case <-ctx.Done():
	}
}

// WatchTask reports a task's changes of status until ctx ends or its server's
// stream does, when it calls lost. It fails if the server will not report them.
func (g *Gateway) WatchTask(ctx context.Context, c *Client, id string, notify upstream.NotifyFunc, lost func()) error {
	s, own, err := g.unmark(c, "taskId", id)
	if err == nil {
		err = s.Ready(ctx)
	}
	var lease fleet.Lease
	if err == nil {
		lease, err = s.Acquire(&c.Client)
	}
	if err != nil {
		return rpcError(err)
	}
	from, release := sourceOf(c, s), lease.Hold()
	outcome := make(chan error, 1)
	settle := func(err error) {
		select {
		case outcome <- err:
		default:
		}
	}
	go func() {
		defer release()
		granted := false
		filter := wire.Object{}.With("taskIds", wire.Strings([]string{own}))
		declared := wire.Object{}.With(wire.MetaCapabilities, c.Capabilities.Without("roots").JSON())
		_ = lease.Conn.Listen(ctx, filter, declared, func(accepted wire.Object) {
			if granted = len(wire.Texts(accepted.Get("taskIds"))) > 0; granted {
				settle(nil)
			} else {
				settle(errNoTaskUpdates)
			}
		}, func(method string, params wire.Object) {
			if params, err := from.result(params); err == nil && method == "notifications/tasks" {
				notify(method, params)
			}
		})
		if settle(errNoTaskUpdates); granted {
			lost()
		}
	}()
	return <-outcome
}

var errNoTaskUpdates = errors.New("the server does not report on this task")
