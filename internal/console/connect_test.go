package console_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
)

// locked starts a gateway with the server own, on which each has an account, and the server team, with one for all.
func locked(t *testing.T, config string, args ...string) *gateway {
	t.Parallel()
	server := oauthtest.Start(t, oauthtest.Options{SameOrigin: true})
	g := start(t, config+fmt.Sprintf("mcpServers: {own: {url: %q}, team: {url: %[1]q, oauth: {shared: true}}}", server.URL), args...)
	g.AwaitState("own", "needs_login")
	g.AwaitState("team", "needs_login")
	return g
}

func (p tab) toConnect(server string) tab {
	p.t.Helper()
	p = p.open(home + "/connect")
	return p.open(p.link("Connect " + server))
}

// connect goes through the server's login, and back to the console.
func (p tab) connect() tab {
	p.t.Helper()
	p = p.press("connect").says(200, "Connected")
	return p.open(p.link("Go to the console")).isAt(home + "/connect")
}

func TestMembersConnectAndDisconnectOnlyTheirOwnAccounts(t *testing.T) {
	idp := newProvider(t)
	g := locked(t, idp.config())
	ann, client := idp.signIn(g.visit("/"), "ann", "staff").lacks("YOUR_KEY", "team"), g.signIn(g.Key)
	ann = ann.toConnect("own").connect().says(200, "own connected")
	client.open("").says(200, "own not connected").post("", url.Values{"token": {client.token()}, "do": {"disconnect"}, "target": {"own"}})
	client = client.toConnect("own").connect()
	equal(t, g.User(gatewaytest.Client{}).Call("ext_own_whoami", ""), "first")
	client.press("disconnect").says(200, "The account is disconnected.", "own not connected")
	g.api("GET ~/accounts", "").Want(t, "accounts 0 holder", `"ann"`)
	ann.press("disconnect")
	g.api("GET ~/accounts", "").Want(t, "accounts", `[]`)
}

func TestAnAdministratorStaysSignedInWhileShowingWhoseAccountItIs(t *testing.T) {
	idp := newProvider(t)
	g := locked(t, idp.config())
	idp.next.Store(&person{"ann", "staff"})
	key := g.api("POST ~/keys", `{"name":"laptop"}`)
	var p tab
	for _, who := range [][2]string{{"ann", ""}, {"laptop", key.Text("key")}} {
		p = g.admin("/connect").says(200, "It will ask for your client key").toConnect("own").says(403, "needs your client key")
		p = p.press("sign-in", "key", who[1]).says(200, "Signed in as "+who[0]).connect().says(200, "own connected")
		p.open(home+"/access/keys").says(200, "administrator Sign out")
	}
	g.api("DELETE ~/keys/"+key.Text("id"), "")
	p.open("").says(200, "It will ask for your client key")

	p = p.toConnect("team").connect().says(200, "team connected the whole workspace's")
	equal(t, g.User(gatewaytest.Client{}).Call("ext_team_whoami", ""), "first")
	p.press("disconnect").says(200, "team not connected")
}

func TestAnAdministratorElsewhereIsAMemberByTheirClientKey(t *testing.T) {
	g := locked(t, "")
	g.api("POST /workspaces", `{"name":"other"}`)
	p := g.signIn(g.api("POST /workspaces/other/keys", `{"name":"k","role":"admin"}`).Text("key"))
	p = p.open("/connect/default/own").press("connect", "key", g.Key).connect().says(200, "own connected")
	p.open(home + "/servers").says(403)
	p.open("/connect/default/team").says(403)
	p.open("/w/other/servers").says(200)
}

func TestWithNoAuthTheConsoleNeedsItsLinkAndAccountsNoKey(t *testing.T) {
	g := locked(t, "", "--no-auth")
	g.visit(home + "/connect").isAt("/sign-in")
	p := g.visit(g.firstLink()).toConnect("own").connect().says(200, "own connected", "no key").lacks("YOUR_KEY")
	equal(t, g.User(gatewaytest.Client{}).Call("ext_own_whoami", ""), "first")
	p.press("disconnect").says(200, "own not connected")
}
