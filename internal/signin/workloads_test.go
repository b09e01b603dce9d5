package signin_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/signin"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

var job = claims{"sub": "repo:acme/app"}

func (i *issuer) workload(more string) string {
	return fmt.Sprintf("sign_in:\n  workloads: {ci: {issuer: %q, audience: gateway, subjects: ['repo:acme/*'], %s}}\n", i.url, more)
}

func TestAWorkloadsJWTIsCheckedInFull(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := start(t, i.workload("toolset: few, groups_claim: env")+`toolsets: {few: {servers: [a]}}
rules: [{name: no-staging, groups: [staging], tools: [touch], action: deny}]`)
	good := i.sign(i.key, job, claims{"aud": []string{"other", "gateway"}, "env": "staging"})
	u := g.as(good)
	equal(t, [3]bool{u.Sees("ext_a_echo"), u.Sees("ext_a_touch"), u.Sees("ext_b_echo")}, [3]bool{true})
	equal(t, g.as(i.sign(i.key, job)).Sees("ext_a_touch"), true)
	u.Call("ext_a_echo", "")
	g.records("tools/call")[0].Want(t, "caller", `"ci:repo:acme/app"`)
	equal(t, g.do("GET", "/api/v1/me", "", "Authorization", "Bearer "+good).status, 401)

	for _, c := range []struct {
		change claims
		why    string
	}{
		{claims{"iss": i.url + "/"}, "issuer"},
		{claims{"aud": "other"}, "audience"},
		{claims{"aud": nil}, "audience"},
		{claims{"sub": "repo:evil/app"}, "subject"},
		{claims{"sub": nil}, "subject"},
		{claims{"exp": time.Now().Add(-time.Second).Unix()}, "expired"},
		{claims{"exp": nil}, "expired"},
		{claims{"nbf": time.Now().Add(10 * time.Minute).Unix()}, "not valid yet"},
	} {
		g.refuses(i.sign(i.key, job, c.change), c.why)
	}
	forged := newKey(t)
	forged.KeyID = i.key.KeyID
	g.refuses(i.sign(forged, job), "signature")
	public, _ := i.key.Public().MarshalJSON()
	g.refuses(i.sign(jose.JSONWebKey{Key: public, KeyID: i.key.KeyID, Algorithm: "HS256"}, job), "asymmetric")
	g.refuses(base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))+"."+strings.Split(good, ".")[1]+".", "asymmetric")
	g.keeps("eyJ")
}

func TestAnIssuersKeysAreFollowedWithoutHammeringIt(t *testing.T) {
	i := newIssuer(t)
	i.down.Store(true)
	g := start(t, i.workload(""))
	flood := func() {
		for range 50 {
			g.refuses(i.sign(newKey(t), job), "")
		}
	}
	rotate := func() { i.change(func() { i.key = newKey(t) }) }
	g.refuses(i.sign(i.key, job), "cannot be reached")
	flood()
	i.down.Store(false)
	for range 2 { // for discovery, and for the keys
		signin.Skip(t, 5*time.Second)
		flood()
	}
	g.admits(i.sign(i.key, job))
	rotate()
	signin.Skip(t, 5*time.Second)
	flood()
	token := i.sign(i.key, job)
	g.admits(token)
	if n := i.keyFetches.Load(); n > 10 {
		t.Errorf("the keys were fetched %d times", n)
	}

	i.down.Store(true)
	signin.Skip(t, 10*time.Minute)
	g.admits(token)
	i.down.Store(false)
	rotate()
	signin.Skip(t, 10*time.Minute)
	g.refuses(token, "signature") // though no new key was ever shown
}

func TestAWorkloadsStreamsLastWhileItBringsNewJWTs(t *testing.T) {
	i := newIssuer(t)
	g := start(t, i.workload("jwks_url: "+i.url+"/keys"))
	signin.Skip(t, 10*time.Minute) // the overtime
	soon := claims{"exp": time.Now().Add(4 * time.Second).Unix()}
	renewing := g.Peer(gatewaytest.Client{Key: i.sign(i.key, job, soon), Version: wire.LatestLegacy}, "")
	kept, renewed := renewing.Get(), i.sign(i.key, job)
	g.admits(renewed)
	g.stream(i.sign(i.key, soon, claims{"sub": "repo:acme/idle"})).Rest()

	// Other sign-in settings are none of its business either.
	g.WriteConfig(g.servers + i.workload("jwks_url: "+i.url+"/keys") + "  clients: {new: {redirect_uris: ['" + callback + "']}}")
	mcptest.Eventually(t, "the edit holds", func() bool { return g.do("GET", g.authorizePath(params{"client_id": "new"}), "").status == 200 })
	g.Peer(gatewaytest.Client{Key: renewed}, "").As(wire.LatestLegacy, renewing.Header.Get(wire.HeaderSession)).
		Call("tools/call", `{"name":"ext_a_grow","arguments":{"text":"more"}}`).Want(t, "error", "")
	kept.Until("notifications/tools/list_changed")

	g.WriteConfig(g.servers)
	kept.Rest()
	g.refuses(renewed, "issuer")
}
