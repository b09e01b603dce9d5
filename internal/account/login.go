package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"net/url"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const (
	loginLife = 10 * time.Minute
	maxLogins = 4 // pending for one owner at one server; a further one ends the oldest
)

// ErrUnknownState says that a login is unknown, expired, finished or another browser's.
var ErrUnknownState = errors.New("this login has expired, or was begun in another browser")

// A Pending login has come back from the authorization server.
type Pending struct {
	Workspace, Server, Owner string

	address string
	login   oauth.Login
}

// pending is a login as it is stored, under the hash of its state.
type pending struct {
	Workspace string      `json:"workspace"`
	Server    string      `json:"server"`
	Owner     string      `json:"owner"`
	Address   string      `json:"address"`
	Browser   string      `json:"browser"` // a hash
	Login     oauth.Login `json:"login"`
}

func pendingAt(name string) store.Secret[pending] {
	return store.Secret[pending]{Kind: "pending-grant", Name: name}
}

func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}

// Begin starts a login for owner, and returns the URL for their browser. Browser
// is a secret of that browser's, which Take must be given again.
func (s *Server) Begin(ctx context.Context, owner string, self oauth.Self, browser string) (authorizationURL string, err error) {
	if s.opts.Settings.IsService() {
		return "", &failure.Failure{Reason: failure.AuthRequired, Detail: "it gets its tokens by " + s.opts.Settings.Grant, Remedy: "Nobody needs to log in to it."}
	}
	offer, err := s.discover(ctx)
	if err != nil {
		return "", err
	}
	g, err := s.Account(owner).read(ctx)
	if err != nil {
		return "", err
	}
	if g.Client.Provider.Issuer != offer.Provider.Issuer {
		g.Scopes = nil
	}
	scopes := offer.Provider.Lasting(oauth.Union(s.scopes(offer), g.Scopes))
	client, err := s.client(ctx, offer, self, owner, scopes)
	if err != nil {
		return "", err
	}
	state := rand.Text()
	login, authorizationURL := s.agent.Begin(client, self, scopes, state)
	err = s.opts.Store.Write(ctx, func(tx *store.Tx) error {
		index, expires := place[[]string](s, "pending-grants", owner), time.Now().Add(loginLife)
		names, err := stored(index.Get(tx))
		if len(names) >= maxLogins {
			names, err = names[1:], pendingAt(names[0]).Delete(tx)
		}
		p := pending{Workspace: s.opts.Workspace, Server: s.opts.Server, Owner: owner, Address: s.opts.Address, Browser: hash(browser), Login: login}
		return errors.Join(err, index.Put(tx, append(names, hash(state)), expires), pendingAt(hash(state)).Put(tx, p, expires))
	})
	if err != nil {
		return "", storeFault(err)
	}
	return authorizationURL, nil
}

// Take returns the login that has the state, once, to the browser that began it.
func Take(ctx context.Context, st *store.Store, state, browser string) (*Pending, error) {
	at := pendingAt(hash(state))
	p, err := at.Read(ctx, st) // so that a stranger's guess takes no write lock
	if err == nil && subtle.ConstantTimeCompare([]byte(p.Browser), []byte(hash(browser))) != 1 {
		return nil, ErrUnknownState
	}
	if err == nil {
		err = at.Spend(ctx, st)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrUnknownState
	} else if err != nil {
		return nil, err
	}
	return &Pending{Workspace: p.Workspace, Server: p.Server, Owner: p.Owner, address: p.Address, login: p.Login}, nil
}

// Finish checks the callback's query and trades its code for a grant, which save
// stores. After the commit, Reload the owner's account.
func (s *Server) Finish(ctx context.Context, p *Pending, callback url.Values) (save func(*store.Tx) error, err error) {
	o, l := &s.opts, p.login
	if p.Workspace != o.Workspace || p.Server != o.Server || p.address != o.Address || o.Settings.IsService() || !o.Settings.Admits(l.Client) {
		return nil, &failure.Failure{Reason: failure.AuthRequired, Detail: "its address or settings changed during the login", Remedy: "Log in again."}
	}
	a := s.Account(p.Owner)
	token, err := s.agent.Finish(ctx, l, callback)
	switch {
	case errors.Is(err, oauth.ErrClientDenied):
		s.unregister(ctx, l.Client)
	case errors.Is(err, oauth.ErrScopeDenied):
		// A scope that the server wanted must not spoil every later login.
		_, _ = a.update(ctx, func(g *grant) bool { g.Scopes = nil; return g.Client.ID != "" })
	}
	if err != nil {
		return nil, err
	}
	return func(tx *store.Tx) error {
		return errors.Join(s.confirm(tx, l), a.edit(tx, func(g *grant) bool {
			*g = grant{Client: l.Client, Token: token, Scopes: l.Scopes}
			return true
		}))
	}, nil
}
