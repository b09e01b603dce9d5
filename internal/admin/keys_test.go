package admin_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestWhateverEndsAKeyEndsItsStreamsAndCalls(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		request string
		end     func(g gateway, ids ...string)
	}{
		"expiry": {`"expires_in":"4s"`, func(gateway, ...string) {}},
		"revocation": {`"member":"stored"`, func(g gateway, ids ...string) {
			for _, id := range ids {
				g.want(204, "DELETE "+team+"/keys/"+id, "")
			}
		}},
		"removal":               {`"member":"stored"`, func(g gateway, _ ...string) { g.want(204, "DELETE "+team+"/members/stored", "") }},
		"removal from the file": {`"member":"declared"`, func(g gateway, _ ...string) { g.WriteConfig(`egress: {allow: ["127.0.0.1"]}`) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := mcptest.Start(t, mcptest.ModernHTTP).URL
			g := start(t, "workspaces: {team: {members: {declared: {role: admin}}}}\negress: {allow: [127.0.0.1]}")
			g.want(201, "POST "+team+"/servers", `{"name":"a","url":%q}`, url)
			g.want(200, "PUT "+team+"/members/stored", `{"role":"admin"}`)
			client := g.want(201, "POST "+team+"/keys", `{"name":"k",%s}`, c.request)
			admin := g.want(201, "POST "+team+"/keys", `{"name":"k","role":"admin",%s}`, c.request)

			tail, err := g.HTTPClient(admin.Text("key")).Get(g.URL + api.Prefix + team + "/audit/tail")
			if err != nil || tail.StatusCode != http.StatusOK {
				t.Fatal(tail, err)
			}
			defer tail.Body.Close()
			legacy := g.Peer(gatewaytest.Client{Key: client.Text("key"), Version: wire.LatestLegacy}, "")
			modern := g.Peer(gatewaytest.Client{Key: client.Text("key")}, "")
			streams := []*gatewaytest.Stream{legacy.Get(), modern.Start("subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`)}
			for _, peer := range []*gatewaytest.Peer{legacy, modern} {
				call := peer.Start("tools/call", `{"name":"ext_a_hang","arguments":{}}`, `"progressToken":1`)
				call.Until("notifications/progress")
				streams = append(streams, call)
			}

			c.end(g, client.Text("id"), admin.Text("id"))
			for i, stream := range streams {
				if stream.Rest(); stream.Status != 200 {
					t.Errorf("stream %d had the status %d", i, stream.Status)
				}
			}
			if _, err := io.ReadAll(tail.Body); err == nil {
				t.Error("the tail ended as if it were whole")
			}
			if g.works(admin.Text("key")) || modern.Start("tools/list", "").Status != 401 {
				t.Error("a key still works")
			}
			other := g.User(gatewaytest.Client{Key: g.NewKey("-w", "team")})
			mcptest.Eventually(t, "the server's calls are cancelled", func() bool { return other.Call("ext_a_cancelled", "") == "2" })
		})
	}
}

func TestAnAdministratorsKeyFollowsItsMembersRole(t *testing.T) {
	t.Parallel()
	g := start(t, "members: {ann: {role: admin}}")
	g.want(200, "PUT "+first+"/members/bob", `{"role":"admin"}`)
	ann, bob, bobsAgent := g.NewKey("--admin", "--member", "ann"), g.NewKey("--admin", "--member", "bob"), g.NewKey("--member", "bob")
	g.want(200, "PUT "+first+"/members/bob", `{}`)
	if !g.works(ann) || g.works(bob) || !g.User(gatewaytest.Client{Key: bobsAgent}).Sees("gateway_status") {
		t.Error("it is not exactly the demoted member's administrator's key that has stopped")
	}
	g.WriteConfig("members: {ann: {}}")
	mcptest.Eventually(t, "the file's demotion holds", func() bool { return !g.works(ann) })

	g.WriteConfig("members: {}")
	mcptest.Eventually(t, "the member is gone", func() bool { return !strings.Contains(g.Run("members", "list"), "ann") })
	if g.want(200, "PUT "+first+"/members/ann", `{"role":"admin"}`); g.works(ann) {
		t.Error("a new member has a namesake's key")
	}
}

func TestAKeyWhoseToolsetLeavesTheFileSeesNothing(t *testing.T) {
	t.Parallel()
	servers := gatewaytest.Servers{"a": {URL: newWitness(t, "read").url}}.YAML()
	g := start(t, "%stoolsets: {few: {tools: [read]}}", servers)
	u := g.User(gatewaytest.Client{Key: g.NewKey("--toolset", "few")})
	if !u.Sees("ext_a_read") {
		t.Fatal("the tool is not listed")
	}
	g.WriteConfig(servers)
	mcptest.Eventually(t, "the tool is hidden", func() bool { return !u.Sees("ext_a_read") })
}
