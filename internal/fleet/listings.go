package fleet

import (
	"cmp"
	"context"
	"maps"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// ownListings holds the lists of those sessions and processes that have come to
// offer something else than the server does to everyone, say after a login tool
// has run. Only their owner sees them.
type ownListings struct {
	mu       sync.RWMutex
	byCaller map[string]map[*slot]*catalog.Listing
}

// set replaces or, with nil, removes a slot's listing, and returns the old one.
func (o *ownListings) set(sl *slot, l *catalog.Listing) *catalog.Listing {
	o.mu.Lock()
	defer o.mu.Unlock()
	caller := sl.owner.caller
	slots := o.byCaller[caller]
	before := slots[sl]
	if l == nil {
		delete(slots, sl)
		if len(slots) == 0 {
			delete(o.byCaller, caller)
		}
		return before
	}
	if o.byCaller == nil {
		o.byCaller = map[string]map[*slot]*catalog.Listing{}
	}
	if slots == nil {
		slots = map[*slot]*catalog.Listing{}
		o.byCaller[caller] = slots
	}
	slots[sl] = l
	return before
}

// get returns a slot's listing, or nil.
func (o *ownListings) get(sl *slot) *catalog.Listing {
	if !sl.adopted.Load() {
		return nil
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.byCaller[sl.owner.caller][sl]
}

// at returns a client's listing of one server, or nil.
func (o *ownListings) at(c *Client, s *Server) *catalog.Listing {
	o.mu.RLock()
	defer o.mu.RUnlock()
	for sl, l := range o.byCaller[c.Caller] {
		if sl.server == s && sl.owner.includes(c) {
			return l
		}
	}
	return nil
}

// of returns all of a client's listings.
func (o *ownListings) of(c *Client) (listings []*catalog.Listing) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	for sl, l := range o.byCaller[c.Caller] {
		if sl.owner.includes(c) {
			listings = append(listings, l)
		}
	}
	return listings
}

// keep makes an offer the one that the slot's owner sees.
func (sl *slot) keep(offer catalog.Offer) error {
	sl.server.building.Lock()
	defer sl.server.building.Unlock()
	err := sl.server.afford(&sl.listed, offer)
	if err == nil {
		sl.rebuild(offer)
	}
	return err
}

// rebuild needs server.building.
func (sl *slot) rebuild(offer catalog.Offer) {
	s := sl.server
	own, _ := s.build(offer, sl.owner.caller) // the next fetch tries again
	s.mu.Lock()
	defer s.mu.Unlock()
	if sl.ctx.Err() == nil && s.current.Err() == nil {
		sl.show(own)
	}
}

// show has the slot's owner see a listing, or with nil the one that everyone
// sees, and tells it what has changed. It needs server.mu.
func (sl *slot) show(own *catalog.Listing) {
	s := sl.server
	public := s.listing.Load()
	if own != nil && public != nil && catalog.Changes(own, public) == nil && maps.Equal(own.Source.Holds, public.Source.Holds) {
		own = nil
	}
	if own == nil {
		sl.listed.Force(0)
	} else {
		sl.listed.Force(priceOf(own.Source))
	}
	before := s.fleet.owned.set(sl, own)
	s.fleet.watchers.tell(s.Name, cmp.Or(before, public), cmp.Or(own, public), sl.owner.includes)
}

// Snapshot returns every server's listing as a client sees it.
func (f *Fleet) Snapshot(c *Client) *catalog.Snapshot {
	own := f.owned.of(c)
	for _, s := range f.ownServers(c.Caller) {
		if l := s.Listing(c); l != nil {
			own = append(own, l)
		}
	}
	return f.catalog.Snapshot().With(own)
}

// Route returns the server that lists an exposed name to everyone, or "".
func (f *Fleet) Route(kind wire.Kind, exposed string) string { return f.catalog.Route(kind, exposed) }

// Listing returns what the server offers to a client, or nil if that is unknown.
func (s *Server) Listing(c *Client) *catalog.Listing {
	return cmp.Or(s.fleet.owned.at(c, s), s.listing.Load())
}

// Refresh fetches the client's lists again, because it named something that is
// not in them. It is rate-limited, and waits only briefly.
func (s *Server) Refresh(ctx context.Context, c *Client) {
	o := s.ownerFor(c)
	s.mu.Lock()
	sl := cmp.Or(s.slots[o], s.primary)
	s.mu.Unlock()
	if sl != nil {
		s.await(ctx, sl.requestRefresh(), retryWait)
	}
}

// Recheck has the server checked anew, however lately it was, and waits briefly for that.
func (s *Server) Recheck(ctx context.Context) {
	if s.primary != nil {
		s.primary.scheduleRefresh()
		s.await(ctx, s.primary.requestRefresh(), retryWait)
	}
}
