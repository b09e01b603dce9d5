package api_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

type JSON = gatewaytest.JSON

// secret stands for a credential, which no answer, record or log may repeat.
const secret = "s3cr3t-Zq81xLw0pR"

// A world is a gateway whose workspace "victim" has one of everything, each named
// "private" or so, and whose workspace "other" is empty.
type world struct {
	*gatewaytest.Gateway
	t        *testing.T
	upstream string
	spec     JSON
	ids      map[string]string // what to put for {id}, by kind of operation
}

const victim = "/workspaces/victim"

func newWorld(t *testing.T) *world {
	t.Parallel()
	server := mcptest.NewCanned(mcptest.PlainTool("pay"))
	w := &world{t: t, upstream: mcptest.Listen(t, server), ids: map[string]string{}}
	locked := oauthtest.Start(t, oauthtest.Options{SameOrigin: true})
	w.Gateway = gatewaytest.Start(t, fmt.Sprintf("egress: {allow: [%q, %q]}", strings.TrimPrefix(w.upstream, "http://"), locked.Allow()[0]))
	w.spec = w.must("GET", "/openapi.json", "")
	w.must("POST", "/workspaces", `{"name":"victim"}`)
	w.must("POST", "/workspaces", `{"name":"other"}`)
	w.must("PATCH", victim+"/settings", `{"approvals":{"wait":"1ms"}}`)
	w.must("POST", victim+"/servers", gatewaytest.JSONf(`{"name":"private","url":%q,"headers":{"X-Key":%q}}`, w.upstream, secret))
	w.must("PUT", victim+"/members/private", `{}`)
	w.must("PUT", victim+"/toolsets/private", `{"read_only":true}`)
	w.must("POST", victim+"/rules", `{"name":"private","action":"approve"}`)
	w.ids["key.revoke"] = w.must("POST", victim+"/keys", `{"name":"private"}`).Text("id")
	w.ids["key.revoke-gateway"] = w.must("POST", "/keys", `{"name":"private"}`).Text("id")

	w.must("POST", victim+"/servers", gatewaytest.JSONf(`{"name":"private-login","url":%q}`, locked.URL))
	if _, err := browsertest.New().Connect(w.URL+"/connect/victim/private-login", w.key(victim, `{"name":"private holder"}`)); err != nil {
		t.Fatal(err)
	}
	w.ids["account.disconnect"] = w.must("GET", victim+"/accounts", "").Text("accounts 0 id")

	agent := w.Peer(gatewaytest.Client{Key: w.key(victim, `{"name":"agent"}`), Version: wire.LatestLegacy}, "")
	for i, id := range []string{"approval.get", "approval.approve", "approval.deny"} {
		agent.Call("tools/call", gatewaytest.JSONf(`{"name":"ext_private_pay","arguments":{"private":%d}}`, i))
		for _, held := range elements(w.must("GET", victim+"/approvals", "").At("approvals")) {
			if held.At("arguments private") == gatewaytest.JSONf("%d", i) {
				w.ids[id] = held.Text("id")
			}
		}
	}
	server.SetTools(mcptest.PlainTool("pay"), mcptest.PlainTool("private"))
	w.must("PATCH", victim+"/servers/private", `{"limit":{"concurrency":9}}`) // which has it listed again
	mcptest.Eventually(t, "a change waits", func() bool { return w.must("GET", victim+"/reviews", "").At("reviews 0") != "" })
	return w
}

func (w *world) must(method, path string, body JSON) JSON {
	w.t.Helper()
	return must(w.t, w.Gateway, method, path, body)
}

// must makes a request that has to succeed, as a gateway administrator.
func must(t testing.TB, g *gatewaytest.Gateway, method, path string, body JSON) JSON {
	t.Helper()
	status, answer := g.API(g.Admin, method, path, body)
	if status/100 != 2 {
		t.Fatalf("%s %s got %d %s", method, path, status, answer)
	}
	return answer
}

func (w *world) key(workspace string, request JSON) string {
	w.t.Helper()
	return w.must("POST", workspace+"/keys", request).Text("key")
}

func elements(list JSON) (all []JSON) {
	var raw []json.RawMessage
	_ = json.Unmarshal([]byte(list), &raw)
	for _, element := range raw {
		all = append(all, JSON(element))
	}
	return all
}

func names(object JSON) []string {
	var raw map[string]json.RawMessage
	_ = json.Unmarshal([]byte(object), &raw)
	return slices.Sorted(maps.Keys(raw))
}

// state returns all that is stored but for records, and all that is in force.
func (w *world) state() string {
	w.t.Helper()
	db := storetest.SQL(w.t, w.Place())
	defer db.Close()
	var state string
	if err := db.QueryRowContext(w.t.Context(), `SELECT concat(
		(SELECT string_agg(concat_ws(' ', workspace, kind, name, version, body), ';' ORDER BY version) FROM documents),
		(SELECT string_agg(body, ';' ORDER BY body) FROM approvals), (SELECT string_agg(body, ';' ORDER BY body) FROM pins))`).Scan(&state); err != nil {
		w.t.Fatal(err)
	}
	paths := []string{"/workspaces", "/keys"}
	for part := range strings.FieldsSeq("settings keys members toolsets rules approvals reviews accounts") {
		paths = append(paths, victim+"/"+part, "/workspaces/other/"+part)
	}
	for _, path := range paths {
		state += string(w.must("GET", path, ""))
	}
	return state
}

// A journal follows the records of every workspace.
type journal struct {
	*world
	last map[string]JSON
}

func (w *world) journal() *journal {
	j := &journal{w, map[string]JSON{}}
	j.news()
	return j
}

// news returns the records since it was last called.
func (j *journal) news() (records []JSON) {
	for _, owner := range []string{"", victim, "/workspaces/other", "/workspaces/default"} {
		page := elements(j.must("GET", owner+"/audit?limit=3", "").At("records"))
		for _, record := range page {
			if record.At("id") == j.last[owner] {
				break
			}
			records = append(records, record)
		}
		if len(page) > 0 {
			j.last[owner] = page[0].At("id")
		}
	}
	return records
}

// An operation is one of the OpenAPI description's, with a request that works.
type operation struct {
	id, method, template string
	spec, body           JSON
	path                 string
}

// name is what to put for {name}.
func (op operation) name() string {
	if op.id == "tool.get" {
		return "ext_private_pay"
	}
	return "private"
}

// operations returns them in an order in which each can succeed.
func (w *world) operations() (all []operation) {
	const limit = `"limit":{"rate":"5/s","concurrency":2}`
	const rule = `{"name":"new","action":"deny","callers":["a"],"groups":["g"],"servers":["s"],"tools":["t"],"annotations":{"readOnlyHint":true},"when":"true","message":"m","keep_arguments":true}`
	bodies := map[string]JSON{
		"workspace.create":   `{"name":"new"}`,
		"settings.set":       `{"limits":{"key":{"rate":"5/s"}},"audit":{"retention":"90d"},"approvals":{"wait":"1s"}}`,
		"key.create":         `{"name":"new","role":"client","groups":["g"],"expires_in":"1h",` + limit + `}`,
		"key.create-gateway": `{"name":"new","expires_at":"2999-01-01T00:00:00Z"}`,
		"server.add":         gatewaytest.JSONf(`{"name":"new","url":"%s/?key=%s","headers":{"X-Key":%[2]q},%s}`, w.upstream, secret, limit),
		"server.probe":       gatewaytest.JSONf(`{"name":"probed","url":"%s/?key=%s","headers":{"X-Key":%[2]q},%s}`, w.upstream, secret, limit),
		"server.update":      gatewaytest.JSONf(`{"headers":{"X-Key":%q},"changes":"review"}`, secret),
		"member.set":         `{"role":"admin","groups":["g"]}`,
		"toolset.set":        `{"tools":["a*"]}`,
		"rule.set":           `{"rules":[{"name":"private","action":"allow"}]}`,
		"rule.add":           rule,
		"rule.replace":       replace(rule, "name", `"private"`),
		"rule.test":          `{"tool":"ext_private_pay","arguments":{"a":null}}`,
		"approval.approve":   `{}`,
		"approval.deny":      `{"reason":"no"}`,
		"review.approve":     `{}`,
	}
	paths := w.spec.At("paths")
	for _, template := range names(paths) {
		for _, method := range names(paths.At(template)) {
			op := operation{method: strings.ToUpper(method), template: strings.TrimPrefix(template, "/api/v1"), spec: paths.At(template + " " + method)}
			op.id = op.spec.Text("operationId")
			op.path = strings.NewReplacer("{ws}", "victim", "{name}", op.name(), "{id}", w.ids[op.id]).Replace(op.template)
			if op.body = bodies[op.id]; op.body == "" && op.spec.At("requestBody") != "" {
				w.t.Fatalf("this test needs a valid body for %s", op.id)
			}
			all = append(all, op)
		}
	}
	rank := func(op operation) int {
		return slices.Index([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, op.method)
	}
	slices.SortStableFunc(all, func(a, b operation) int {
		return cmp.Or(rank(a)-rank(b), strings.Count(b.path, "/")-strings.Count(a.path, "/"))
	})
	return all
}
