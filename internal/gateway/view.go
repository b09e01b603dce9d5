package gateway

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A view is the lists as those with one reach see them.
type view struct {
	reach *policy.Reach

	listings    sync.Map // a server's name, to its latest narrowed[catalog.Listing]
	all         atomic.Pointer[narrowed[catalog.Snapshot]]
	description atomic.Pointer[cachedDescription]
}

type narrowed[T any] struct{ from, to *T }

// TargetOf returns a listed item as the policy sees it.
func TargetOf(server string, kind wire.Kind, item *catalog.Item) policy.Target {
	return policy.Target{Kind: kind, Server: server, Name: item.Name, Exposed: item.Exposed, Hints: item.Hints}
}

// narrow returns a listing without what may never be used, or nil if that is all of it.
func (v *view) narrow(l *catalog.Listing) *catalog.Listing {
	if l == nil || v.reach.Unrestricted() {
		return l
	}
	if known, ok := v.listings.Load(l.Server); ok && known.(narrowed[catalog.Listing]).from == l {
		return known.(narrowed[catalog.Listing]).to
	}
	left := l.Only(func(kind wire.Kind, item *catalog.Item) bool { return v.reach.May(TargetOf(l.Server, kind, item)) })
	if !v.reach.MayUseServer(l.Server) || left != l && left.Empty() && !v.readsUnlisted(l) {
		left = nil
	}
	v.listings.Store(l.Server, narrowed[catalog.Listing]{l, left})
	return left
}

// readsUnlisted reports whether a server's resources, which need not be listed, are in reach.
func (v *view) readsUnlisted(l *catalog.Listing) bool {
	return l.Info.Offers("resources") && !v.reach.LimitsResources(l.Server)
}

func (v *view) snapshot(s *catalog.Snapshot) *catalog.Snapshot {
	if v.reach.Unrestricted() {
		return s
	}
	if known := v.all.Load(); known != nil && known.from == s {
		return known.to
	}
	left := new(catalog.Snapshot)
	for _, l := range s.Listings {
		l = v.narrow(l)
		if l != nil {
			left.Listings = append(left.Listings, l)
		}
	}
	v.all.Store(&narrowed[catalog.Snapshot]{s, left})
	return left
}

// sees reports whether a server exists, as far as the client is concerned.
func (c *Client) sees(s *fleet.Server) bool {
	v := c.standing().view
	if v.reach.Unrestricted() {
		return true
	}
	if l := s.Listing(&c.Client); l != nil {
		return v.narrow(l) != nil
	}
	return v.reach.MayUseServer(s.Name)
}

// server returns the named server if the client sees it, or nil.
func (c *Client) server(name string) *fleet.Server {
	if s := c.Gateway.Fleet.ServerFor(c.Caller, name); s != nil && c.sees(s) {
		return s
	}
	return nil
}

// seen returns those of the servers that the client sees.
func (c *Client) seen(servers []*fleet.Server) []*fleet.Server {
	return slices.DeleteFunc(servers, func(s *fleet.Server) bool { return !c.sees(s) })
}

// listing returns what the client sees of a server's lists, or nil.
func (c *Client) listing(s *fleet.Server) *catalog.Listing {
	return c.standing().narrow(s.Listing(&c.Client))
}

// Reaches reports whether a server is there for the guest, and records it if not.
func (g Guest) Reaches(server string) bool {
	c := g.NewClient("", server)
	if c.server(server) != nil {
		return true
	}
	_ = c.refuse(new(c.record("connect")), c.absent(server, noServer(server)))
	return false
}

func noServer(name string) *wire.Error {
	return wire.Errorf(wire.CodeInvalidParams, "there is no server named %.64q", name)
}

// absent returns the error for something of a server that the client does not
// see. Only the audit log learns whether the server exists.
func (c *Client) absent(server string, told *wire.Error) error {
	if s := c.Gateway.Fleet.ServerFor(c.Caller, server); s != nil && !c.sees(s) {
		return &refusal{decision: denied, server: server, sentence: "The policy leaves the caller nothing of this server.", disguise: told}
	}
	return told
}
