package catalog

import (
	"crypto/sha256"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Snapshot is the listings at one moment, in order of their servers' names.
type Snapshot struct {
	Listings []*Listing
	joined   sync.Map // a joining, to a weak pointer to its array
	counts   *counts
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

// maxCounts is well above a workspace's toolsets and noted globs together.
const maxCounts = 4096

// counts are kept from one snapshot to the next while nothing that is listed changes.
type counts struct {
	mu    sync.Mutex
	known map[[sha256.Size]byte]int
}

// Count returns what count gives, and remembers that under a key.
func (s *Snapshot) Count(key string, count func() int) int {
	c, digest := s.counts, sha256.Sum256([]byte(key))
	c.mu.Lock()
	defer c.mu.Unlock()
	n, ok := c.known[digest]
	if !ok {
		if c.known == nil || len(c.known) == maxCounts {
			c.known = map[[sha256.Size]byte]int{}
		}
		n = count()
		c.known[digest] = n
	}
	return n
}
