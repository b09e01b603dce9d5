// Package account keeps the gateway's OAuth grants for upstream servers, and
// puts their tokens on requests. Package oauth speaks the protocol.
package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const (
	offerLife  = 5 * time.Minute // of what discovery found
	faultPause = 5 * time.Second // before a failed request to an authorization server is repeated
)

// ErrNotOAuth says that a server shows no sign of OAuth.
var ErrNotOAuth = oauth.ErrNotOAuth

// Options describe one remote server.
type Options struct {
	Store             *store.Store
	Workspace, Server string
	Address           string // changes with the origin; what was stored for another is not used
	URL               string
	Settings          oauth.Settings
	Client            *http.Client // guarded, and the only way out
	Refreshes         *Refreshes   // nil if nobody will wait for them
}

// A Server holds the accounts at one remote server.
type Server struct {
	opts  Options
	agent oauth.Agent
	url   *url.URL

	challenge   atomic.Pointer[oauth.Challenge] // the latest, or nil
	discovered  atomic.Pointer[discovery]
	discovering singleflight.Group

	mu       sync.Mutex
	accounts map[string]*Account
}

type discovery struct {
	from  string // the challenge's metadata URL
	until time.Time
	offer *oauth.Offer
	err   error
}

// NewServer does no I/O.
func NewServer(o Options) *Server {
	u, err := egress.ParseURL(o.URL)
	if err != nil {
		u = &url.URL{} // no request has its origin
	}
	o.Refreshes = cmp.Or(o.Refreshes, new(Refreshes))
	return &Server{opts: o, agent: oauth.Agent{URL: o.URL, Settings: o.Settings, HTTP: o.Client}, url: u, accounts: map[string]*Account{}}
}

// Account returns the same account for the same owner. That of "" is the
// workspace's, or the service's.
func (s *Server) Account(owner string) *Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.accounts[owner]
	if a == nil {
		a = &Account{server: s, owner: owner}
		a.Reload()
		s.accounts[owner] = a
	}
	return a
}

// owns reports whether u has the server's origin.
func (s *Server) owns(u *url.URL) bool {
	return u.Host == s.url.Host && u.Scheme == s.url.Scheme || oauth.Origin(u) == oauth.Origin(s.url)
}

// Anonymous returns a transport that sends no token, and remembers the server's challenge.
func (s *Server) Anonymous() http.RoundTripper { return anonymous{s} }

type anonymous struct{ *Server }

func (s anonymous) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := s.opts.Client.Transport.RoundTrip(req)
	if err == nil {
		if c, ok := oauth.ChallengeOf(resp); ok && s.owns(req.URL) {
			s.challenge.Store(new(c))
		}
	}
	return resp, err
}

// Offered returns nil if the server's authorization server is fit for a login.
// Otherwise it returns ErrNotOAuth, or a *failure.Failure that says why not.
func (s *Server) Offered(ctx context.Context) error {
	if d, c := s.discovered.Load(), s.challenge.Load(); d != nil && time.Now().Before(d.until) && (c == nil || c.MetadataURL == d.from) {
		return d.err
	}
	_, err := s.discover(ctx)
	return err
}

// discover asks afresh, because a server can change its authorization server
// without changing its challenge.
func (s *Server) discover(ctx context.Context) (*oauth.Offer, error) {
	d, err := share(ctx, &s.discovering, "", func(ctx context.Context) *discovery {
		d := &discovery{until: time.Now().Add(offerLife)}
		if s.challenge.Load() == nil {
			var c oauth.Challenge
			if c, d.err = s.agent.Probe(ctx); d.err == nil {
				s.challenge.CompareAndSwap(nil, &c)
			}
		}
		if c := s.challenge.Load(); c != nil {
			d.from = c.MetadataURL
			d.offer, d.err = s.agent.Discover(ctx, *c)
		}
		if d.err != nil && !errors.Is(d.err, ErrNotOAuth) {
			d.until = time.Now().Add(faultPause)
		}
		s.discovered.Store(d)
		return d
	})
	if err != nil {
		return nil, err
	}
	return d.offer, d.err
}

// share runs work once for all who ask with the same key. A caller that gives
// up only stops waiting.
func share[T any](ctx context.Context, g *singleflight.Group, key string, work func(context.Context) T) (result T, err error) {
	done := g.DoChan(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 3*oauth.Timeout)
		defer cancel()
		return work(ctx), nil
	})
	select {
	case r := <-done:
		result, _ = r.Val.(T)
		return result, nil
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}

// scopes returns those to ask for when nothing further is known to be needed.
func (s *Server) scopes(o *oauth.Offer) []string {
	for _, scopes := range [][]string{s.opts.Settings.Scopes, s.challenge.Load().Scopes} {
		if len(scopes) > 0 {
			return scopes
		}
	}
	return o.Scopes
}

// place names a stored value that belongs to this server at this address.
func place[T any](s *Server, kind string, name ...string) store.Secret[T] {
	return store.Secret[T]{Workspace: s.opts.Workspace, Server: s.opts.Server, Kind: kind, Name: fmt.Sprintf("%q %q", s.opts.Address, name)}
}

// stored turns ErrNotFound into the zero value.
func stored[T any](value T, err error) (T, error) {
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return value, err
}

// storeFault explains an error of the store. Nil stays nil.
func storeFault(err error) error {
	if err == nil {
		return nil
	}
	return &failure.Failure{Reason: failure.Unreachable, Detail: "the gateway could not read or store the login", Remedy: "Check the gateway's database.", Err: err}
}
