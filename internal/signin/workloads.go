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

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

// workloads accepts the JWTs of outside issuers.
type workloads struct {
	all   []workload // in order of name
	valid context.Context
	stop  context.CancelCauseFunc

	verified cache[[sha256.Size]byte, *identity.Caller]
}

type workload struct {
	config.Workload
	name   string
	issuer *issuer
}

func newWorkloads(cfg *config.Config, log *slog.Logger) *workloads {
	ws := new(workloads)
	ws.valid, ws.stop = context.WithCancelCause(context.Background())
	for _, name := range slices.Sorted(maps.Keys(cfg.SignIn.Workloads)) {
		w := cfg.SignIn.Workloads[name]
		ws.all = append(ws.all, workload{w, name, newIssuer(w.Issuer, w.KeysURL, cfg.Egress, log)})
	}
	return ws
}

func (ws *workloads) end() {
	ws.stop(errors.New("the gateway's sign-in settings have changed"))
	for _, w := range ws.all {
		w.issuer.guarded.CloseIdleConnections()
	}
}

// identify returns nil and no error for what is not a JWT.
func (ws *workloads) identify(ctx context.Context, bearer string, hash [sha256.Size]byte) (*identity.Caller, error) {
	if strings.Count(bearer, ".") != 2 {
		return nil, nil
	}
	if caller, known := ws.verified.get(hash); known {
		return caller, nil
	}
	// The claims only choose whose keys to check them with.
	var algorithms []jose.SignatureAlgorithm
	for _, name := range signingAlgorithms {
		algorithms = append(algorithms, jose.SignatureAlgorithm(name))
	}
	var claims jwt.Claims
	if parsed, err := jwt.ParseSigned(bearer, algorithms); err != nil || parsed.UnsafeClaimsWithoutVerification(&claims) != nil {
		return nil, errors.New("the token is not a JWT with an asymmetric signature")
	}
	err := errors.New("the token's issuer is not one that the gateway accepts")
	for _, w := range ws.all {
		switch {
		case w.Issuer != claims.Issuer:
		case !claims.Audience.Contains(w.Audience):
			err = errors.New("the token's audience is not the one that the gateway accepts from its issuer")
		case claims.Subject == "" || !slices.ContainsFunc(w.Subjects, func(glob string) bool { return policy.Match(glob, claims.Subject) }):
			err = errors.New("the token's subject is not one that the gateway accepts")
		default:
			return ws.verify(ctx, w, bearer, hash)
		}
	}
	return nil, err
}

func (ws *workloads) verify(ctx context.Context, w workload, bearer string, hash [sha256.Size]byte) (*identity.Caller, error) {
	token, claims, err := w.issuer.verify(ctx, w.Audience, bearer)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, errors.New("the token has expired")
	} else if errors.Is(err, errIssuerDown) {
		return nil, err
	} else if err != nil {
		return nil, errors.New("the token is not valid yet, or its signature could not be verified with the issuer's keys")
	}
	k := identity.Key{
		Workspace: cmp.Or(w.Workspace, identity.DefaultWorkspace), Name: w.name + ":" + token.Subject, Role: identity.Client,
		Groups: w.Groups, Toolset: w.Toolset,
	}
	if w.GroupsClaim != "" {
		k.Groups = slices.Concat(k.Groups, groupsIn(claim(claims, w.GroupsClaim)))
	}
	// One subject is one owner, and a new token of its own keeps its sessions.
	k.Parent = fmt.Sprintf("jwt-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", w.Issuer, token.Subject)))
	k.ID = fmt.Sprintf("%s-%.4x", k.Parent, sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", k.Workspace, k.Name, k.Groups, k.Toolset)))
	caller := identity.NewCaller(ws.valid, k)
	ws.verified.put(hash, caller, token.Expiry)
	return caller, nil
}
