package fleet

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/config"
)

// A LoginKey says whose account is on which server. The owner is "" for the workspace.
type LoginKey struct{ Owner, Server string }

func (s *Server) loginKey(owner string) LoginKey { return LoginKey{Owner: owner, Server: s.Name} }

// A Login is the fact that an account is connected. Its tokens are package account's.
type Login struct {
	Address string    `json:"address"`
	Holder  string    `json:"holder"`
	Since   time.Time `json:"since"`
}

// logins are a workspace's at one moment. They are replaced, never changed.
type logins struct {
	all     map[LoginKey]Login
	servers map[string][]string // by owner
	changed chan struct{}       // closed when others take their place
}

func newLogins(all map[LoginKey]Login) *logins {
	l := &logins{all: all, servers: map[string][]string{}, changed: make(chan struct{})}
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

// TakesLogins reports whether a person could connect an account on the server.
func (s *Server) TakesLogins() bool { return s.oauth != nil && !s.config.OAuth.IsService() }

// Logins returns the server's side of OAuth. It is nil unless the server may use OAuth.
func (s *Server) Logins() *account.Server { return s.oauth }

// LoginOf returns an owner's login, if it is for the server at this address.
func (s *Server) LoginOf(owner string) (Login, bool) {
	login, found := s.fleet.personal.logins.Load().all[s.loginKey(owner)]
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
