package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

var library = Script{
	Capabilities: `{"tools":{},"prompts":{},"resources":{},"completions":{}}`,
	Run:          seen(`{"content":[{"type":"resource_link","name":"a","uri":"file:///a"},{"type":"text","text":"file:///a"}]}`),
	Methods: Methods{
		"prompts/list":             always(`{"prompts":[{"name":"greet"}]}`),
		"prompts/get":              seen(`{"messages":[{"role":"user","content":{"type":"resource","resource":{"uri":"file:///a","text":"A"}}}]}`),
		"resources/list":           always(`{"resources":[{"name":"a","uri":"file:///a"},{"name":"forged","uri":"ext+t+file:///a"}]}`),
		"resources/templates/list": always(`{"resourceTemplates":[{"name":"any","uriTemplate":"file:///{path}"}]}`),
		"completion/complete":      seen(`{"completion":{"values":["a"]}}`),
		"resources/read": func(c *Call) JSON {
			switch uri := c.Params.At("uri"); {
			case uri == `"file:///cached"`:
				return `{"contents":[],"resultType":"complete","ttlMs":60000,"cacheScope":"public"}`
			case uri != `"file:///none"`:
				return seen(jsonf(`{"contents":[{"uri":%s,"text":"A"}]}`, uri))(c)
			case c.Header.Get(wire.HeaderVersion) == wire.Modern:
				return gatewaytest.Failure(wire.CodeInvalidParams, "not found", `{"uri":"file:///none"}`)
			}
			return gatewaytest.Failure(wire.CodeResourceNotFound, "not found", `{"uri":"file:///none"}`)
		},
	},
}

func TestNamesAndURIsAreNamespacedOnlyAmongSeveralServers(t *testing.T) {
	acrossEras(t, library, func(t *testing.T, g *gatewaytest.Gateway, c Client) {
		for _, view := range []struct {
			client     Client
			name, mark string
		}{{c, "ext_s_", "ext+s+"}, {direct(c), "", ""}} {
			p := g.Peer(view.client, "")
			prompt, uri, template := jsonf(`"%sgreet"`, view.name), jsonf(`"%sfile:///a"`, view.mark), jsonf(`"%sfile:///{path}"`, view.mark)

			p.Call("prompts/list", "").Want(t, "result prompts 0 name", prompt)
			got := p.Call("prompts/get", jsonf(`{"name":%s}`, prompt))
			got.Want(t, "result seen name", `"greet"`)
			got.Want(t, "result messages 0 content resource uri", uri)

			got = p.Call("resources/list", "")
			got.Want(t, "result resources 0 uri", uri)
			got.Want(t, "result resources 1 uri", jsonf(`"%sext+t+file:///a"`, view.mark))
			p.Call("resources/templates/list", "").Want(t, "result resourceTemplates 0 uriTemplate", template)
			got = p.Call("resources/read", jsonf(`{"uri":%s}`, uri))
			got.Want(t, "result seen uri", `"file:///a"`)
			got.Want(t, "result contents 0 uri", uri)

			got = p.Call("tools/call", jsonf(`{"name":"%srun","arguments":{"link":%s},"task":{}}`, view.name, uri))
			got.Want(t, "result seen arguments link", `"file:///a"`)
			got.Want(t, "result seen task", "")
			got.Want(t, "result content 0 uri", uri)
			got.Want(t, "result content 1 text", `"file:///a"`)

			p.Call("completion/complete", jsonf(`{"ref":{"type":"ref/prompt","name":%s}}`, prompt)).Want(t, "result seen ref name", `"greet"`)
			p.Call("completion/complete", jsonf(`{"ref":{"type":"ref/resource","uri":%s}}`, template)).Want(t, "result seen ref uri", `"file:///{path}"`)
		}
	})
}

func TestMissingResourceHasTheCodeOfTheClientsEra(t *testing.T) {
	acrossEras(t, library, func(t *testing.T, g *gatewaytest.Gateway, c Client) {
		code := wire.CodeResourceNotFound
		if c.Version == wire.Modern {
			code = wire.CodeInvalidParams
		}
		for _, uri := range []JSON{`"ext+s+file:///none"`, `"ext+t+file:///a"`, `"file:///a"`} {
			got := g.Peer(c, "").Call("resources/read", jsonf(`{"uri":%s}`, uri))
			got.WantError(t, code, "not found")
			got.Want(t, "error data uri", uri)
		}
	})
}

func TestCacheHintsArePrivateAndForModernClients(t *testing.T) {
	acrossEras(t, library, func(t *testing.T, g *gatewaytest.Gateway, c Client) {
		p := g.Peer(c, "")
		check := func(response, ttl JSON) {
			t.Helper()
			scope, kind := JSON(`"private"`), JSON(`"complete"`)
			if c.Version != wire.Modern {
				ttl, scope, kind = "", "", ""
			}
			response.Want(t, "error", "")
			response.Want(t, "result ttlMs", ttl)
			response.Want(t, "result cacheScope", scope)
			response.Want(t, "result resultType", kind)
		}
		for _, kind := range wire.Kinds {
			check(p.Call(kind.Method, ""), "5000")
		}
		check(p.Call("resources/read", `{"uri":"ext+s+file:///a"}`), "0")
		check(p.Call("resources/read", `{"uri":"ext+s+file:///cached"}`), "60000")
	})
}

func TestRequestReachesOnlyTheServerItNames(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, Servers{
		"s": library.Start(t, mcptest.ModernHTTP),
		"t": Script{Capabilities: `{"tools":{},"resources":{}}`, Run: seen(`{"content":[],"from":"t"}`)}.Start(t, mcptest.ModernHTTP),
	}.YAML())
	p := g.Peer(modern, "")
	got := p.Call("tools/call", `{"name":"ext_t_run","arguments":{"link":"ext+s+file:///a"}}`)
	got.Want(t, "result from", `"t"`)
	got.Want(t, "result seen arguments link", `"ext+s+file:///a"`)
	p.Call("resources/read", `{"uri":"ext+s+ext+t+file:///a"}`).Want(t, "result seen uri", `"ext+t+file:///a"`)
	p.Call("prompts/get", `{"name":"ext_t_greet"}`).WantError(t, wire.CodeInvalidParams, "unknown prompt")
	g.Peer(direct(modern), "").Call("tools/call", `{"name":"ext_t_run"}`).WantError(t, wire.CodeInvalidParams, "unknown tool")

	// The gateway declares completions for s, so it must have some answer for t.
	p.Call("completion/complete", `{"ref":{"type":"ref/resource","uri":"ext+t+a:{b}"}}`).Want(t, "result completion values", "[]")
}

func TestMirroredArgumentsAreCheckedAndSentAsHeaders(t *testing.T) {
	t.Parallel()
	g := start(t, mcptest.ModernHTTP, Script{
		Methods: Methods{"tools/list": always(`{"tools":[{"name":"run","inputSchema":{"type":"object","properties":{
			"in":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}}}]}`)},
		Run: func(c *Call) JSON {
			return jsonf(`{"content":[],"name":%q,"region":%q}`, c.Header.Get(wire.HeaderName), c.Header.Get("Mcp-Param-Region"))
		},
	})
	params := run.With("arguments", `{"in":{"region":"é"}}`)
	const encoded = "=?base64?w6k=?="

	p := g.Peer(modern, "")
	for _, wrong := range [][]string{nil, {"e"}, {encoded, encoded}} {
		p.Header["Mcp-Param-Region"] = wrong
		s := p.Start("tools/call", params)
		if s.Response().WantError(t, wire.CodeHeaderMismatch, "Mcp-Param-Region"); s.Status != http.StatusBadRequest {
			t.Errorf("status = %d", s.Status)
		}
	}
	p.Header.Set("Mcp-Param-Region", encoded)
	p.Call("tools/call", run).WantError(t, wire.CodeHeaderMismatch, "Mcp-Param-Region")

	old := g.Peer(legacy, "")
	old.Header.Set("Mcp-Param-Region", "ignored")
	for _, p := range []*gatewaytest.Peer{p, old} {
		got := p.Call("tools/call", params)
		got.Want(t, "result name", `"run"`)
		got.Want(t, "result region", `"`+encoded+`"`)
		// A server that ignores case would act on another value than the header's.
		for _, arguments := range []JSON{`{"in":{"region":"é","Region":"us"}}`, `{"in":{"region":"é"},"IN":{"region":"us"}}`} {
			p.Call("tools/call", run.With("arguments", arguments)).WantError(t, wire.CodeInvalidParams, "only by case")
		}
	}
}

func TestServersErrorPassesWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery-staple"
	server := Script{Run: func(c *Call) JSON {
		return gatewaytest.Failure(42, "bad key "+c.Header.Get("X-Key"), jsonf(`{"key":%q,"n":9007199254740993}`, c.Header.Get("X-Key")))
	}}.Start(t, mcptest.ModernHTTP)
	server.Headers = map[string]string{"X-Key": secret}
	got := gatewaytest.Start(t, Servers{"s": server}.YAML()).Peer(modern, "").Call("tools/call", run)
	got.WantError(t, 42, "bad key")
	if got.Want(t, "error data n", "9007199254740993"); strings.Contains(string(got), secret) {
		t.Errorf("got %s", got)
	}
}
