package gateway

import (
	"sync"
	"sync/atomic"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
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

// A narrowed is a value, and what a view leaves of it.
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
	latest, _ := v.listings.Load(l.Server)
	if known, _ := latest.(narrowed[catalog.Listing]); known.from == l {
		return known.to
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
