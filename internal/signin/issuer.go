package signin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/time/rate"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An issuer is an OpenID provider or another source of JWTs that the operator
// named. It is first asked when it is needed, so the gateway starts without it.
type issuer struct {
	url, keysURL string // keysURL is "" if discovery is to find it
	client       *http.Client
	guarded      *http.Client // what client sends through
	log          *slog.Logger

	mu    sync.Mutex
	found *oidc.Provider
	tried time.Time
}

var signingAlgorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

func newIssuer(url, keysURL string, rules config.Egress, log *slog.Logger) *issuer {
	guarded := rules.Trusting(cmp.Or(keysURL, url)).Client()
	client := *guarded
	client.Timeout, client.Transport = fetchTimeout, bounded{guarded.Transport, rate.NewLimiter(rate.Every(5*time.Second), 10)}
	return &issuer{url: url, keysURL: keysURL, client: &client, guarded: guarded, log: log}
}

// bounded limits the size of an issuer's answers, and how often its public
// documents are fetched: each JWT with an unknown key would fetch its keys again.
type bounded struct {
	http.RoundTripper
	fetches *rate.Limiter
}

func (b bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet && r.Header.Get("Authorization") == "" && !b.fetches.Allow() {
		return nil, errors.New("its documents were fetched too often")
	}
	resp, err := b.RoundTripper.RoundTrip(r)
	if err == nil {
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(resp.Body, 1<<20), resp.Body}
	}
	return resp, err
}

func (i *issuer) context(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, i.client)
}

var errIssuerDown = bad("temporarily_unavailable", "the identity provider cannot be reached; the gateway's log says why").as(http.StatusBadGateway)

func (i *issuer) discover() (*oidc.Provider, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.found == nil && time.Since(i.tried) > time.Second {
		var err error
		if ctx := i.context(context.Background()); i.keysURL != "" {
			i.found = (&oidc.ProviderConfig{IssuerURL: i.url, JWKSURL: i.keysURL}).NewProvider(ctx)
		} else if i.found, err = oidc.NewProvider(ctx, i.url); err != nil {
			i.complain("discover", err)
		}
		i.tried = time.Now()
	}
	if i.found == nil {
		return nil, errIssuerDown
	}
	return i.found, nil
}

func (i *issuer) complain(step string, err error, secrets ...string) {
	if f := failure.Secrets(secrets).Classify(err); f != nil {
		i.log.Warn("an identity provider failed", "issuer", i.url, "step", step, "detail", f.Detail, "allow_entry", f.AllowEntry)
	}
}

// verify checks a JWT's signature, issuer, audience and times.
func (i *issuer) verify(ctx context.Context, audience, jwt string) (*oidc.IDToken, wire.Object, error) {
	found, err := i.discover()
	if err != nil {
		return nil, nil, err
	}
	verified, err := found.Verifier(&oidc.Config{ClientID: audience, SupportedSigningAlgs: signingAlgorithms}).Verify(ctx, jwt)
	if err != nil {
		return nil, nil, err
	}
	var claims wire.Value
	err = verified.Claims(&claims)
	return verified, wire.Members(claims), err
}

// claim returns one by its name, or else by a path such as realm_access.roles.
func claim(claims wire.Object, name string) wire.Value {
	if value := claims.Get(name); value != nil {
		return value
	}
	return claims.At(strings.Split(name, ".")...)
}

// groupsIn reads a claim that is a list, or one text.
func groupsIn(value wire.Value) []string {
	if wire.IsString(value) {
		return []string{wire.Text(value)}
	}
	return wire.Texts(value)
}
