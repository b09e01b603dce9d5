package oauth_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
)

func TestCheckNamesTheFieldToCorrect(t *testing.T) {
	for _, tc := range []struct {
		settings oauth.Settings
		field    string
	}{
		{oauth.Settings{}, ""},
		{oauth.Settings{ClientID: "a", Issuer: "https://id.example/t", Resource: "api://crm"}, ""},
		{oauth.Settings{Grant: oauth.TokenExchange, SubjectToken: "hidden"}, ""},
		{oauth.Settings{Grant: "password"}, "grant"},
		{oauth.Settings{SubjectToken: "hidden"}, "grant"},
		{oauth.Settings{ClientSecret: "hidden"}, "client_id"},
		{oauth.Settings{Grant: oauth.ClientCredentials, ClientID: "a"}, "client_secret"},
		{oauth.Settings{ClientID: "a", PrivateKey: "hidden"}, "private_key"},
		{oauth.Settings{Grant: oauth.TokenExchange}, "subject_token"},
		{oauth.Settings{Issuer: "id.example"}, "issuer"},
		{oauth.Settings{Resource: "https://crm.example#"}, "resource"},
	} {
		err := tc.settings.Check()
		bad, _ := errors.AsType[*invalid.Error](err)
		if (err == nil) != (tc.field == "") || err != nil && (bad == nil || bad.Field != tc.field || strings.Contains(err.Error(), "hidden")) {
			t.Errorf("%+v gave %v, want the field %q", tc.settings, err, tc.field)
		}
	}
}

func TestChallengesAreReadAsServersWriteThem(t *testing.T) {
	for _, tc := range []struct {
		status  int
		headers []string
		want    oauth.Challenge
		ok      bool
	}{
		{401, nil, oauth.Challenge{}, true},
		{401, []string{`Bearer realm="`}, oauth.Challenge{}, true},
		{401, []string{`Basic realm="a, b", bearer Scope="x y", resource_metadata=https://m.example`}, oauth.Challenge{MetadataURL: "https://m.example", Scopes: []string{"x", "y"}}, true},
		{401, []string{`Negotiate abc==`, `Bearer realm="", scope="x"`}, oauth.Challenge{Scopes: []string{"x"}}, true},
		{401, []string{`Bearer scope="` + strings.Repeat("x ", 5000) + `"`}, oauth.Challenge{}, true},
		{403, []string{`Bearer error="insufficient_scope", scope="x"`}, oauth.Challenge{Scopes: []string{"x"}, Insufficient: true}, true},
		{403, []string{`Bearer`}, oauth.Challenge{}, false},
		{200, []string{`Bearer error="insufficient_scope"`}, oauth.Challenge{}, false},
	} {
		got, ok := oauth.ChallengeOf(&http.Response{StatusCode: tc.status, Header: http.Header{"Www-Authenticate": tc.headers}})
		if ok != tc.ok || !cmp.Equal(got, tc.want, cmpopts.EquateEmpty()) {
			t.Errorf("%d %.80q gave %+v, %t", tc.status, tc.headers, got, ok)
		}
	}
}

func TestTheMetadataDocumentDescribesAPublicClient(t *testing.T) {
	self := oauth.Self{RedirectURI: "https://gateway.example/callback", MetadataURL: "https://gateway.example/client.json"}
	var got map[string]any
	if err := json.Unmarshal(oauth.MetadataDocument(self), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]any{
		"client_id": self.MetadataURL, "client_name": "mcp-gateway", "application_type": "web", "redirect_uris": []any{self.RedirectURI},
		"grant_types": []any{"authorization_code", "refresh_token"}, "response_types": []any{"code"}, "token_endpoint_auth_method": "none",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEachKindOfKeySignsAnAssertionForTheIssuer(t *testing.T) {
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	_, edKey, _ := ed25519.GenerateKey(rand.Reader)
	ecBytes, _ := x509.MarshalECPrivateKey(ecKey)
	edBytes, _ := x509.MarshalPKCS8PrivateKey(edKey)
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	up := oauthtest.Start(t, oauthtest.Options{})
	up.Intercept("/token", func(w http.ResponseWriter, r *http.Request) {
		oauthtest.Reply(w, http.StatusOK, oauthtest.Fields{"access_token": r.PostFormValue("client_assertion")})
	})
	for text, key := range map[string]crypto.Signer{
		encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)):         rsaKey,
		encode("EC PARAMETERS", []byte{1}) + encode("EC PRIVATE KEY", ecBytes): ecKey,
		strings.ReplaceAll(encode("PRIVATE KEY", edBytes), "\n", "\r\n"):       edKey,
	} {
		agent := oauth.Agent{URL: up.URL, HTTP: oauthtest.Guard(up).Client(), Settings: oauth.Settings{Grant: oauth.ClientCredentials, ClientID: "me", PrivateKey: text}}
		offer, err := agent.Discover(t.Context(), oauth.Challenge{})
		if err = errors.Join(err, agent.Settings.Check()); err != nil {
			t.Fatal(err)
		}
		client, _ := agent.Client(offer, oauth.Self{})
		token, _ := agent.ServiceToken(t.Context(), client, nil)
		signed, err := jwt.ParseSigned(token.Access, []jose.SignatureAlgorithm{jose.RS256, jose.ES384, jose.EdDSA})
		if err != nil {
			t.Fatal(err)
		}
		var claims jwt.Claims
		if err := errors.Join(signed.Claims(key.Public(), &claims), claims.Validate(jwt.Expected{Issuer: "me", Subject: "me", AnyAudience: []string{up.Issuer}})); err != nil {
			t.Errorf("%T: %v", key, err)
		}
	}
}
