// Package fleet runs the configured servers. It keeps each one's health and
// lists current, and decides which session or process serves which client.
package fleet

import (
	"context"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/review"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A Fleet is the servers of one workspace, as they change over time.
//
// Locks are taken in this order: a Server's building, applying, a Server's mu, the watchers', any other.
type Fleet struct {
	// Memory is the workspace's part of the process's. Set it before use.
	Memory budget.Share

	workspace string
	store     *store.Store
	pins      *review.Pins
	log       *slog.Logger

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	refreshes   account.Refreshes
	remembering *semaphore.Weighted

	catalog  catalog.Catalog
	servers  atomic.Pointer[map[string]*Server]
	sorted   atomic.Pointer[[]*Server]
	watchers watchers
	owned    ownListings
	personal personalServers

	applying sync.Mutex // also held to change the catalog, which only a current server may
	config   *config.Config

	mu       sync.Mutex
	starting map[*Server]bool
	failing  map[*Server]bool
}

// New returns a workspace's fleet, with no servers.
func New(workspace string, s *store.Store, pins *review.Pins, log *slog.Logger) *Fleet {
	f := &Fleet{
		workspace: workspace, store: s, pins: pins, log: log, config: config.Default(),
		remembering: semaphore.NewWeighted(maxRemembering), starting: map[*Server]bool{}, failing: map[*Server]bool{},
	}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.setServers(map[string]*Server{})
	f.personal.all = map[LoginKey]*Server{}
	f.personal.logins.Store(newLogins(nil))
	return f
}

// Apply makes the fleet match a configuration and the logins, without waiting for
// any server. An unchanged server is not touched, and a replaced one first
// finishes its calls.
func (f *Fleet) Apply(cfg *config.Config, all map[LoginKey]Login) {
	f.applying.Lock()
	defer f.applying.Unlock()
	before := f.personal.logins.Swap(newLogins(all))
	defer close(before.changed)
	old, next := *f.servers.Load(), map[string]*Server{}
	defer f.followLogins(before.all, all, old)
	sameSize, sameEgress := cfg.MaxMessageSize == f.config.MaxMessageSize, cfg.Egress.Equal(f.config.Egress)
	for _, entry := range cfg.Servers {
		s := old[entry.Name]
		sameSettings := sameSize && (sameEgress || entry.URL == "")
		if s == nil || !sameSettings || !reflect.DeepEqual(s.config, entry) || s.loginChanged() {
			s = f.newServer(entry, cfg, nil, "")
			s.succeed(old[entry.Name])
		}
		next[entry.Name] = s
	}
	f.config = cfg
	f.setServers(next)
	for name, s := range old {
		if next[name] != s {
			s.retire()
		}
		if next[name] == nil {
			f.log.Info("server removed", "server", name)
			f.watchers.tell(name, f.catalog.Put(name, nil), nil, everyone)
		}
	}
	for _, entry := range cfg.Servers {
		if s := next[entry.Name]; old[s.Name] != s {
			s.start() // first, so that a client that lists again at once waits for it
			l := s.listing.Load()
			f.watchers.tell(s.Name, f.catalog.Put(s.Name, l), l, everyone)
		}
	}
}

// publish makes a listing the one that everyone sees.
func (f *Fleet) publish(s *Server, l *catalog.Listing) {
	f.applying.Lock()
	defer f.applying.Unlock()
	s.mu.Lock() // so that no slot compares its own lists with these meanwhile
	defer s.mu.Unlock()
	before := s.listing.Swap(l)
	if s.common != nil {
		s.announce(before, l)
	} else if f.Server(s.Name) == s {
		f.watchers.tell(s.Name, f.catalog.Put(s.Name, l), l, func(c *Client) bool { return f.owned.at(c, s) == nil })
	}
	for _, sl := range s.slots {
		if own := f.owned.get(sl); own != nil {
			sl.show(own) // it may only have been the first to hear of this change
		}
	}
}

// Close stops every server, and waits until their processes have gone and their
// tokens are stored.
func (f *Fleet) Close() {
	f.applying.Lock()
	f.cancel()
	f.applying.Unlock()
	f.running.Wait()
	f.refreshes.Close()
}

// Running reports whether Close has not been called.
func (f *Fleet) Running() bool { return f.ctx.Err() == nil }

// Server returns the named server, or nil.
func (f *Fleet) Server(name string) *Server { return (*f.servers.Load())[name] }

func (f *Fleet) setServers(all map[string]*Server) {
	f.servers.Store(&all)
	f.sorted.Store(new(slices.SortedFunc(maps.Values(all), byName)))
}

// Servers returns all servers in order of name. The slice must not be changed.
func (f *Fleet) Servers() []*Server { return *f.sorted.Load() }

// ServersFor returns them as they serve a caller.
func (f *Fleet) ServersFor(caller string) []*Server {
	return f.personalised(caller, slices.Clone(f.Servers()), func(*Server) bool { return true })
}

// Failing returns the servers that do not work for a caller, in order of name.
func (f *Fleet) Failing(caller string) []*Server {
	return f.personalised(caller, f.members(f.failing), func(s *Server) bool { return s.health.Load().state.fails() })
}

// Settle gives the servers that have just been started, for everyone or for the
// caller, a moment to answer. The moment runs from their start, so one that hangs
// delays only the first requests.
func (f *Fleet) Settle(ctx context.Context, caller string) {
	for _, s := range append(f.members(f.starting), f.ownServers(caller)...) {
		s.await(ctx, s.answered, time.Until(s.settleBy))
	}
}

func (f *Fleet) members(set map[*Server]bool) []*Server {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(set) == 0 {
		return nil
	}
	return slices.SortedFunc(maps.Keys(set), byName)
}

// track files a server under its state.
func (f *Fleet) track(s *Server, state State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.starting, s)
	delete(f.failing, s)
	switch {
	case s.current.Err() != nil || s.common != nil:
	case state == Starting:
		f.starting[s] = true
	case state.fails():
		f.failing[s] = true
	}
}
