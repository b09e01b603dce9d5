package gateway_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// everyMethod has the methods of all revisions' schemas, whoever may send them,
// and those of the Tasks extension.
var everyMethod = strings.Fields(`completion/complete elicitation/create initialize logging/setLevel ping
	prompts/get prompts/list resources/list resources/read resources/subscribe resources/templates/list
	resources/unsubscribe roots/list sampling/createMessage server/discover subscriptions/listen
	tasks/cancel tasks/get tasks/list tasks/result tasks/update tools/call tools/list
	notifications/cancelled notifications/elicitation/complete notifications/initialized notifications/message
	notifications/progress notifications/prompts/list_changed notifications/resources/list_changed
	notifications/resources/updated notifications/roots/list_changed notifications/subscriptions/acknowledged
	notifications/tasks notifications/tasks/status notifications/tools/list_changed`)

func TestNoMethodReachesAWorkspaceWithAnothersKeyOrAnAdministrators(t *testing.T) {
	t.Parallel()
	// One workspace has nothing. Another has a member of the victim's name and a server
	// of the same name and origin, so that the victim's IDs get as far as they can.
	victim, twin, mux := newOffice(t, mcptest.ModernHTTP, "hush"), newOffice(t, mcptest.ModernHTTP, "public"), http.NewServeMux()
	mux.Handle("/victim", victim.handler)
	mux.Handle("/twin", twin.handler)
	g := gatewaytest.Start(t, fmt.Sprintf(`mcpServers: {s: {url: "%s/victim"}}
members: {ann: {}}
rules: [{name: sure, tools: [run], action: confirm}]
workspaces: {bare: {}, twin: {mcpServers: {s: {url: "%[1]s/twin"}}, members: {ann: {}}}}`, mcptest.Listen(t, mux)))
	g.Key = g.NewKey("--member", "ann")
	keys := map[string]string{
		"bare": g.NewKey("--workspace", "bare"), "twin": g.NewKey("--workspace", "twin", "--member", "ann"),
		"gateway's administrator": g.Admin, "workspace's administrator": g.NewKey("--admin"),
	}
	for path, server := range map[string]string{"/mcp": "s", "/mcp/s": ""} {
		// The victim has a session with an open question, a waiting call, a server's state and a task.
		session, own := g.Peer(Client{Version: wire.LastBatching, Path: path}, asksAndTasks), g.Peer(Client{Path: path}, asksAndTasks)
		use := uses(server)
		tool := func(name string) JSON { return JSON(strings.Replace(string(use["tools/call"]), "run", name, 1)) }
		pending := session.Start("tools/call", tool("run"))
		asked := pending.Until("elicitation/create")
		resumed := func(name, key string) JSON {
			return tool(name).With("requestState", own.Call("tools/call", tool(name)).At("result requestState")).With("inputResponses", jsonf(`{%q:%s}`, key, accept))
		}
		rounds, task := []JSON{resumed("run", "1"), resumed("ask", "q")}, own.Call("tools/call", tool("task")).At("result taskId")
		uri := use["resources/read"].At("uri")
		anything := jsonf(`{"uri":%s,"taskId":%s,"requestId":1,"level":"debug","protocolVersion":%q,"capabilities":{},`+
			`"notifications":{"toolsListChanged":true,"resourceSubscriptions":[%[1]s],"taskIds":[%[2]s]}}`, uri, task, wire.LatestLegacy)
		paramsOf := func(method string) []JSON {
			if method == "tools/call" {
				return append([]JSON{tool("run"), `{"name":"gateway_status"}`}, rounds...)
			}
			return []JSON{cmp.Or(use[method], anything)}
		}
		before := len(victim.got())

		for who, key := range keys {
			for _, as := range []struct{ version, session string }{
				{wire.Modern, ""}, {wire.LastBatching, ""}, {wire.LastBatching, session.Header.Get(wire.HeaderSession)},
			} {
				p := g.Peer(Client{Path: path, Key: key}, asksAndTasks).As(as.version, as.session)
				check := func(what string, s *gatewaytest.Stream) {
					t.Helper()
					m := s.Next()
					s.Close()
					turnedAway := s.Status == http.StatusUnauthorized || s.Status == http.StatusNotFound
					if strings.Contains(string(m), "hush") ||
						m.At("params notifications taskIds") != "" || strings.HasPrefix(what, "tasks/") && m.At("result") != "" ||
						!turnedAway && (as.session != "" || strings.HasSuffix(who, "administrator")) && what != "initialize" ||
						who == "bare" && (strings.Contains(string(m.At("result")), "ext_s_") || m.At("result structuredContent servers 0") != "") {
						t.Errorf("%s, %s, %v: %s got %d %s", who, path, as, what, s.Status, m)
					}
				}
				var batch []string
				for _, method := range everyMethod {
					for _, params := range paramsOf(method) {
						if message := jsonf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params); strings.HasPrefix(method, "notifications/") {
							check(method, p.Send(message))
						} else {
							check(method, p.Start(method, params))
							batch = append(batch, string(message.With("id", jsonf("%d", len(batch)))))
						}
					}
				}
				check("a batch", p.Send(jsonf("[%s]", strings.Join(batch, ","))))
				check("an answer", p.Send(jsonf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, asked.At("id"), accept)))
				check("GET", p.Get())
				check("DELETE", p.Delete())
			}
		}

		victim.wantGot(t, before)
		if slices.ContainsFunc(twin.got(), func(m JSON) bool { return m.At("params requestState")+m.At("params taskId") != "" }) {
			t.Errorf("the victim's state or task was opened: %s", twin.got())
		}
		// All that the victim had still works.
		session.Answer(asked, accept)
		wantDone(t, pending.Response())
		for _, round := range rounds {
			wantDone(t, own.Call("tools/call", round))
		}
		own.Call("tasks/get", jsonf(`{"taskId":%s}`, task)).Want(t, "result status", `"completed"`)
	}
	for _, r := range clientRecords(g) {
		if r.Text("outcome") == "refused" && r.Text("action") != "authenticate" {
			t.Errorf("the victim's log has another workspace's record: %s", r)
		}
	}
}
