package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	maxIssuerAnswer = 1 << 20
	// keysLifetime is how long a key that an issuer has withdrawn can go unnoticed.
	keysLifetime = 10 * time.Minute
	// Any stranger's JWT can name an unknown key, so an issuer is asked only so often.
	fetchBurst, fetchPeriod = 10, 5 * time.Second
)

// An issuer is an OpenID provider or another source of JWTs that the operator
// named. It is first asked when it is needed, so the gateway starts without it.
type issuer struct {
	url, keysURL string // keysURL is "" if discovery is to find it
	client       *http.Client
	guarded      *http.Client // what client sends through
	log          *slog.Logger

	flights singleflight.Group
	fetches *rate.Limiter
	found   atomic.Pointer[discovery]
	keys    atomic.Pointer[keySet]
}

// A discovery is what an issuer says of itself.
type discovery struct {
	*oidc.Provider `json:"-"`
	KeysURL        string   `json:"jwks_uri"`
	Scopes         []string `json:"scopes_supported"`
	SendsIssuer    bool     `json:"authorization_response_iss_parameter_supported"`
}

func newIssuer(url, keysURL string, rules config.Egress, log *slog.Logger) *issuer {
	guarded := rules.Trusting(cmp.Or(keysURL, url)).Client()
	client := *guarded
	client.Timeout, client.Transport = fetchTimeout, bounded{guarded.Transport}
	i := &issuer{url: url, keysURL: keysURL, client: &client, guarded: guarded, log: log, fetches: rate.NewLimiter(rate.Every(fetchPeriod), fetchBurst)}
	i.keys.Store(new(keySet))
	return i
}

// bounded limits the size of answers, which the libraries read whole.
type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := b.RoundTripper.RoundTrip(r)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxIssuerAnswer)
	}
	return resp, err
}

// context is for the libraries' requests. None may cross the internet in the
// clear, since keys could be changed on the way.
func (i *issuer) context(ctx context.Context) context.Context {
	return oidc.ClientContext(egress.Confidential(ctx), i.client)
}

// fetch runs get once for all who wait, unless the issuer has been asked too often.
func (i *issuer) fetch(step string, get func(context.Context) error) {
	_, _, _ = i.flights.Do(step, func() (any, error) {
		if i.fetches.AllowN(now(), 1) {
			i.complain(step, get(i.context(context.Background())))
		}
		return nil, nil
	})
}

func (i *issuer) complain(step string, err error, secrets ...string) {
	if other, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok { // a detail leaves out paths, where the two often differ
		i.log.Warn("an identity provider spells its issuer differently, and the config must match it exactly", "issuer", i.url, "its_spelling", fmt.Sprintf("%.300s", other.Discovered))
	} else if f := failure.Secrets(secrets).Classify(err); f != nil {
		i.log.Warn("an identity provider failed", "issuer", i.url, "step", step, "detail", f.Detail, "allow_entry", f.AllowEntry)
	}
}

var errIssuerDown = bad("temporarily_unavailable", "the identity provider cannot be reached; the gateway's log says why").as(http.StatusBadGateway)

func (i *issuer) discover() (*discovery, error) {
	if i.found.Load() == nil {
		i.fetch("discovery", func(ctx context.Context) (err error) {
			found := new(discovery)
			if found.Provider, err = oidc.NewProvider(ctx, i.url); err == nil {
				err = found.Claims(found)
			}
			if err == nil {
				i.found.Store(found)
			}
			return err
		})
	}
	if found := i.found.Load(); found != nil {
		return found, nil
	}
	return nil, errIssuerDown
}

// verify checks a JWT's signature, issuer, audience and times.
func (i *issuer) verify(ctx context.Context, audience, jwt string) (*oidc.IDToken, wire.Object, error) {
	checks := &oidc.Config{ClientID: audience}
	for _, algorithm := range signingAlgorithms {
		checks.SupportedSigningAlgs = append(checks.SupportedSigningAlgs, string(algorithm))
	}
	verified, err := oidc.NewVerifier(i.url, i, checks).Verify(ctx, jwt)
	if err != nil {
		if i.keys.Load().Keys == nil {
			err = errIssuerDown
		}
		return nil, nil, err
	}
	var claims wire.Value
	err = verified.Claims(&claims)
	return verified, wire.Members(claims), err
}
