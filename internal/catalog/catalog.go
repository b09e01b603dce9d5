package catalog

import (
	"cmp"
	"strings"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Catalog routes exposed names to servers. Changing one server's listing
// costs no more than that listing's size. The zero value is empty.
type Catalog struct {
	mu       sync.RWMutex
	listings map[string]*Listing
	routes   map[route]string
	snapshot *Snapshot // nil until it is asked for
	counts   *counts   // for the next snapshot
}

type route struct {
	kind wire.Kind
	name string
}

// routes yields those of the tools and prompts. Resources route by their namespace.
func (l *Listing) routes(yield func(route) bool) {
	for _, kind := range []wire.Kind{wire.Tools, wire.Prompts} {
		for _, item := range l.kinds[kind].exposed.items {
			if !yield(route{kind, item.Exposed}) {
				return
			}
		}
	}
}

// Put replaces a server's listing, or removes it if l is nil, and returns the old one.
func (c *Catalog) Put(server string, l *Listing) *Listing {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listings == nil {
		c.listings, c.routes = map[string]*Listing{}, map[route]string{}
	}
	old := c.listings[server]
	if old != nil {
		delete(c.listings, server)
		for r := range old.routes {
			delete(c.routes, r)
		}
	}
	if l != nil {
		c.listings[server] = l
		for r := range l.routes {
			c.routes[r] = server // a name holds its server's in full, so it cannot be another's
		}
	}
	c.snapshot = nil
	if Changes(old, l) != nil {
		c.counts = nil
	}
	return old
}

// Route returns the server that lists an exposed name, or "".
func (c *Catalog) Route(kind wire.Kind, exposed string) string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.routes[route{kind, exposed}]
}

// Suspect returns the server that an exposed name would belong to if it were
// listed. It says whom to ask for a list, and never where to send a call.
func Suspect(exposed string) string {
	rest, ok := strings.CutPrefix(exposed, "ext_")
	if server, _, found := strings.Cut(rest, "_"); ok && found {
		return server
	}
	return ""
}

// Snapshot returns the current listings.
func (c *Catalog) Snapshot() *Snapshot {
	c.mu.RLock()
	s := c.snapshot
	c.mu.RUnlock()
	if s != nil {
		return s
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.snapshot == nil {
		c.snapshot = newSnapshot(c.listings)
		c.counts = cmp.Or(c.counts, c.snapshot.counts)
		c.snapshot.counts = c.counts
	}
	return c.snapshot
}
