package fleet

import (
	"context"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// ownListings holds the lists of those sessions and processes that have come to
// offer something else than the server does to everyone, say after a login tool
// has run. Only their owner sees them.
type ownListings struct {
	mu       sync.RWMutex
	byCaller map[string]map[*slot]ownListing
}

type ownListing struct {
	owner   owner
	listing *catalog.Listing
}

// set replaces or, with nil, removes a slot's listing, and returns the old one.
func (o *ownListings) set(sl *slot, who owner, l *catalog.Listing) *catalog.Listing {
	o.mu.Lock()
	defer o.mu.Unlock()
	slots := o.byCaller[who.caller]
	before := slots[sl].listing
	if l == nil {
		if delete(slots, sl); len(slots) == 0 {
			delete(o.byCaller, who.caller)
		}
		return before
	}
	if o.byCaller == nil {
		o.byCaller = map[string]map[*slot]ownListing{}
	}
	if slots == nil {
		slots = map[*slot]ownListing{}
		o.byCaller[who.caller] = slots
	}
	slots[sl] = ownListing{who, l}
	return before
}

func (o *ownListings) has(sl *slot) bool {
	if !sl.adopted.Load() {
		return false
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.byCaller[sl.owner.caller][sl].listing != nil
}

func (o *ownListings) dropServer(s *Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.slots {
		before := o.set(sl, sl.owner, nil)
		if before != nil {
			s.fleet.watchers.tell(s.Name, catalog.Changes(before, s.listing.Load()), &sl.owner)
		}
	}
}

func (o *ownListings) of(c *Client) (listings []*catalog.Listing) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	for _, own := range o.byCaller[c.Caller] {
		if own.owner.includes(c) {
			listings = append(listings, own.listing)
		}
	}
	return listings
}

// Snapshot returns every server's listing as a client sees it.
func (f *Fleet) Snapshot(c *Client) *catalog.Snapshot {
	return f.catalog.Snapshot().With(f.owned.of(c))
}

// Route returns the server that lists an exposed name to everyone, or nil.
func (f *Fleet) Route(kind wire.Kind, exposed string) *Server {
	return f.Server(f.catalog.Route(kind, exposed))
}

// slotOf returns the connection that the client already has, or nil.
func (s *Server) slotOf(c *Client) *slot {
	if s.primary == nil {
		return nil
	}
	o := s.ownerFor(c)
	if o == (owner{}) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slots[o]
}

// Listing returns what the server offers to a client, or nil if that is unknown.
func (s *Server) Listing(c *Client) *catalog.Listing {
	owned := &s.fleet.owned
	owned.mu.RLock()
	some := len(owned.byCaller[c.Caller]) > 0
	owned.mu.RUnlock()
	if some {
		sl := s.slotOf(c)
		owned.mu.RLock()
		defer owned.mu.RUnlock()
		if own := owned.byCaller[c.Caller][sl].listing; own != nil {
			return own
		}
	}
	return s.listing.Load()
}

// Refresh fetches the client's lists again, because it named something that is
// not in them. It is rate-limited, and waits only briefly.
func (s *Server) Refresh(ctx context.Context, c *Client) {
	if sl := s.slotOf(c); sl != nil {
		s.await(ctx, sl.requestRefresh(), retryWait)
	} else if s.primary != nil {
		s.await(ctx, s.primary.requestRefresh(), retryWait)
	}
}

// watchers are those to be told when a list changes.
type watchers struct {
	mu  sync.Mutex
	all map[*watcher]bool
}

type watcher struct {
	client  *Client
	server  string
	changed func(wire.Kind)
}

// Watch calls changed, which must not block, when a list that the client sees
// really changes. If server is not "", only that one's lists count.
func (f *Fleet) Watch(c *Client, server string, changed func(wire.Kind)) (stop func()) {
	ws, w := &f.watchers, &watcher{c, server, changed}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.all == nil {
		ws.all = map[*watcher]bool{}
	}
	ws.all[w] = true
	return func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.all, w)
	}
}

// tell announces changes to everyone, or only to an owner's clients.
func (ws *watchers) tell(server string, kinds []wire.Kind, only *owner) {
	if len(kinds) == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for w := range ws.all {
		if (w.server == "" || w.server == server) && (only == nil || only.includes(w.client)) {
			for _, kind := range kinds {
				w.changed(kind)
			}
		}
	}
}
