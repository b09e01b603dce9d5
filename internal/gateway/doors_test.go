package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

var lists = []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"}

// subscribe subscribes in either era, and returns the stream of updates, or nil if it is refused.
func subscribe(p *gatewaytest.Peer, uri string) *gatewaytest.Stream {
	if p.Welcome != "" {
		if p.Call("resources/subscribe", jsonf(`{"uri":%q}`, uri)).At("error") != "" {
			return nil
		}
		return p.Get()
	}
	s := p.Start("subscriptions/listen", jsonf(`{"notifications":{"resourceSubscriptions":[%q]}}`, uri))
	if s.Next().At("params notifications resourceSubscriptions") == "" {
		s.Close()
		return nil
	}
	return s
}

func TestAServerOutOfReachIsNowhereToBeSeen(t *testing.T) {
	t.Parallel()
	hidden, open := newOffice(t, mcptest.ModernHTTP, "hush"), newOffice(t, mcptest.ModernHTTP, "public")
	g := gatewaytest.Start(t, Servers{"s": hidden.Entry, "open": open.Entry, "hush": {URL: mcptest.Listen(t, http.NotFoundHandler())}}.YAML()+`
toolsets: {narrow: {servers: [open]}}
members: {ann: {toolset: narrow}}
rules: [{name: keep-out, groups: [guests], servers: [s, hush], action: deny}]`)
	g.AwaitState("s", fleet.Healthy)
	g.AwaitState("hush", fleet.Failing)
	g.Peer(modern, "").Call("tools/list", "").Want(t, "result _meta mcp-gateway/failing", `["hush"]`)
	for _, flags := range [][]string{{"--toolset", "narrow"}, {"--member", "ann"}, {"--groups", "guests"}} {
		key := g.NewKey(flags...)
		for _, version := range []string{wire.Modern, wire.LatestLegacy} {
			c := Client{Version: version, Key: key}
			p := g.Peer(c, "")
			shown := []JSON{describe(g, c), p.Call("tools/call", `{"name":"gateway_status"}`)}
			for _, method := range lists {
				shown = append(shown, p.Call(method, ""))
			}
			for _, m := range shown {
				if !strings.Contains(string(m), "open") || strings.Contains(string(m), "hush") || strings.Contains(string(m), "ext_s_") {
					t.Errorf("%v: got %s", flags, m)
				}
			}
			// It answers just as a server that does not exist.
			for method, params := range uses("s") {
				got, absent := p.Call(method, params), p.Call(method, uses("zzz")[method])
				if got.At("error") == "" || string(got) != strings.ReplaceAll(string(absent), "zzz", "s") {
					t.Errorf("%v: got %s, and for no server %s", flags, got, absent)
				}
			}
			if subscribe(p, "ext+s+doc:a") != nil {
				t.Errorf("%v: subscribed", flags)
			}
			if s := g.Peer(Client{Key: key, Path: "/mcp/s"}, "").As(version, "").Start("tools/list", ""); s.Status != http.StatusNotFound {
				t.Errorf("%v: /mcp/s answered %d", flags, s.Status)
			}
			// Another server's mark means nothing in arguments.
			p.Call("tools/call", `{"name":"ext_open_run","arguments":{"uri":"ext+s+doc:a"}}`)
			open.got()[len(open.got())-1].Want(t, "params arguments uri", `"ext+s+doc:a"`)
		}
	}
	hidden.wantGot(t, 0)
}

func TestWhatIsDeniedOfAServerHasNoOtherDoor(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, o := governed(t, f, `rules:
  - {name: never-true, when: 'has(args.vip)', action: deny}
  - {name: closed, tools: [run], prompts: [greet], resources: ["doc:*"], action: deny}`)
		for server, c := range map[string]Client{"s": c, "": direct(c)} {
			p, use := g.Peer(c, ""), uses(server)
			for _, method := range lists {
				if m := p.Call(method, ""); m.At("result") == "" || strings.Contains(string(m), "hush") {
					t.Errorf("got %s", m)
				}
			}
			for method, params := range use {
				wantRefusal(t, p.Call(method, params), "deny", "closed")
			}
			template := strings.Replace(use["resources/read"].Text("uri"), ":a", ":{x}", 1)
			wantRefusal(t, p.Call("completion/complete", jsonf(`{"ref":{"type":"ref/resource","uri":%q}}`, template)), "deny", "closed")
			if subscribe(p, use["resources/read"].Text("uri")) != nil {
				t.Error("subscribed")
			}
		}
		o.wantGot(t, 0)
	})
}

func TestArgumentsCannotSlipPastACondition(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, o := governed(t, f, `rules: [{name: big, tools: [run], when: 'args.amount > 5 || args.?uri.orValue("") == "doc:a"', action: deny}]`)
		p := g.Peer(c, "")
		for _, arguments := range []JSON{
			`{"amount":6}`, `{"\u0061mount":6}`, `{"amount":1,"Amount":6}`, `{"AMOUNT":6}`, `{"amount":"6"}`, `{}`, `null`, `{"amount":1,"uri":"ext+s+doc:a"}`,
		} {
			wantRefusal(t, p.Call("tools/call", run.With("arguments", arguments)), "deny", "big")
		}
		p.Call("tools/call", run.With("arguments", `{"amount":1}`).With("Arguments", `{"amount":6}`)).WantError(t, wire.CodeInvalidParams, "Arguments")
		o.wantGot(t, 0)
		wantDone(t, p.Call("tools/call", run.With("arguments", `{"amount":5}`)))
	})
}

func TestATaskIsClosedToOthersAndWithItsTool(t *testing.T) {
	t.Parallel()
	g, o := governed(t, mcptest.ModernHTTP, "")
	owner, other := g.Peer(modern, asksAndTasks), g.Peer(Client{Key: g.NewKey()}, asksAndTasks)
	id := owner.Call("tools/call", `{"name":"ext_s_task"}`).At("result taskId")
	task := jsonf(`{"taskId":%s}`, id)
	other.Call("tasks/get", task).WantError(t, wire.CodeInvalidParams, "not found")
	setRules(t, g, `{"name":"closed","tools":["task"],"action":"deny"}`)
	for _, method := range []string{"tasks/get", "tasks/update", "tasks/cancel"} {
		wantRefusal(t, owner.Call(method, task), "deny", "closed")
	}
	owner.Start("subscriptions/listen", jsonf(`{"notifications":{"taskIds":[%s]}}`, id)).Next().Want(t, "params notifications", "{}")
	o.wantGot(t, 1)
}

func TestANewRuleSilencesAnOlderSubscription(t *testing.T) {
	t.Parallel()
	for _, c := range []Client{modern, legacy} {
		g, o := governed(t, mcptest.ModernHTTP, "")
		s := subscribe(g.Peer(c, ""), "ext+s+doc:a")
		o.updates <- `{"uri":"doc:a"}`
		s.Until(wire.MethodUpdated).Want(t, "params uri", `"ext+s+doc:a"`)
		setRules(t, g, `{"name":"closed","resources":["doc:a"],"action":"deny"}`)
		o.updates <- `{"uri":"doc:a"}`
		o.updates <- `{"uri":"doc:a/below"}`
		s.Until(wire.MethodUpdated).Want(t, "params uri", `"ext+s+doc:a/below"`)
	}
}

func TestClientsHearOfChangesToTheirOwnListsOnly(t *testing.T) {
	t.Parallel()
	for _, c := range []Client{modern, legacy} {
		g := gatewaytest.Start(t, Servers{"s": newOffice(t, mcptest.ModernHTTP, "hush").Entry, "other": mcptest.Start(t, mcptest.ModernHTTP)}.YAML()+
			"toolsets: {narrow: {servers: [s]}}")
		c.Key = g.NewKey("--toolset", "narrow")
		p, s := g.Peer(c, ""), (*gatewaytest.Stream)(nil)
		if p.Call("tools/list", ""); c.Version == wire.Modern {
			s = p.Start("subscriptions/listen", `{"notifications":{"toolsListChanged":true,"promptsListChanged":true}}`)
			s.Next()
		} else {
			s = p.Get()
		}
		u := g.User(modern)
		u.Call("ext_other_grow", "more")
		mcptest.Eventually(t, "the other server has changed", func() bool {
			return strings.Contains(string(g.Peer(modern, "").Call("tools/list", "")), "ext_other_more")
		})
		setRules(t, g, `{"name":"a","tools":["other/*"],"action":"deny"}`)
		setRules(t, g, `{"name":"b","prompts":["greet"],"action":"deny"}`)
		s.Next().Want(t, "method", `"notifications/prompts/list_changed"`)
		setRules(t, g, `{"name":"c","prompts":["greet"],"tools":["run"],"action":"deny"}`)
		s.Next().Want(t, "method", `"notifications/tools/list_changed"`)
	}
}
