package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestEachRateHoldsForItsOwnScopeAndSaysWhenToRetry(t *testing.T) {
	t.Parallel()
	for scope, spared := range map[string]struct{ otherKey, otherServer bool }{"key": {otherKey: true}, "server": {otherServer: true}, "workspace": {}} {
		o := newOffice(t, mcptest.ModernHTTP, "hush")
		servers := Servers{"s": o.Entry, "b": o.Entry}.YAML()
		g := gatewaytest.Start(t, fmt.Sprintf("%slimits: {%s: {rate: 4/h}}\nworkspaces:\n  other:\n    %s", servers, scope, servers))
		for method, params := range uses("s") {
			g.Peer(modern, "").Call(method, params).Want(t, "error", "")
		}
		for _, c := range []Client{modern, legacy} {
			p := g.Peer(c, "")
			for method, params := range uses("s") {
				var wait int
				fmt.Sscan(string(wantRefusal(t, p.Call(method, params), "limit", "this "+scope+" (4/h)").At("retry_after_ms")), &wait) //nolint:errcheck // it stays 0
				if wait < 800_000 || wait > 900_000 {
					t.Errorf("%s: retry after %d ms, want nearly 15 minutes", scope, wait)
				}
			}
			wantRefusal(t, g.Peer(direct(c), "").Call("tools/call", uses("")["tools/call"]), "limit", "Try again in 1")
			if subscribe(p, "ext+s+doc:a") != nil {
				t.Errorf("%s: subscribed", scope)
			}
		}
		o.wantGot(t, 4)
		runs := func(key, server string) bool {
			return g.Peer(Client{Key: key}, "").Call("tools/call", uses(server)["tools/call"]).Text("result content 0 text") == "done hush"
		}
		if runs(g.NewKey(), "s") != spared.otherKey || runs(g.Key, "b") != spared.otherServer || !runs(g.NewKey("--workspace", "other"), "s") {
			t.Errorf("%s: the limit holds for the wrong calls", scope)
		}
	}
}

func TestAPermitIsReleasedHoweverACallEnds(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, _ := governed(t, f, impatient+`rules:
  - {name: a, when: 'has(args.deny)', action: deny}
  - {name: b, when: 'has(args.confirm)', action: confirm}
  - {name: c, when: 'has(args.approve)', action: approve}
  - {name: d, prompts: [greet], pattern: hush, action: deny}`)
		c.Key = g.NewKey("--concurrency", "1")
		p := g.Peer(c, asksAndTasks)
		for _, params := range []JSON{run, ask, `{"name":"ext_s_fail"}`, `{"name":"ext_s_none"}`,
			run.With("arguments", `{"deny":1}`), run.With("arguments", `{"confirm":1}`), run.With("arguments", `{"approve":1}`)} {
			converse(p, "tools/call", params, accept)
			wantDone(t, p.Call("tools/call", run))
		}
		wantRefusal(t, p.Call("prompts/get", uses("s")["prompts/get"]), "deny", "did run")
		subscribe(p, "ext+s+doc:a")
		wantDone(t, p.Call("tools/call", run))
	})
}

func TestACancelledCallMakesRoom(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, Servers{"s": mcptest.Start(t, mcptest.ModernHTTP)}.YAML()+"limits: {server: {concurrency: 1}}")
	p := g.Peer(modern, "")
	s := p.Start("tools/call", `{"name":"ext_s_hang"}`, `"progressToken":1`)
	s.Next()
	wantRefusal(t, p.Call("tools/call", `{"name":"ext_s_echo"}`), "limit", "1 at once").Want(t, "retry_after_ms", "1000")
	s.Close()
	mcptest.Eventually(t, "there is room", func() bool { return p.Call("tools/call", `{"name":"ext_s_echo"}`).At("result isError") == "" })
	clientRecords(g)[0].Want(t, "outcome", `"cancelled"`)
}

func TestOnlySoManyCallsWaitForAPerson(t *testing.T) {
	t.Parallel()
	g, _ := governed(t, mcptest.ModernHTTP, confirming)
	p := g.Peer(modern, asksAndTasks)
	var state JSON
	for range 200 {
		state = p.Call("tools/call", run).At("result requestState")
	}
	wantRefusal(t, p.Call("tools/call", run), "limit", "wait for a person")
	wantDone(t, p.Call("tools/call", run.With("requestState", state).With("inputResponses", `{"1":`+accept+`}`)))
	wantDone(t, <-inBackground(p, run))
}

func TestARestoredSubscriptionObeysTheLimitAndIsRecorded(t *testing.T) {
	t.Parallel()
	g, o := governed(t, mcptest.ModernHTTP, "")
	p := g.Peer(legacy, "")
	for _, uri := range []JSON{`{"uri":"ext+s+doc:a"}`, `{"uri":"ext+s+doc:b"}`} {
		p.Call("resources/subscribe", uri).Want(t, "result", "{}")
	}
	manage(t, g, "PATCH", "/settings", `{"limits":{"key":{"rate":"1/s"}}}`)
	g.Restart()
	g.AwaitState("s", fleet.Healthy)
	p.Call("ping", "")
	mcptest.Eventually(t, "both are back", func() bool { return len(o.got()) == 4 })
	if text := fmt.Sprint(clientRecords(g)); strings.Count(text, `"decision":"allow"`) != 4 || strings.Count(text, `"decision":"limit"`) > 1 {
		t.Errorf("got %s", text)
	}
}
