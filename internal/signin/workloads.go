package signin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

const (
	// overtime is how long a workload's calls and streams outlast the latest of its JWTs.
	overtime   = 10 * time.Minute
	maxSubject = 512
)

// workloads accepts the JWTs of outside issuers.
type workloads struct {
	all   []workload // in order of name
	valid context.Context
	stop  context.CancelCauseFunc

	verified cache[[sha256.Size]byte, *identity.Caller]

	mu      sync.Mutex
	present map[string]*presence // by key ID
}

// A presence is one subject, for as long as it keeps bringing new JWTs.
type presence struct {
	caller *identity.Caller
	until  time.Time
	timer  *time.Timer
}

type workload struct {
	config.Workload
	name   string
	issuer *issuer
}

func newWorkloads(cfg *config.Config, log *slog.Logger) *workloads {
	ws := &workloads{present: map[string]*presence{}}
	ws.valid, ws.stop = context.WithCancelCause(context.Background())
	for _, name := range slices.Sorted(maps.Keys(cfg.SignIn.Workloads)) {
		w := cfg.SignIn.Workloads[name]
		ws.all = append(ws.all, workload{w, name, newIssuer(w.Issuer, w.KeysURL, cfg.Egress, log)})
	}
	return ws
}

func (ws *workloads) end() {
	ws.stop(errors.New("the gateway's settings for workloads have changed"))
	for _, w := range ws.all {
		w.issuer.guarded.CloseIdleConnections()
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, p := range ws.present {
		p.timer.Stop()
	}
}

var errTokenExpired = errors.New("the token has expired")

// identify returns nil and no error for what is not a JWT.
func (ws *workloads) identify(ctx context.Context, bearer string, hash [sha256.Size]byte) (*identity.Caller, error) {
	if strings.Count(bearer, ".") != 2 {
		return nil, nil
	}
	if caller, known := ws.verified.get(hash); known {
		return caller, nil
	}
	// The claims only choose whose keys to check them with.
	var claims jwt.Claims
	if parsed, err := jwt.ParseSigned(bearer, signingAlgorithms); err != nil || parsed.UnsafeClaimsWithoutVerification(&claims) != nil {
		return nil, errors.New("the token is not a JWT with an asymmetric signature")
	}
	err := errors.New("the token's issuer is not one that the gateway accepts")
	for _, w := range ws.all {
		switch {
		case w.Issuer != claims.Issuer:
		case !claims.Audience.Contains(w.Audience):
			err = errors.New("the token's audience is not the one that the gateway accepts from its issuer")
		case claims.Subject == "" || len(claims.Subject) > maxSubject || !slices.ContainsFunc(w.Subjects, func(glob string) bool { return policy.Match(glob, claims.Subject) }):
			err = errors.New("the token's subject is not one that the gateway accepts")
		default:
			return ws.verify(ctx, w, claims.Subject, bearer, hash)
		}
	}
	return nil, err
}

func (ws *workloads) verify(ctx context.Context, w workload, subject, bearer string, hash [sha256.Size]byte) (*identity.Caller, error) {
	token, claims, err := w.issuer.verify(ctx, w.Audience, bearer)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, errTokenExpired
	} else if errors.Is(err, errIssuerDown) {
		return nil, err
	} else if err != nil {
		return nil, errors.New("the token is not valid yet, or its signature could not be verified with the issuer's keys")
	}
	k := identity.Key{
		Workspace: cmp.Or(w.Workspace, identity.DefaultWorkspace), Name: w.name + ":" + subject, Role: identity.Client,
		Groups: w.Groups, Toolset: w.Toolset,
	}
	if w.GroupsClaim != "" {
		k.Groups = slices.Concat(k.Groups, groupsIn(claim(claims, w.GroupsClaim)))
	}
	// One subject is one owner, and a new token of its own keeps its sessions.
	k.Parent = fmt.Sprintf("jwt-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", w.Issuer, subject)))
	k.ID = fmt.Sprintf("%s-%.4x", k.Parent, sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", k.Workspace, k.Name, k.Groups, k.Toolset)))
	caller := ws.extend(k, token.Expiry.Add(overtime))
	ws.verified.put(hash, caller, now().Add(min(time.Until(token.Expiry), time.Minute))) // and then its key is looked at again
	return caller, nil
}

// extend returns the one caller of a key, who now lasts at least until a time.
func (ws *workloads) extend(k identity.Key, until time.Time) *identity.Caller {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	p := ws.present[k.ID]
	if p == nil {
		valid, end := context.WithCancelCause(ws.valid)
		p = &presence{caller: identity.NewCaller(valid, k), until: until}
		p.timer = time.AfterFunc(until.Sub(now()), func() {
			ws.mu.Lock()
			defer ws.mu.Unlock()
			if left := p.until.Sub(now()); left > 0 {
				p.timer.Reset(left)
				return
			}
			delete(ws.present, k.ID)
			end(errTokenExpired)
		})
		ws.present[k.ID] = p
	} else if until.After(p.until) {
		p.until = until
	}
	return p.caller
}
