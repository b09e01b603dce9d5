package gateway_test

import (
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	withTasks JSON = `{"tools":{},"elicitation":{},"extensions":{"` + wire.ExtensionTasks + `":{}}}`
	apps      JSON = `{"mimeTypes":["text/html;profile=mcp-app"]}`
	withApps       = `{"tools":{},"resources":{},"extensions":{"` + wire.ExtensionApps + `":` + apps + `}}`
)

var worker = Script{
	Capabilities: withTasks,
	Run:          seen(`{"resultType":"task","taskId":"7","status":"working"}`),
	Methods: Methods{
		"tasks/get": func(c *Call) JSON {
			return seen(jsonf(`{"taskId":"7","header":%q,"status":"input_required",
				"inputRequests":{"q":{"method":"elicitation/create","params":{"message":"Sure?"}}}}`, c.Header.Get(wire.HeaderName)))(c)
		},
		"tasks/update": seen("{}"),
		"tasks/cancel": seen("{}"),
		// It ends the stream as soon as it has reported the task's end.
		"subscriptions/listen": func(c *Call) JSON {
			tag := jsonf(`{%q:%s}`, wire.MetaSubscriptionID, c.ID)
			if c.Params.At("notifications taskIds") != `["7"]` {
				return gatewaytest.Failure(wire.CodeInvalidParams, "no such task", "")
			}
			c.Notify("notifications/subscriptions/acknowledged", jsonf(`{"notifications":{"taskIds":["7"]},"_meta":%s}`, tag))
			c.Notify("notifications/tasks", jsonf(`{"taskId":"7","status":"completed","result":{"content":[{"type":"resource_link","uri":"a:b"}]},"_meta":%s}`, tag))
			return "{}"
		},
	},
}

func TestTasksAreCarriedUnderTheirServersName(t *testing.T) {
	t.Parallel()
	g := start(t, mcptest.ModernHTTP, worker)
	for _, view := range []struct {
		client     Client
		tool, asks JSON
	}{{modern, run, `"[s] Sure?"`}, {direct(modern), `{"name":"run"}`, `"Sure?"`}} {
		describe(g, view.client).Want(t, "capabilities extensions "+wire.ExtensionTasks, "{}")
		p := g.Peer(view.client, withTasks)

		got := p.Call("tools/call", view.tool)
		got.Want(t, "result resultType", `"task"`)
		id := got.At("result taskId")
		task := jsonf(`{"taskId":%s}`, id)
		got.Want(t, "result seen _meta "+wire.MetaCapabilities, withTasks)

		got = p.Call("tasks/get", task)
		got.Want(t, "result taskId", id)
		got.Want(t, "result header", `"7"`)
		got.Want(t, "result inputRequests q params message", view.asks)

		got = p.Call("tasks/update", task.With("inputResponses", `{"q":{"action":"decline"}}`))
		got.Want(t, "result seen taskId", `"7"`)
		got.Want(t, "result seen inputResponses q action", `"decline"`)
		p.Call("tasks/cancel", task).Want(t, "result seen taskId", `"7"`)
	}
	for _, guess := range []JSON{`{"taskId":"7"}`, `{"taskId":"ext+s+7"}`} {
		g.Peer(modern, withTasks).Call("tasks/get", guess).WantError(t, wire.CodeInvalidParams, "not found")
	}
}

func TestTasksLastNewsIsNotLostWithItsStream(t *testing.T) {
	t.Parallel()
	p := start(t, mcptest.ModernHTTP, worker).Peer(modern, withTasks)
	id := p.Call("tools/call", run).At("result taskId")
	for range 20 {
		s := p.Start("subscriptions/listen", jsonf(`{"notifications":{"taskIds":[%s,"ext+s+8","7"]}}`, id))
		s.Next().Want(t, "params notifications", jsonf(`{"taskIds":[%s]}`, id))
		news := s.Until("notifications/tasks").At("params")
		news.Want(t, "taskId", id)
		news.Want(t, "result content 0 uri", `"ext+s+a:b"`)
		news.Want(t, "_meta "+wire.MetaSubscriptionID, "1")
		s.Response().Want(t, "result resultType", `"complete"`)
	}
}

func TestTasksAreOnlyForModernClientsThatDeclareThem(t *testing.T) {
	t.Parallel()
	script := worker
	script.Run = seen(`{"content":[]}`)
	g := start(t, mcptest.ModernHTTP, script)
	p := g.Peer(modern, "")
	for _, method := range []string{"tasks/get", "tasks/update", "tasks/cancel", "subscriptions/listen"} {
		p.Call(method, `{"taskId":"ext+s+7","notifications":{"taskIds":["ext+s+7"]}}`).WantError(t, wire.CodeMissingCapability, wire.ExtensionTasks)
	}
	p = g.Peer(legacy, withTasks)
	p.Welcome.Want(t, "capabilities extensions", "")
	p.Call("tools/call", run).Want(t, "result seen _meta "+wire.MetaCapabilities+" extensions", "{}")
}

func TestAppsKeepTheirSchemeAndCapability(t *testing.T) {
	declared := make(chan JSON, 16) // by each legacy session
	script := Script{Capabilities: withApps, Run: seen(`{"content":[]}`), Methods: Methods{
		"tools/list":     always(`{"tools":[{"name":"run","inputSchema":{"type":"object"},"_meta":{"ui":{"resourceUri":"ui://chart/app"}}}]}`),
		"resources/read": func(c *Call) JSON { return seen(jsonf(`{"contents":[{"uri":%s,"text":""}]}`, c.Params.At("uri")))(c) },
		"initialize": func(c *Call) JSON {
			declared <- c.Params.At("capabilities")
			return jsonf(`{"protocolVersion":%q,"capabilities":%s}`, wire.LatestLegacy, withApps)
		},
	}}
	acrossEras(t, script, func(t *testing.T, g *gatewaytest.Gateway, c Client) {
		describe(g, c).Want(t, "capabilities extensions "+wire.ExtensionApps, apps)
		for capabilities, want := range map[JSON]JSON{withApps: apps, "{}": ""} {
			told := g.Peer(c, capabilities).Call("tools/call", run).At("result seen _meta " + wire.MetaCapabilities)
			for len(declared) > 0 {
				told = <-declared
			}
			told.Want(t, "extensions "+wire.ExtensionApps, want)
		}

		const uri = `"ui://ext+s+chart/app"`
		p := g.Peer(c, withApps)
		p.Call("tools/list", "").Want(t, "result tools 1 _meta ui resourceUri", uri)
		got := p.Call("resources/read", `{"uri":`+uri+`}`)
		got.Want(t, "result seen uri", `"ui://chart/app"`)
		got.Want(t, "result contents 0 uri", uri)
	})
}
