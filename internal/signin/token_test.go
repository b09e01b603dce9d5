package signin_test

import (
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/signin"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

const otherClient = "sign_in: {clients: {other: {redirect_uris: ['" + callback + "']}}}\n"

func TestAWrongTokenRequestIsRefusedAndSpendsNothing(t *testing.T) {
	t.Parallel()
	g := start(t, otherClient)
	code, elsewhere := g.code(g.Key, params{"resource": g.URL + "/mcp/a"}), start(t, "")
	for _, c := range []struct{ name, value, want string }{
		{"code_verifier", verifier + "x", "invalid_grant"},
		{"code_verifier", "", "invalid_request"},
		{"redirect_uri", callback + "/x", "invalid_grant"},
		{"client_id", "other", "invalid_grant"},
		{"code", code[1:], "invalid_grant"},
		{"code", elsewhere.code(elsewhere.Key, nil), "invalid_grant"},
		{"resource", "https://elsewhere.example/mcp/a", "invalid_target"},
		{"resource", g.URL + "/mcp/b", "invalid_target"},
		{"resource", g.URL + "/mcp", "invalid_target"},
		{"grant_type", "password", "unsupported_grant_type"},
		{"grant_type", "", "invalid_request"},
		{"grant_type", "refresh_token", "invalid_request"},
	} {
		g.redeem(code, params{c.name: c.value}).refused(t, 400, c.want)
	}
	g.redeem(code, params{"client_id": "nobody"}).refused(t, 401, "invalid_client")
	g.do("POST", "/oauth/token", "client_id=other&client_id=other").refused(t, 400, "invalid_request")

	tokens := g.redeem(code, params{"redirect_uri": "", "scope": "anything"})
	equal(t, tokens.header.Get("Cache-Control"), "no-store")
	tokens.Want(t, "expires_in", "900")
	equal(t, g.ping(tokens.access(), "/mcp/a").status, 200)
	g.refresh(tokens, params{"client_id": "other"}).refused(t, 400, "invalid_grant")
	g.refresh(tokens, params{"resource": g.URL + "/mcp"}).refused(t, 400, "invalid_target")
	g.keeps(code, verifier, g.Key, tokens.access(), tokens.Text("refresh_token"))
}

func TestATokenWorksOnlyAsItselfAndForItsAudience(t *testing.T) {
	t.Parallel()
	g, elsewhere := start(t, ""), start(t, "")
	code := g.code(g.Key, params{"resource": g.URL + "/mcp/"})
	tokens := g.redeem(code, params{"resource": g.URL})
	g.admits(tokens.access())
	equal(t, g.ping(tokens.access(), "/mcp/b").status, 200)
	elsewhere.refuses(tokens.access(), "not issued by this gateway")
	equal(t, g.do("GET", "/api/v1/me", "", "Authorization", "Bearer "+tokens.access()).status, 401)
	equal(t, g.do("POST", "/mcp?access_token="+tokens.access(), "").status, 401)

	refresh := tokens.Text("refresh_token")
	for _, other := range []string{code, "mcpga_" + code, refresh, strings.Replace(refresh, "mcpgr_", "mcpga_", 1)} {
		g.refuses(other, "")
	}
	g.refresh(tokens, params{"refresh_token": strings.Replace(tokens.access(), "mcpga_", "mcpgr_", 1)}).refused(t, 400, "invalid_grant")

	narrow := g.refresh(tokens, params{"resource": g.URL + "/mcp/a"})
	equal(t, g.ping(narrow.access(), "/mcp/a").status, 200)
	equal(t, g.ping(narrow.access(), "/mcp/b").status, 401)
	g.refuses(narrow.access(), "audience")
	g.admits(g.refresh(narrow, nil).access())
	g.keeps(code, refresh[6:], tokens.access()[6:], narrow.access()[6:])
}

func TestAReusedCodeEndsItsSignIn(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	code := g.code(g.Key, nil)
	tokens := g.redeem(code, nil)
	g.Restart()
	g.redeem(code, params{"code_verifier": "a thief's"}).refused(t, 400, "invalid_grant")
	g.admits(tokens.access())
	for range 2 {
		g.redeem(code, nil).refused(t, 400, "invalid_grant")
	}
	g.refuses(tokens.access(), "revoked")
	equal(t, len(g.records("signin.revoke")), 1)
}

func TestCodesAndTokensExpire(t *testing.T) {
	g := start(t, "")
	code, tokens := g.code(g.Key, nil), g.signIn(g.Key)
	signin.Skip(t, 2*time.Minute)
	g.redeem(code, nil).refused(t, 400, "invalid_grant")
	g.admits(tokens.access())
	signin.Skip(t, 13*time.Minute)
	g.refuses(tokens.access(), "expired")
	tokens = g.refresh(tokens, nil)
	g.admits(tokens.access())
	signin.Skip(t, 366*24*time.Hour)
	g.refresh(tokens, nil).refused(t, 400, "invalid_grant")
}

func TestRefreshTokensRotateWithAGrace(t *testing.T) {
	g := start(t, "")
	first, all := g.signIn(g.Key), make([]answer, 20)
	var refreshes sync.WaitGroup
	for i := range all {
		refreshes.Go(func() { all[i] = g.refresh(first, nil) })
	}
	refreshes.Wait()
	for _, tokens := range all {
		g.admits(tokens.access())
	}
	signin.Skip(t, time.Minute)
	latest := g.refresh(all[7], nil) // whichever the client kept
	stream := g.stream(latest.access())

	signin.Skip(t, 31*time.Second)
	g.refresh(all[3], nil).refused(t, 400, "invalid_grant")
	stream.Rest()
	g.refuses(latest.access(), "revoked")
	g.refresh(latest, nil).refused(t, 400, "invalid_grant")
	contains(t, g.records("signin.revoke")[0], "replaced refresh token")
}

func TestRevokingEitherTokenEndsTheSignInAndItsStreams(t *testing.T) {
	t.Parallel()
	g := start(t, otherClient)
	revoke := func(client, token string) answer {
		return g.do("POST", "/oauth/revoke", encode(params{"client_id": client, "token": token}, nil))
	}
	bystander := g.signIn(g.Key)
	for _, kind := range []string{"access_token", "refresh_token"} {
		tokens := g.signIn(g.Key)
		revoke("other", tokens.Text(kind)).refused(t, 400, "invalid_grant")
		modern, legacy := g.stream(tokens.access()), g.Peer(gatewaytest.Client{Key: tokens.access(), Version: wire.LatestLegacy}, "").Get()
		for range 2 {
			equal(t, revoke(g.client, tokens.Text(kind)).status, 200)
		}
		modern.Rest()
		legacy.Rest()
		g.refuses(tokens.access(), "revoked")
		g.refresh(tokens, nil).refused(t, 400, "invalid_grant")
	}
	equal(t, revoke(g.client, g.Key).status, 200)
	g.admits(bystander.access())
	g.admits(g.Key)
}

func TestASignInAndItsSessionSurviveARefreshAndARestart(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	tokens := g.signIn(g.Key)
	session := g.Peer(gatewaytest.Client{Key: tokens.access(), Version: wire.LatestLegacy}, "").Header.Get(wire.HeaderSession)
	resume := func(token string) int {
		return g.Peer(gatewaytest.Client{Key: token}, "").As(wire.LatestLegacy, session).Start("tools/list", "").Status
	}
	tokens = g.refresh(tokens, nil)
	equal(t, resume(tokens.access()), 200)
	g.Restart()
	equal(t, resume(tokens.access()), 200)
	equal(t, resume(g.refresh(tokens, nil).access()), 200)
	equal(t, resume(g.signIn(g.NewKey()).access()), 404)
}

func TestASignInIsGovernedAsItsKeyIs(t *testing.T) {
	t.Parallel()
	const people = "members: {ann: {role: admin}}\ntoolsets: {few: {servers: [a]}}\n"
	g := start(t, people)
	key := g.api("POST /keys", `{"name":"k","member":"ann","groups":["interns"],"toolset":"few","limit":{"rate":"3/day"},"expires_in":"10m"}`)
	tokens, code := g.signIn(key.Text("key")), g.code(key.Text("key"), nil)
	if left, _ := strconv.Atoi(string(tokens.At("expires_in"))); left < 500 || left > 600 {
		t.Errorf("the token lasts %d seconds, want what is left of the key's 600", left)
	}
	g.WriteConfig(g.servers + people + `approvals: {wait: 10ms}
rules:
  - {name: by-group, groups: [interns], tools: [touch], action: deny}
  - {name: by-id, callers: ["` + key.Text("id") + `"], tools: [grow], action: deny}
  - {name: held, tools: [whoami], action: approve}`)
	g.Restart()

	u := g.as(tokens.access())
	equal(t, [4]bool{u.Sees("ext_a_echo"), u.Sees("ext_b_echo"), u.Sees("ext_a_touch"), u.Sees("ext_a_grow")}, [4]bool{true})
	u.Call("ext_a_whoami", "")
	held := g.api("GET /approvals", "").Text("approvals 0 id")
	status, _ := g.API(g.NewKey("--admin", "--member", "ann"), "POST", "/workspaces/default/approvals/"+held+"/approve", "{}")
	equal(t, status, 403)
	for range 3 {
		g.as(key.Text("key")).Call("ext_a_echo", "")
	}
	contains(t, u.Call("ext_a_echo", ""), "3/day")

	created := g.records("signin.create")[0]
	created.Want(t, "caller", `"ann"`)
	contains(t, created.At("detail"), key.Text("id"))
	g.records("tools/call")[0].Want(t, "key", created.At("key"))

	stream := g.stream(tokens.access())
	g.api("DELETE /keys/"+key.Text("id"), "")
	stream.Rest()
	contains(t, g.records("key.revoke")[0], created.Text("key"))
	g.Restart()
	g.refuses(tokens.access(), "revoked")
	g.refresh(tokens, nil).refused(t, 400, "invalid_grant")
	g.redeem(code, nil).refused(t, 400, "invalid_grant")
}

func TestASignInExpiresWithItsKey(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	tokens := g.signIn(g.api("POST /keys", `{"name":"k","expires_in":"4s"}`).Text("key"))
	g.stream(tokens.access()).Rest()
	mcptest.Eventually(t, "the token stops", func() bool { return !g.works(tokens.access()) })
	g.refresh(tokens, nil).refused(t, 400, "invalid_grant")
}

func TestTheOldestSignInMakesWay(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	oldest, second := g.signIn(g.Key), g.signIn(g.Key)
	for range 49 {
		g.signIn(g.Key)
	}
	g.refuses(oldest.access(), "revoked")
	g.admits(second.access())
}

func TestSignInsThatEndedLongAgoAreForgottenAndTakeNoKeysPlace(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	live := g.signIn(g.Key)
	g.Stop()
	stopped, _, err := app.Open(t.Context(), app.Options{Config: config.Source{Path: g.Config}, Data: g.Data, Database: g.Database, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	must(t, stopped.Registry.Change(t.Context(), audit.Record{}, func(e *workspace.Edit) error {
		key := identity.Key{ID: "old-key", Workspace: "default", Role: identity.Client, Expires: time.Now().Add(-25 * time.Hour)}
		signIn := key
		signIn.ID, signIn.ClientID = "old-sign-in", g.client
		return errors.Join(e.AddKey(identity.StoredKey{Key: key}), e.AddKey(identity.StoredKey{Key: signIn}))
	}))
	equal(t, stopped.Registry.Keys.Count("default"), 2)
	must(t, stopped.Close())
	g.Restart()
	mcptest.Eventually(t, "it is forgotten", func() bool { return !strings.Contains(string(g.api("GET /keys", "")), "old-sign-in") })
	g.Restart()
	contains(t, g.api("GET /keys", ""), "old-key")
	g.admits(live.access())
}

func TestStrangersGetFewRecords(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	for range 300 {
		g.refuses("mcpga_nonsense", "not issued")
	}
	_, records := g.API(g.Admin, "GET", "/audit/export", "")
	if n := strings.Count(string(records), `"authenticate"`); n < 100 || n > 105 {
		t.Errorf("300 refusals got %d records, want the first 100", n)
	}
	g.keeps("nonsense")
}
