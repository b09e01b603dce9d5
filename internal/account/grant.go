package account

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const (
	leaseLife = oauth.Timeout + 10*time.Second // outlasts a refresh
	leasePoll = 50 * time.Millisecond
	maxScopes = 256
)

// A grant is the stored outcome of a login. Once lost it keeps only its scopes
// and its client.
type grant struct {
	Client oauth.Client `json:"client"`
	Token  oauth.Token  `json:"token"`
	Scopes []string     `json:"scopes,omitempty"` // asked for, or wanted since
	Lease  time.Time    `json:"lease,omitzero"`   // until then, some process is refreshing
}

// grants is the place of an owner's grants by address, so that Forget finds them all.
func grants(workspace, server, owner string) store.Secret[map[string]grant] {
	return store.Secret[map[string]grant]{Workspace: workspace, Server: server, Kind: "grant", Name: owner}
}

// Forget deletes an owner's login. Call Revoke before it, and Reload after it.
func Forget(tx *store.Tx, workspace, server, owner string) error {
	return grants(workspace, server, owner).Delete(tx)
}

// Stored reports whether the owner's login has not been forgotten.
func (a *Account) Stored(tx *store.Tx) (found bool, err error) {
	err = a.edit(tx, func(g *grant) bool { found = g.Client.Provider.Issuer != ""; return false })
	return found, err
}

// Revoke asks the authorization server to end the stored grant.
func (a *Account) Revoke(ctx context.Context) {
	if g, _ := a.read(ctx); g.Token.Access != "" {
		a.server.agent.Revoke(ctx, g.Client, g.Token)
	}
}

// read returns the stored grant, or the zero one.
func (a *Account) read(ctx context.Context) (grant, error) {
	o := &a.server.opts
	all, err := stored(grants(o.Workspace, o.Server, a.owner).Read(ctx, o.Store))
	if g := all[o.Address]; o.Settings.Admits(g.Client) {
		return g, storeFault(err)
	}
	return grant{}, storeFault(err)
}

// edit stores the grant as change leaves it, if change returns true.
func (a *Account) edit(tx *store.Tx, change func(*grant) bool) error {
	o := &a.server.opts
	at := grants(o.Workspace, o.Server, a.owner)
	all, err := stored(at.Get(tx))
	g := all[o.Address]
	if err != nil || !change(&g) {
		return err
	}
	if all == nil {
		all = map[string]grant{}
	}
	all[o.Address] = g
	return at.Put(tx, all, time.Time{})
}

// update is edit in a transaction of its own.
func (a *Account) update(ctx context.Context, change func(*grant) bool) (changed bool, err error) {
	err = a.server.opts.Store.Write(ctx, func(tx *store.Tx) error {
		return a.edit(tx, func(g *grant) bool { changed = change(g); return changed })
	})
	return changed && err == nil, storeFault(err)
}

// want has the next login ask for the scopes too.
func (a *Account) want(ctx context.Context, scopes []string) error {
	_, err := a.update(ctx, func(g *grant) bool {
		before := g.Scopes
		g.Scopes = widen(before, scopes)
		return g.Client.ID != "" && !slices.Equal(g.Scopes, before)
	})
	return err
}

func widen(scopes, more []string) []string {
	all := oauth.Union(scopes, more)
	return all[:min(len(all), maxScopes)]
}

func (g *grant) holds(t oauth.Token) bool {
	return g.Token.Access == t.Access && g.Token.Refresh == t.Refresh
}

// refresh returns the stored token, refreshed if it is due or rejected. With an
// error it returns the token that may still work, if any.
func (a *Account) refresh(ctx context.Context, old oauth.Token, rejected string) (oauth.Token, error) {
	for {
		g, err := a.read(ctx)
		t, now := g.Token, time.Now()
		switch {
		case err != nil:
			return old, err
		case t.Access == "" && g.Client.ID == "":
			return t, a.denied("no account is connected")
		case t.Access == "":
			return t, a.denied("the login has expired or was revoked")
		case t.Access != rejected && !reached(t.Renew, now):
			return t, nil
		case t.Refresh == "" && t.Access != rejected && !reached(t.Expires, now):
			t.Renew = t.Expires
			return t, nil
		case t.Refresh == "":
			return t, a.denied("the login has expired or was revoked")
		case now.Before(g.Lease):
			select {
			case <-time.After(leasePoll):
				continue
			case <-ctx.Done():
				return t, &failure.Failure{Reason: failure.Timeout, Detail: "another process is still refreshing the login"}
			}
		}
		if next, ok, err := a.lease(ctx, g); ok {
			return next, err
		}
	}
}

// Refreshes are those in progress. The store must outlast them, since an
// authorization server hands out a rotated token only once.
type Refreshes struct {
	mu     sync.RWMutex
	closed bool
}

// Close waits for them, and lets no other begin.
func (r *Refreshes) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}

// lease rotates a grant. It is not ok if someone else has got to it first.
func (a *Account) lease(ctx context.Context, g grant) (next oauth.Token, ok bool, err error) {
	r := a.server.opts.Refreshes
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.closed {
		return g.Token, true, &failure.Failure{Reason: failure.Unreachable, Detail: "the gateway is shutting down"}
	}
	leased, err := a.update(ctx, func(current *grant) bool {
		free := current.holds(g.Token) && !time.Now().Before(current.Lease)
		current.Lease = time.Now().Add(leaseLife)
		return free
	})
	if !leased {
		return g.Token, err != nil, err
	}
	return a.rotate(context.WithoutCancel(ctx), g) // stopping early could lose the new token
}

// rotate refreshes a leased grant, stores the outcome and ends the lease. It is
// not ok if the owner has logged out or in meanwhile.
func (a *Account) rotate(ctx context.Context, g grant) (next oauth.Token, ok bool, err error) {
	s := a.server
	next, err = s.agent.Refresh(ctx, g.Client, g.Token.Refresh)
	ctx, cancel := context.WithTimeout(ctx, oauth.Timeout)
	defer cancel()
	if f := failure.Classify(err); f != nil {
		clientDenied := errors.Is(err, oauth.ErrClientDenied)
		if clientDenied && g.Client.Kind == oauth.Dynamic {
			s.unregister(ctx, g.Client)
		} else if !errors.Is(err, oauth.ErrGrantLost) {
			next = g.Token
		}
		if f.Reason == failure.AuthRequired && (!clientDenied || g.Client.Kind != oauth.Configured) {
			err = a.denied(f.Detail)
		}
	}
	var loggedOut bool
	swap := func(current *grant) bool {
		same := current.holds(g.Token)
		loggedOut = current.Client.ID == ""
		current.Token, current.Lease = next, time.Time{}
		return same
	}
	ok, unsaved := a.update(ctx, swap)
	for tries := 1; unsaved != nil && tries < 5; tries++ { // the old refresh token may be spent
		time.Sleep(time.Duration(tries) * 200 * time.Millisecond)
		ok, unsaved = a.update(ctx, swap)
	}
	if unsaved != nil {
		return g.Token, true, unsaved
	}
	if loggedOut && err == nil {
		s.agent.Revoke(ctx, g.Client, next)
	}
	return next, ok, err
}
