package gateway_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestEachRequestHasOneRecord(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, _ := governed(t, f, `members: {ann: {}}
rules:
  - {name: cards, pattern: 'card-\d', action: redact}
  - {name: closed, tools: [task], action: deny}
  - {name: kept, when: 'has(args.keep)', action: allow, keep_arguments: true}`)
		key := manage(t, g, "POST", "/keys", `{"name":"laptop","member":"ann"}`)
		c.Key = key.Text("key")
		p, use := g.Peer(c, ""), uses("s")
		p.Call("tools/list", "")
		p.Call("tools/call", run.With("arguments", `{"a":1}`))
		p.Call("tools/call", run.With("arguments", `{"keep":"card-1"}`))
		for _, method := range []string{"prompts/get", "resources/read", "completion/complete"} {
			p.Call(method, use[method])
		}
		subscribe(p, "ext+s+doc:a")
		for _, name := range []string{"ext_s_fail", "ext_s_task", "ext_s_none", "gateway_status"} {
			p.Call("tools/call", jsonf(`{"name":%q}`, name))
		}
		records := wantRecords(t, g,
			`{"action":"tools/call","server":"s","tool":"run","decision":"allow","outcome":"ok","rule":null,"arguments":null}`,
			`{"tool":"run","rule":"kept","arguments":{"keep":"[redacted]"}}`,
			`{"action":"prompts/get","server":"s","target":"greet","outcome":"ok"}`,
			`{"action":"resources/read","server":"s","target":"doc:a","outcome":"ok"}`,
			`{"action":"completion/complete","target":"greet","outcome":"ok"}`,
			`{"action":"resources/subscribe","target":"doc:a","outcome":"ok"}`,
			`{"tool":"fail","decision":"allow","outcome":"error"}`,
			`{"server":"s","tool":"task","decision":"deny","rule":"closed","outcome":"refused"}`,
			`{"tool":"ext_s_none","decision":"invalid","outcome":"refused"}`,
			`{"tool":"gateway_status","outcome":"ok"}`)
		for i, r := range records {
			r.Want(t, "caller", `"ann"`)
			r.Want(t, "key", key.At("id"))
			if i < 5 && (r.At("duration_ms") == "" || r.At("request_bytes") == "" || r.At("response_bytes") == "") {
				t.Errorf("a measure is missing from %s", r)
			}
		}
	})
}

func TestEarlyRefusalsHaveTheirRecords(t *testing.T) {
	t.Parallel()
	g, o := governed(t, mcptest.ModernHTTP, "limits: {max_message_size: 1MiB}")
	m, l := g.Peer(modern, ""), g.Peer(legacy, "")
	var want []JSON
	expect := func(action string, s *gatewaytest.Stream, more JSON) {
		t.Helper()
		if response := s.Response(); response.At("error") == "" {
			t.Errorf("%s: got %s", action, response)
		}
		want = append(want, more.With("action", jsonf("%q", action)).With("decision", `"invalid"`).With("outcome", `"refused"`))
	}
	for _, p := range []*gatewaytest.Peer{m, l} {
		expect("tools/call", p.Start("tools/call", run.With("requestState", `"made up"`)), `{"server":"s","tool":"run"}`)
		expect("tools/call", p.Start("tools/call", run.With("Name", `"x"`)), "")
		expect("tools/list", p.Start("tools/list", `{"cursor":"2"}`), "")
		expect("tasks/get", p.Start("tasks/get", `{"taskId":"7"}`), "")
		expect("request", p.Start("key.create", ""), `{"target":"key.create"}`)
		expect("request", p.Send(`{`), "")
		expect("request", p.Send(`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`), "")
		expect("request", p.Send(JSON(strings.Repeat(" ", 1<<20+1))), "")
	}
	expect("tools/call", m.Start("tools/call", run, `"`+wire.MetaLogLevel+`":"loud"`), "")
	expect("subscriptions/listen", m.Start("subscriptions/listen", ""), "")
	expect("resources/subscribe", l.Start("resources/subscribe", ""), "")
	expect("tools/call", l.As(wire.LatestLegacy, "unknown").Start("tools/call", run), "")
	expect("connect", g.Peer(Client{Path: "/mcp/none"}, "").Start("tools/list", ""), "")
	wantRecords(t, g, want...)
	o.wantGot(t, 0)
}

func TestASubscriptionThatFailsLateKeepsItsOneRecord(t *testing.T) {
	t.Parallel()
	var tries atomic.Int64
	late := make(chan struct{})
	g := start(t, mcptest.LegacyHTTP, Script{Capabilities: `{"resources":{"subscribe":true}}`, Methods: Methods{
		"resources/subscribe": func(*Call) JSON {
			if <-late; tries.Add(1) == 1 {
				return gatewaytest.Failure(-1, "not yet", "")
			}
			return "{}"
		},
	}})
	if subscribe(g.Peer(modern, ""), "ext+s+doc:a") == nil {
		t.Error("it was not granted")
	}
	close(late)
	mcptest.Eventually(t, "it is tried again", func() bool { return tries.Load() == 2 })
	wantRecords(t, g, `{"action":"resources/subscribe"}`)
}

func TestNothingIsSentWhileTheLogCannotBeWritten(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, o := governed(t, f, "limits: {key: {concurrency: 1}}")
		p := g.Peer(c, "")
		storetest.Exec(t, g.Place(), `CREATE TRIGGER broken BEFORE INSERT ON audit_journal BEGIN SELECT RAISE(FAIL, 'disk full'); END`,
			`ALTER TABLE audit_journal ADD CONSTRAINT broken CHECK (false) NOT VALID`)
		for method, params := range uses("s") {
			wantRefusal(t, p.Call(method, params), "unavailable", "audit log")
		}
		if subscribe(p, "ext+s+doc:a") != nil {
			t.Error("subscribed")
		}
		o.wantGot(t, 0)
		storetest.Exec(t, g.Place(), `DROP TRIGGER broken`, `ALTER TABLE audit_journal DROP CONSTRAINT broken`)
		wantDone(t, p.Call("tools/call", run))
		wantRecords(t, g, `{"tool":"run","outcome":"ok"}`)
	})
}
