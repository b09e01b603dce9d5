package fleet

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/config"
)

// Whoever has logged in at a server gets a Server of their own in its place, with
// its own connections, health and lists. It starts when they need it, and stops
// when they have not for a while. Everyone else has the common one, which carries
// no token unless the workspace has an account.

// A LoginKey says whose account is on which server. The owner is "" for the workspace.
type LoginKey struct{ Owner, Server string }

// A Login is the fact that an account is connected. Its tokens are package account's.
type Login struct {
	Address string    `json:"address"`
	Holder  string    `json:"holder"`
	Since   time.Time `json:"since"`
}

// logins never changes.
type logins struct {
	all     map[LoginKey]Login
	servers map[string][]string // by owner
	changed chan struct{}       // closed when others take their place
}

// personalServers are those that run.
type personalServers struct {
	logins atomic.Pointer[logins]
	mu     sync.RWMutex
	all    map[LoginKey]*Server
}

func newLogins(all map[LoginKey]Login) *logins {
	l := &logins{all, map[string][]string{}, make(chan struct{})}
	for key := range all {
		l.servers[key.Owner] = append(l.servers[key.Owner], key.Server)
	}
	return l
}

// followLogins gives those who have logged in or out a fresh start, since their
// sessions were another account's. It needs f.applying.
func (f *Fleet) followLogins(before, after map[LoginKey]Login, old map[string]*Server) {
	restart := func(key LoginKey) {
		common := f.Server(key.Server)
		if common == nil || !common.TakesLogins() || key.Owner == "" {
			return
		}
		common.oauth.Account(key.Owner).Reload()
		if p := f.personal.get(key); p != nil {
			p.retire()
		}
		if f.watchers.has(key.Owner) { // who would not ask for the lists again by themselves
			f.startFor(key.Owner, common)
		}
	}
	for key := range before {
		if _, stays := after[key]; !stays {
			restart(key)
		}
	}
	for key, login := range after {
		if login != before[key] || f.Server(key.Server) != old[key.Server] {
			restart(key)
		}
	}
}

// LoginsChanged returns a channel that is closed at the next login or logout.
func (f *Fleet) LoginsChanged() <-chan struct{} { return f.personal.logins.Load().changed }

func (p *personalServers) get(key LoginKey) *Server {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.all[key]
}

// TakesLogins reports whether a person could connect an account on the server.
func (s *Server) TakesLogins() bool { return s.oauth != nil && !s.config.OAuth.IsService() }

// Logins returns what makes them. It is nil unless the server may use OAuth.
func (s *Server) Logins() *account.Server { return s.oauth }

// LoginOf returns an owner's login, if it is for the server at this address.
func (s *Server) LoginOf(owner string) (Login, bool) {
	login, found := s.fleet.personal.logins.Load().all[LoginKey{owner, s.Name}]
	if !found || login.Address != s.loginAddress {
		return Login{}, false
	}
	return login, true
}

// WantsLoginOf reports whether an owner has an account on the server, or is asked for one.
func (s *Server) WantsLoginOf(owner string) bool {
	return s.MayAskForLogin() || s.isPersonalTo(owner)
}

// Accounts counts, by server, the logins that are in use.
func (f *Fleet) Accounts() map[string]int {
	counts := map[string]int{}
	for key, login := range f.personal.logins.Load().all {
		if s := f.Server(key.Server); s != nil && s.TakesLogins() && login.Address == s.loginAddress && s.config.OAuth.Shared == (key.Owner == "") {
			counts[key.Server]++
		}
	}
	return counts
}

// LoginAddress is the Address of the logins that count.
func (s *Server) LoginAddress() string { return s.loginAddress }

// loginAddressOf ties the accounts on an added server to its whole URL. One host
// can serve many tenants, and whoever may edit the server could be one of them.
func loginAddressOf(entry config.Server) string {
	if entry.AddedAs == "" {
		return addressOf(entry)
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", entry.AddedAs, entry.URL)))
}

// ServerFor returns the named server as it serves a caller, or nil.
func (f *Fleet) ServerFor(caller, name string) *Server {
	common := f.Server(name)
	if common == nil || !common.isPersonalTo(caller) {
		return common
	} else if p := f.personal.running(LoginKey{caller, name}); p != nil {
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
	key := LoginKey{caller, common.Name}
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
	p, key := &s.fleet.personal, LoginKey{s.owner, s.Name}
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
	return slices.SortedFunc(slices.Values(append(common, slices.DeleteFunc(own, func(s *Server) bool { return !keep(s) })...)), byName)
}

// runningFor returns the personal servers that stand for a common one.
func (f *Fleet) runningFor(common *Server) []*Server {
	f.personal.mu.RLock()
	defer f.personal.mu.RUnlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(f.personal.all)), func(p *Server) bool { return p.common != common })
}
