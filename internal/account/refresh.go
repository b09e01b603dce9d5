package account

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
)

const (
	leaseLife = oauth.Timeout + 10*time.Second // outlasts a refresh
	leasePoll = 50 * time.Millisecond
)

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
