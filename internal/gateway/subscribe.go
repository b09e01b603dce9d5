package gateway

import (
	"context"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

const (
	subscribeAction = "resources/subscribe"
	// subscriptionCost is about what one takes, with its stream from a server.
	subscriptionCost = 32 << 10
)

// Subscribe reports a resource's updates until ctx ends, whatever becomes of its
// server meanwhile. If the first try fails, it asks insist whether to keep
// trying. Notify must not block.
func (c *Client) Subscribe(ctx context.Context, uri string, insist func() bool, notify upstream.NotifyFunc) error {
	if err := c.reserve(ctx, subscribeAction); err != nil {
		return err
	}
	var current *subscription
	recorded := false // as allowed
	params := wire.Object{}.With("uri", wire.String(uri))
	t, err := c.locate(wire.Resources, params)
	start := func() (err error) {
		recorded = true
		current, err = c.subscribe(ctx, t, notify)
		return err
	}
	if err = c.follow(subscribeAction, &t, err, start); err != nil && !insist() {
		return err
	}
	// The gateway's own tries obey the policy and the limits, but are no new requests.
	retry := func() {
		st := c.standing()
		if t, err = c.locate(wire.Resources, params); err != nil || !st.May(t.Target) {
			return
		}
		permit, err := c.take(st, t.server)
		if err != nil {
			return
		}
		defer permit.Release()
		if recorded {
			_ = start()
		} else {
			_ = c.recording(subscribeAction, &t, start)
		}
	}
	go func() {
		pause := time.Second
		for {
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
			if ctx.Err() != nil {
				return
			}
			retry()
		}
	}()
	return nil
}

// A subscription is to one configuration of a server.
type subscription struct {
	server *fleet.Server
	stop   func()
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

// reserve counts a subscription as the key's until ctx ends.
func (c *Client) reserve(ctx context.Context, action string) error {
	place, err := c.occupy(&c.Gateway.following, maxFollowing, "subscriptions")
	if err != nil {
		return rpcError(c.refuse(new(c.record(action)), err))
	}
	tab := c.Gateway.Fleet.Memory[budget.Traffic].Open()
	if err := tab.Set(subscriptionCost); err != nil {
		place.Release()
		return rpcError(&refusal{decision: limited, retryAfter: time.Second, sentence: "The subscription was not made, because " + err.Error() + "."})
	}
	context.AfterFunc(ctx, func() {
		place.Release()
		tab.Close()
	})
	return nil
}

// follow governs and records the start of a subscription, given how its routing went.
func (c *Client) follow(action string, t *target, routing error, start func() error) error {
	st := c.standing()
	var permit limit.Permit
	err := st.within(t, routing)
	if err == nil {
		permit, err = c.take(st, t.server)
	}
	if err != nil {
		record := c.record(action)
		t.describe(&record)
		return rpcError(c.withLogin(c.refuse(&record, err)))
	}
	defer permit.Release()
	return rpcError(c.withLogin(c.recording(action, t, start)))
}

// recording runs start once its record is on disk.
func (c *Client) recording(action string, t *target, start func() error) error {
	record := c.record(action)
	t.describe(&record)
	entry, err := c.Gateway.Audit.Begin(&record)
	if err != nil {
		return c.unrecorded()
	}
	err = start()
	end(entry, nil, err)
	return err
}
