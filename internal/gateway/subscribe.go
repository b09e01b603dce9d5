package gateway

import (
	"context"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// Subscribe reports a resource's updates until ctx ends, whatever becomes of its
// server meanwhile. If insist is set, it keeps trying after a first failure too.
// Notify must not block.
func (c *Client) Subscribe(ctx context.Context, uri string, insist bool, notify upstream.NotifyFunc) error {
	var current *subscription
	t, err := c.routeSubscription(ctx, uri)
	err = c.follow("resources/subscribe", &t, err, func() (err error) {
		current, err = c.subscribe(ctx, t, notify)
		return err
	})
	if err != nil && !insist {
		return err
	}
	go func() {
		for pause := time.Second; ctx.Err() == nil; {
			if current != nil {
				current.hold(ctx)
				current, pause = nil, time.Second
			} else {
				select {
				case <-time.After(pause):
				case <-ctx.Done():
				}
				pause = min(2*pause, time.Minute)
			}
			// The gateway's own tries are not the client's requests, and get no record.
			if t, err := c.routeSubscription(ctx, uri); err == nil && ctx.Err() == nil && c.standing().May(t.Target) {
				current, _ = c.subscribe(ctx, t, notify)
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

func (c *Client) routeSubscription(ctx context.Context, uri string) (target, error) {
	for {
		t, err := c.routeURI(ctx, wire.Resources, wire.Object{}.With("uri", wire.String(uri)))
		if !c.Gateway.shouldReroute(err) {
			return t, err
		}
	}
}

func (c *Client) subscribe(ctx context.Context, t target, notify upstream.NotifyFunc) (*subscription, error) {
	stop, err := t.server.Subscribe(ctx, &c.Client, t.Name, func(params wire.Object) {
		updated := t.Target
		updated.Name = params.Text("uri") // which may lie below the one subscribed to
		if c.sees(t.server) && c.standing().May(updated) {
			c.sourceOf(&t).notifying(notify)(wire.MethodUpdated, params)
		}
	})
	if c.Gateway.shouldReroute(err) {
		return &subscription{t.server, func() {}}, nil // and so is made again at once
	} else if err != nil {
		return nil, c.sourceOf(&t).error(err)
	}
	return &subscription{t.server, stop}, nil
}

// hold keeps the subscription until ctx ends or the server is replaced.
func (s *subscription) hold(ctx context.Context) {
	defer s.stop()
	select {
	case <-s.server.Replaced():
	case <-ctx.Done():
	}
}

// follow governs and records the start of a subscription, given how its routing went.
func (c *Client) follow(action string, t *target, routing error, start func() error) error {
	record, st := c.record(action), c.standing()
	t.describe(&record)
	if err := st.within(t, routing); err != nil {
		return rpcError(c.refuse(&record, err))
	}
	permit, err := c.take(st, t.server)
	if err != nil {
		return rpcError(c.refuse(&record, err))
	}
	defer permit.Release()
	entry, err := c.Gateway.Audit.Begin(&record)
	if err != nil {
		return rpcError(errNoAudit)
	}
	err = start()
	end(entry, nil, err)
	return rpcError(err)
}
