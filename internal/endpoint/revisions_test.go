package endpoint_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestResultSuitsTheClientsRevision(t *testing.T) {
	t.Parallel()
	g := startScript(t, mcptest.ModernHTTP, Script{Run: func(c *Call) JSON {
		if c.Params.At("arguments") != "" {
			return `{"resultType":"complete","content":[],"structuredContent":[1]}`
		}
		return `{"resultType":"complete","content":[{"type":"resource_link","name":"n","uri":"a:b"},{"type":"audio","data":"","mimeType":"audio/wav"}]}`
	}})
	for asked, want := range map[string]struct{ version, types string }{
		"2024-11-05": {"2024-11-05", "text text"},
		"2025-03-26": {"2025-03-26", "text audio"},
		"2025-06-18": {"2025-06-18", "resource_link audio"},
		"2025-11-25": {"2025-11-25", "resource_link audio"},
		"2024-01-01": {"2025-11-25", "resource_link audio"},
	} {
		p := g.Peer(Client{Version: asked}, "")
		p.Welcome.Want(t, "protocolVersion", jsonf("%q", want.version))
		result := p.Call("tools/call", run).At("result")
		if got := result.Text("content 0 type") + " " + result.Text("content 1 type"); got != want.types || !strings.Contains(string(result), "ext+s+a:b") {
			t.Errorf("%s got %s", asked, result)
		}
		p.Call("tools/call", run.With("arguments", "{}")).Want(t, "result", `{"content":[{"type":"text","text":"[1]"}]}`)
	}
	g.Peer(modern, "").Call("tools/call", run.With("arguments", "{}")).Want(t, "result structuredContent", "[1]")
}

func TestEachEraHasItsOwnMethods(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Servers{}.YAML())
	for _, method := range []string{"ping", "initialize", "logging/setLevel", "resources/subscribe"} {
		wantStatus(t, g.Peer(modern, "").Start(method, ""), http.StatusNotFound).Response().WantError(t, wire.CodeMethodNotFound, method)
	}
	p := g.Peer(legacy, "")
	p.Call("ping", "").Want(t, "result", "{}")
	for _, method := range []string{"server/discover", "subscriptions/listen", "tasks/get"} {
		wantStatus(t, p.Start(method, ""), http.StatusOK).Response().WantError(t, wire.CodeMethodNotFound, "")
	}
}

func TestBatchesAreForOldRevisionsOnly(t *testing.T) {
	t.Parallel()
	config := only(inquirer(mcptest.ModernHTTP).Start(t, mcptest.ModernHTTP))
	g := gatewaytest.Start(t, config)
	const ping, notice = `{"jsonrpc":"2.0","id":"p","method":"ping"}`, `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	old := Client{Version: wire.LastBatching}
	for _, p := range []*Peer{g.Peer(old, canAll), gatewaytest.StartPipe(t, config).Peer(old, canAll)} {
		answers := p.Send(jsonf("[%s,%s,7]", ping, notice)).Next()
		answers.Want(t, "0", `{"jsonrpc":"2.0","id":"p","result":{}}`)
		answers.At("1").WantError(t, wire.CodeInvalidRequest, "must be a JSON object")
		answers.Want(t, "2", "")

		s := p.Send(jsonf(`[{"jsonrpc":"2.0","id":2,"method":"tools/call","params":%s}]`, inquire(1, askRoots)))
		p.Answer(s.Until("roots/list"), `{"roots":[]}`)
		s.Next().Want(t, "0 result answers q0 roots", "[]")

		p.Send("[]").Next().WantError(t, wire.CodeInvalidRequest, "")
		p.Send(jsonf("[%s%s]", strings.Repeat(ping+",", 100), ping)).Next().WantError(t, wire.CodeInvalidRequest, "at most 100")
	}
	wantStatus(t, g.Peer(old, "").Send("["+notice+"]"), http.StatusAccepted)
	for _, c := range eras {
		wantStatus(t, g.Peer(c, "").Send("["+ping+"]"), http.StatusBadRequest).Next().WantError(t, wire.CodeInvalidRequest, c.Version+" has no batches")
	}
}

func TestUnknownRevisionIsRefusedWithTheKnownOnes(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Servers{}.YAML())
	p := g.Peer(legacy, "")
	p.Header.Set(wire.HeaderMethod, "tools/list")
	for _, version := range []string{"1999-01-01", "2999-01-01", "latest"} {
		p.Header.Set(wire.HeaderVersion, version)
		for _, s := range []*gatewaytest.Stream{
			p.Start("tools/list", ""),
			p.Start("tools/list", "", string(jsonf(`%q:%q,%q:{}`, wire.MetaVersion, version, wire.MetaCapabilities))),
			p.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`),
		} {
			response := wantStatus(t, s, http.StatusBadRequest).Next()
			response.WantError(t, wire.CodeUnsupportedVersion, version)
			response.Want(t, "error data supported 0", jsonf("%q", wire.Modern))
		}
	}
}
