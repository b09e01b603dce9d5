package signin_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

type claims = map[string]any

const (
	providerSecret = "the-gateways-secret"
	providerCode   = "the-providers-code"
	providerToken  = "the-providers-token"
)

// An issuer is an OpenID provider that lets everyone through without a word.
type issuer struct {
	url, backend       string // the second has its tokens, keys and user info
	visits, keyFetches atomic.Int64
	down               atomic.Bool
	t                  *testing.T

	mu               sync.Mutex
	key              jose.JSONWebKey
	person, info     claims
	answer           params // changes to the authorization response
	nonce, challenge string
}

func newKey(t *testing.T) jose.JSONWebKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: "ES256"}
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{t: t, key: newKey(t)}
	i.url = mcptest.Listen(t, i)
	i.backend = i.url
	return i
}

func (i *issuer) change(f func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	f()
}

// sign makes a JWT for the audience "gateway". A nil claim is left out.
func (i *issuer) sign(key jose.JSONWebKey, changes ...claims) string {
	all := claims{"iss": i.url, "aud": "gateway", "exp": time.Now().Add(time.Hour).Unix()}
	for _, c := range changes {
		maps.Copy(all, c)
	}
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, nil)
	must(i.t, err)
	token, err := jwt.Signed(signer).Claims(all).Serialize()
	must(i.t, err)
	return token
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	reply := func(body claims) { _ = json.NewEncoder(w).Encode(body) }
	switch _, secret, _ := r.BasicAuth(); {
	case i.down.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case strings.HasPrefix(r.URL.Path, "/.well-known/"):
		reply(claims{
			"issuer": i.url, "authorization_endpoint": i.url + "/authorize", "authorization_response_iss_parameter_supported": true,
			"token_endpoint": i.backend + "/token", "jwks_uri": i.backend + "/keys", "userinfo_endpoint": i.backend + "/info",
		})
	case r.URL.Path == "/keys":
		i.keyFetches.Add(1)
		reply(claims{"keys": []any{claims{"kty": "novel"}, i.key.Public()}})
	case r.URL.Path == "/authorize":
		i.visits.Add(1)
		i.nonce, i.challenge = r.FormValue("nonce"), r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+encode(params{"code": providerCode, "state": r.FormValue("state"), "iss": i.url}, i.answer), http.StatusFound)
	case r.URL.Path == "/info":
		info := claims{"sub": i.person["sub"]}
		maps.Copy(info, i.info)
		reply(info)
	case secret == providerSecret && r.FormValue("code") == providerCode && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.challenge:
		reply(claims{"token_type": "Bearer", "access_token": providerToken, "id_token": i.sign(i.key, claims{"nonce": i.nonce}, i.person)})
	default:
		w.WriteHeader(http.StatusBadRequest)
		reply(claims{"error": "invalid_grant", "error_description": fmt.Sprint("you sent ", r.Form)})
	}
}
