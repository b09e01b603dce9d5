package fleet

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
)

// Whoever has logged in at a server gets a Server of their own in its place, with
// its own connections, health and lists. It starts when they need it, and stops
// when they have not for a while. Everyone else has the common one, which carries
// no token unless the workspace has an account.

// personalServers has the logins, and the servers that now run for them.
type personalServers struct {
	logins atomic.Pointer[logins]
	mu     sync.RWMutex
	all    map[LoginKey]*Server
}

func (p *personalServers) get(key LoginKey) *Server {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.all[key]
}

// ServerFor returns the named server as it serves a caller, or nil.
func (f *Fleet) ServerFor(caller, name string) *Server {
	common := f.Server(name)
	if common == nil || !common.isPersonalTo(caller) {
		return common
	} else if p := f.personal.running(common.loginKey(caller)); p != nil {
		return p
	}
	f.applying.Lock()
	defer f.applying.Unlock()
	return f.startFor(caller, common)
}

func (s *Server) isPersonalTo(caller string) bool {
	if !s.TakesLogins() || s.config.OAuth.Shared || caller == "" {
		return false
	}
	_, connected := s.LoginOf(caller)
	return connected
}

func (p *personalServers) running(key LoginKey) *Server {
	s := p.get(key)
	if s == nil || s.current.Err() != nil {
		return nil
	}
	s.wanted.Store(true)
	return s
}

// startFor needs f.applying.
func (f *Fleet) startFor(caller string, common *Server) *Server {
	key := common.loginKey(caller)
	if p := f.personal.running(key); p != nil {
		return p
	} else if !common.isPersonalTo(caller) || common.current.Err() != nil {
		return common // and if it was replaced, the request is routed again
	}
	p := f.newServer(common.config, f.config, common, caller)
	f.personal.mu.Lock()
	f.personal.all[key] = p
	f.personal.mu.Unlock()
	p.start()
	p.announce(common.listing.Load(), p.listing.Load())
	return p
}

// announce tells a personal server's owner of a change in its lists.
func (s *Server) announce(before, after *catalog.Listing) {
	s.fleet.watchers.tell(s.Name, before, after, func(c *Client) bool { return c.Caller == s.owner && s.fleet.owned.at(c, s) == nil })
}

// unwanted reports whether a personal server has been of no use for a while. Only the monitor calls it.
func (s *Server) unwanted(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wanted.Swap(false) || s.leases > 0 || s.primary.holds > 0 || s.lastWanted.IsZero() {
		s.lastWanted = now
	}
	return now.Sub(s.lastWanted) >= idleTimeout && len(s.slots) == 0 && !s.fleet.watchers.has(s.owner)
}

// leave forgets a personal server that has stopped.
func (s *Server) leave() {
	p, key := &s.fleet.personal, s.loginKey(s.owner)
	p.mu.Lock()
	if p.all[key] == s {
		delete(p.all, key)
	}
	p.mu.Unlock()
	if s.fleet.Running() {
		s.announce(s.listing.Load(), nil)
	}
}

// ownServers returns a caller's personal servers, started.
func (f *Fleet) ownServers(caller string) (own []*Server) {
	for _, name := range f.personal.logins.Load().servers[caller] {
		if s := f.ServerFor(caller, name); s != nil && s.owner != "" {
			own = append(own, s)
		}
	}
	return own
}

// personalised puts a caller's own servers that pass a test in the place of the common ones.
func (f *Fleet) personalised(caller string, common []*Server, keep func(*Server) bool) []*Server {
	own := f.ownServers(caller)
	if own == nil {
		return common
	}
	common = slices.DeleteFunc(common, func(s *Server) bool {
		return slices.ContainsFunc(own, func(p *Server) bool { return p.Name == s.Name })
	})
	for _, s := range own {
		if keep(s) {
			common = append(common, s)
		}
	}
	slices.SortFunc(common, byName)
	return common
}

// runningFor returns the personal servers that stand for a common one.
func (f *Fleet) runningFor(common *Server) []*Server {
	f.personal.mu.RLock()
	defer f.personal.mu.RUnlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(f.personal.all)), func(p *Server) bool { return p.common != common })
}
