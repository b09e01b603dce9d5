package catalog

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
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

// named are the kinds that route by table. Resources route by their namespace.
var named = []wire.Kind{wire.Tools, wire.Prompts}

// Put replaces a server's listing, or removes it if l is nil, and returns the old one.
func (c *Catalog) Put(server string, l *Listing) *Listing {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listings == nil {
		c.listings, c.routes = map[string]*Listing{}, map[route]string{}
	}
	old := c.listings[server]
	delete(c.listings, server)
	for _, kind := range named {
		if old != nil {
			for name := range old.kinds[kind].exposed {
				delete(c.routes, route{kind, name})
			}
		}
		if l != nil {
			// A name holds its server's in full, so it cannot be another's.
			for name := range l.kinds[kind].exposed {
				c.routes[route{kind, name}] = server
			}
			c.listings[server] = l
		}
	}
	if c.snapshot = nil; Changes(old, l) != nil {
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

// A Snapshot is the listings at one moment, in order of their servers' names.
type Snapshot struct {
	Listings []*Listing
	joined   sync.Map // a joining, to a weak pointer to its array
	counts   *counts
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

func newSnapshot(listings map[string]*Listing) *Snapshot {
	return &Snapshot{counts: new(counts), Listings: slices.SortedFunc(maps.Values(listings), func(a, b *Listing) int {
		return strings.Compare(a.Server, b.Server)
	})}
}

// With returns a snapshot in which the given listings stand for their servers.
func (s *Snapshot) With(own []*Listing) *Snapshot {
	if len(own) == 0 {
		return s
	}
	listings := map[string]*Listing{}
	for _, l := range slices.Concat(s.Listings, own) {
		listings[l.Server] = l
	}
	return newSnapshot(listings)
}

// Changes returns the kinds in which two snapshots differ.
func (s *Snapshot) Changes(other *Snapshot) (changed []wire.Kind) {
	for i := range wire.Kinds {
		if kind := wire.Kind(i); s != other && s.digest(kind) != other.digest(kind) {
			changed = append(changed, kind)
		}
	}
	return changed
}

func (s *Snapshot) digest(kind wire.Kind) (sum uint64) {
	for _, l := range s.Listings {
		sum += l.digest(kind) * (maphash.String(digestSeed, l.Server) | 1)
	}
	return sum
}
