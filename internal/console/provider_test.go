package console_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
)

// A provider signs in its next person without a word.
type provider struct {
	url  string
	next atomic.Pointer[person]
}

type person struct{ name, group string }

func newProvider(t *testing.T) *provider {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	key := jose.JSONWebKey{Key: private, KeyID: "1", Algorithm: "ES256"}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
	must(t, err)
	mux := http.NewServeMux()
	p := &provider{url: mcptest.Listen(t, mux)}
	mux.HandleFunc("/.well-known/", func(w http.ResponseWriter, _ *http.Request) {
		oauthtest.Reply(w, 200, oauthtest.Fields{"issuer": p.url, "authorization_endpoint": p.url + "/authorize", "token_endpoint": p.url + "/token", "jwks_uri": p.url + "/keys"})
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		oauthtest.Reply(w, 200, oauthtest.Fields{"keys": []jose.JSONWebKey{key.Public()}})
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {r.FormValue("nonce")}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		who := p.next.Load()
		token, _ := jwt.Signed(signer).Claims(map[string]any{
			"iss": p.url, "aud": "gateway", "exp": time.Now().Add(time.Hour).Unix(), "nonce": r.FormValue("code"),
			"sub": who.name, "groups": []string{who.group},
		}).Serialize()
		oauthtest.Reply(w, 200, oauthtest.Fields{"token_type": "Bearer", "access_token": "unused", "id_token": token})
	})
	return p
}

// config makes the group leads administrators, and staff members.
func (p *provider) config() string {
	return fmt.Sprintf("sign_in:\n  provider: {issuer: %q, client_id: gateway, name_claim: sub}\n  groups: [{group: leads, role: admin}, {group: staff}]\n", p.url)
}

// signIn goes on from the page that asks for that.
func (p *provider) signIn(at tab, name, group string) tab {
	at.t.Helper()
	p.next.Store(&person{name, group})
	return at.open(at.link("Sign in with"))
}
