package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestOnlyWhatIsCarriedIsAdvertised(t *testing.T) {
	script := Script{
		Capabilities: `{"resources":{"subscribe":true},"logging":{},"tasks":{"list":{}},"experimental":{"x":{}},"extensions":{"x/y":{}}}`,
		Methods:      Methods{"tools/list": always(`{"tools":[]}`)},
	}
	acrossEras(t, script, func(t *testing.T, g *gatewaytest.Gateway, c Client) {
		const own = `"resources":{"listChanged":true,"subscribe":true},"logging":{}`
		describe(g, direct(c)).Want(t, "capabilities", "{"+own+"}")
		describe(g, c).Want(t, "capabilities", `{"tools":{"listChanged":true},`+own+"}")
		g.Peer(direct(c), "").Call("prompts/list", "").WantError(t, wire.CodeMethodNotFound, "offers no prompts")
	})
}

func TestInstructionsSayWhoseTheyAre(t *testing.T) {
	t.Parallel()
	g := start(t, mcptest.LegacyHTTP, Script{Methods: Methods{"initialize": always(
		`{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"own","version":"2"},"instructions":"One.\r\nTwo.\u2028Three."}`)}})
	for _, c := range []Client{modern, legacy} {
		if got := describe(g, direct(c)).Text("instructions"); got != "One.\r\nTwo.\u2028Three." {
			t.Errorf("alone, the instructions are %q", got)
		}
		if got := describe(g, c).Text("instructions"); !strings.Contains(got, `Server "s" says`) || !strings.HasSuffix(got, "\n> One.\n> Two.\n> Three.") {
			t.Errorf("among others, the instructions are %q", got)
		}
	}
	describe(g, direct(legacy)).Want(t, "serverInfo name", `"own"`)
	describe(g, direct(modern)).Want(t, "_meta "+wire.MetaServerInfo+" name", `"own"`)
	describe(g, legacy).Want(t, "serverInfo name", `"mcp-gateway"`)
}

func TestFailingServerIsNamedEverywhere(t *testing.T) {
	t.Parallel()
	locked := mcptest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	g := gatewaytest.Start(t, Servers{"s": {URL: locked}}.YAML())
	p := g.Peer(modern, "")

	got := p.Call("tools/call", run)
	got.Want(t, "result isError", "true")
	got.Want(t, "result _meta mcp-gateway/failure", `{"server":"s","reason":"auth_required","may_have_run":false}`)
	p.Call("resources/read", `{"uri":"ext+s+a:b"}`).WantError(t, wire.CodeInternal, `"s"`)
	p.Call("tools/list", "").Want(t, "result _meta mcp-gateway/failing", `["s"]`)
	p.Call("tools/call", `{"name":"gateway_status"}`).Want(t, "result structuredContent servers 0 reason", `"auth_required"`)
	g.Peer(direct(legacy), "").Call("tools/list", "").WantError(t, wire.CodeInternal, `"s"`)

	// A handshake is not repeated, so it allows for whatever the server turns out to offer.
	welcome := describe(g, legacy)
	if welcome.Want(t, "capabilities prompts listChanged", "true"); !strings.Contains(welcome.Text("instructions"), "failing: s.") {
		t.Errorf("got %s", welcome)
	}
}
