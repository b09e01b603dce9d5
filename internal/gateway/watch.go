package gateway

import (
	"context"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// OpenSession gives a client a session, through which its servers can reach it
// between requests. The caller ends it with c.Session.End. Notify must not block.
func (c *Client) OpenSession(notify upstream.NotifyFunc, ask upstream.AskFunc) {
	from := func(s *fleet.Server) *source {
		return c.sourceOf(&target{Target: policy.Target{Server: s.Name}, server: s})
	}
	c.Session = &fleet.Session{
		Notify: func(s *fleet.Server, method string, params wire.Object) {
			if c.sees(s) {
				from(s).notifying(notify)(method, params)
			}
		},
		Ask: func(ctx context.Context, s *fleet.Server, method string, params wire.Object) (wire.Object, error) {
			if !c.sees(s) {
				return nil, wire.Errorf(wire.CodeInvalidRequest, "the client may no longer use this server")
			}
			return from(s).asking(ask)(ctx, method, params)
		},
	}
}

// WatchLists reports the real changes to a client's lists until ctx ends,
// whether a server or the rules made them. The function must not block.
func (c *Client) WatchLists(ctx context.Context, changed func(wire.Kind)) {
	w := &watcher{c, changed}
	c.Gateway.watchers.Store(w, nil)
	stop := c.Gateway.Fleet.Watch(&c.Client, c.Server, func(before, after *catalog.Listing) {
		v := c.standing().view
		w.tell(catalog.Changes(v.narrow(before), v.narrow(after)))
	}, func(s *fleet.Server) {
		if c.namespaced() && c.standing().MayUseServer(s.Name) {
			changed(wire.Tools) // which now include gateway_login
		}
	})
	context.AfterFunc(ctx, func() {
		stop()
		c.Gateway.watchers.Delete(w)
	})
}

type watcher struct {
	client  *Client
	changed func(wire.Kind)
}

func (w *watcher) tell(kinds []wire.Kind) {
	for _, kind := range kinds {
		w.changed(kind)
	}
}

// watchers is a set of *watcher.
type watchers struct{ sync.Map }

func (ws *watchers) rulesChanged(before, after *ruling) {
	for key := range ws.Range {
		w := key.(*watcher)
		c := w.client
		old, next := before.standingOf(&c.Key.Key), after.standingOf(&c.Key.Key)
		if c.namespaced() {
			all := c.Gateway.Fleet.Snapshot(&c.Client)
			w.tell(old.snapshot(all).Changes(next.snapshot(all)))
		} else if s := c.Gateway.Fleet.ServerFor(c.Caller, c.Server); s != nil {
			l := s.Listing(&c.Client)
			w.tell(catalog.Changes(old.narrow(l), next.narrow(l)))
		}
	}
}
