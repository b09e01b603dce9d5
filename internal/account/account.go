package account

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/inspect"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
)

const (
	denialPause = 30 * time.Second // before a token is renewed again when the last renewal was no use
	maxPause    = 5 * time.Minute  // however long an authorization server asks for
	keptTokens  = 8                // for masking
)

// ErrLoginNeeded is the cause of each failure that a login may cure.
var ErrLoginNeeded = errors.New("a login is needed")

// An Account is one owner's access to one server.
type Account struct {
	server *Server
	owner  string

	state    atomic.Pointer[state]
	renewing singleflight.Group
	masker   atomic.Pointer[inspect.Masker]

	mu     sync.Mutex
	seen   []string // the latest tokens
	wanted []string // the further scopes of a service
}

// A state is what an account knows until it is due. It never changes.
type state struct {
	token  oauth.Token
	bearer []string // the Authorization header
	due    time.Time
	err    error // why there is no better token
}

// Reload drops what is cached, since the owner may have logged in or out.
func (a *Account) Reload() { a.state.Store(&state{}) }

// Masker masks the account's current and previous tokens.
func (a *Account) Masker() *inspect.Masker { return a.masker.Load() }

// RoundTrip sends req, with a token if it is for the server's origin. If the
// server turns the token away, it gets a new one and sends req once more.
func (a *Account) RoundTrip(req *http.Request) (*http.Response, error) {
	s, ctx := a.server, req.Context()
	if !s.owns(req.URL) {
		return s.opts.Client.Transport.RoundTrip(req)
	}
	st, err := a.current(ctx, "")
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	out := *req
	for resent := false; ; resent = true {
		out.Header = make(http.Header, len(req.Header)+1)
		maps.Copy(out.Header, req.Header)
		out.Header["Authorization"] = st.bearer
		resp, err := s.opts.Client.Transport.RoundTrip(new(out))
		if err != nil {
			return nil, err
		}
		c, challenged := oauth.ChallengeOf(resp)
		if !challenged {
			return resp, nil
		}
		resp.Body.Close()
		if st, err = a.answer(ctx, st, c, resent); err != nil {
			return nil, err
		}
		if req.Body != nil && req.Body != http.NoBody {
			if req.GetBody == nil {
				return nil, &failure.Failure{Reason: failure.Unreachable, Detail: "its token had to be renewed", Remedy: "Try again."}
			}
			if out.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// answer returns a state that may meet the challenge which st's token got.
func (a *Account) answer(ctx context.Context, st *state, c oauth.Challenge, resent bool) (*state, error) {
	detail := "it does not accept the token"
	if c.Insufficient {
		detail = strings.TrimSuffix("it wants further scopes: "+strings.Join(c.Scopes, " "), ": ")
		if !a.server.opts.Settings.IsService() {
			if err := a.want(ctx, c.Scopes); err != nil {
				return nil, err
			}
			return nil, a.denied(detail)
		}
		a.mu.Lock()
		a.wanted = widen(a.wanted, c.Scopes)
		a.mu.Unlock()
	} else {
		a.server.challenge.Store(&c)
	}
	if !resent {
		return a.current(ctx, st.token.Access)
	}
	// Other requests may fare better with the token, so it stays in use.
	err := a.denied(detail)
	if st.err == nil {
		a.state.CompareAndSwap(st, newState(st.token, err))
	}
	return nil, err
}

// denied returns the failure for an account that has no adequate token.
func (a *Account) denied(detail string) error {
	f := &failure.Failure{Reason: failure.AuthRequired, Detail: a.Masker().Text(detail), Remedy: "Log in to it.", Err: ErrLoginNeeded}
	if a.server.opts.Settings.IsService() {
		f.Remedy, f.Err = "Check its oauth settings.", nil
	}
	return failure.Classify(f)
}

// current returns a state whose token is worth sending, and is not the rejected one.
func (a *Account) current(ctx context.Context, rejected string) (*state, error) {
	for {
		st, now := a.state.Load(), time.Now()
		if now.Before(st.due) {
			if st.token.Access != "" && st.token.Access != rejected && (st.err == nil || !reached(st.token.Expires, now)) {
				return st, nil
			}
			if st.err != nil {
				return nil, st.err
			}
		}
		// All who saw this state share one renewal, and a Reload voids its result.
		_, err := share(ctx, &a.renewing, fmt.Sprintf("%p", st), func(ctx context.Context) bool {
			return a.state.Load() == st && a.state.CompareAndSwap(st, a.renew(ctx, st, rejected))
		})
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, &failure.Failure{Reason: failure.Timeout, Detail: "no token came from its authorization server in time"}
		} else if err != nil {
			return nil, err
		}
	}
}

func (a *Account) renew(ctx context.Context, old *state, rejected string) *state {
	renew := a.refresh
	if a.server.opts.Settings.IsService() {
		renew = a.fetch
	}
	token, err := renew(ctx, old.token, rejected)
	a.remember(token)
	if err == nil && token.Access == rejected {
		err = a.denied("it does not accept the token")
	}
	return newState(token, err)
}

// fetch gets a service's next token. With an error it returns the old one.
func (a *Account) fetch(ctx context.Context, old oauth.Token, _ string) (oauth.Token, error) {
	s := a.server
	offer, err := s.discover(ctx)
	if err != nil {
		return old, err
	}
	client, err := s.client(ctx, offer, oauth.Self{}, "", nil)
	if err != nil {
		return old, err
	}
	a.mu.Lock()
	scopes := oauth.Union(s.scopes(offer), a.wanted)
	a.mu.Unlock()
	token, err := s.agent.ServiceToken(ctx, client, scopes)
	if err != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		if errors.Is(err, oauth.ErrScopeDenied) {
			a.wanted = nil // or one tool's wish would cost the service all its tokens
		}
		return old, err
	}
	return token, nil
}

func newState(token oauth.Token, err error) *state {
	pause := 24 * time.Hour
	f := failure.Classify(err)
	switch {
	case f == nil && !token.Renew.IsZero():
		pause = time.Until(token.Renew)
	case f == nil:
	case token.Access == "" && errors.Is(err, ErrLoginNeeded):
		pause = 0 // looking for a login costs only a query
	case f.Reason == failure.AuthRequired:
		pause = denialPause
	default:
		pause = min(max(faultPause, f.RetryAfter), maxPause)
	}
	return &state{token: token, bearer: []string{"Bearer " + token.Access}, due: time.Now().Add(max(pause, time.Second)), err: err}
}

// remember has the masker know a token before it is first sent.
func (a *Account) remember(t oauth.Token) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if t.Access == "" || slices.Contains(a.seen, t.Access) {
		return
	}
	a.seen = append(a.seen[max(0, len(a.seen)+2-keptTokens):], t.Refresh, t.Access)
	a.masker.Store(inspect.NewMasker(a.seen))
}

// reached reports whether t, if it is known, has come.
func reached(t, now time.Time) bool { return !t.IsZero() && !now.Before(t) }
