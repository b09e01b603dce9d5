package gateway_test

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An office is a server with one of everything, which says its word wherever a
// server can say anything, and remembers what it was sent.
type office struct {
	mcptest.Entry
	handler http.Handler
	updates chan JSON // for whoever has subscribed to a modern one

	mu       sync.Mutex
	requests []JSON
	headers  []http.Header
}

const (
	asksAndTasks JSON = `{"elicitation":{},"extensions":{"` + wire.ExtensionTasks + `":{}}}`
	question     JSON = `{"message":"WORD?","requestedSchema":{"type":"object","properties":{}}}`
	accept       JSON = `{"action":"accept","content":{}}`
)

func newOffice(t *testing.T, f mcptest.Flavor, word string) *office {
	o := &office{updates: make(chan JSON)}
	say := func(j JSON) JSON { return JSON(strings.ReplaceAll(string(j), "WORD", word)) }
	says := func(j JSON) func(*Call) JSON { return always(say(j)) }
	const done JSON = `{"content":[{"type":"text","text":"done WORD"}]}`
	const about = `"instructions":"about WORD","capabilities":{"tools":{},"prompts":{},"resources":{"subscribe":true},` +
		`"completions":{},"logging":{},"extensions":{"` + wire.ExtensionTasks + `":{}}}`
	methods := Methods{
		"tools/list": says(`{"tools":[{"name":"run","description":"runs WORD","inputSchema":{"type":"object"}},` +
			`{"name":"ask","inputSchema":{"type":"object"}},{"name":"task","inputSchema":{"type":"object"}},{"name":"fail","inputSchema":{"type":"object"}}]}`),
		"prompts/list":             says(`{"prompts":[{"name":"greet","description":"greets WORD"}]}`),
		"resources/list":           says(`{"resources":[{"uri":"doc:a","name":"file WORD"}]}`),
		"resources/templates/list": says(`{"resourceTemplates":[{"uriTemplate":"doc:{x}","name":"files WORD"}]}`),
		"prompts/get":              says(`{"messages":[{"role":"user","content":{"type":"text","text":"hello WORD"}}]}`),
		"resources/read":           says(`{"contents":[{"uri":"doc:a","text":"text WORD"}]}`),
		"completion/complete":      says(`{"completion":{"values":["value WORD"]}}`),
		"resources/subscribe":      always(`{}`),
		"resources/unsubscribe":    always(`{}`),
		"logging/setLevel":         always(`{}`),
		"tasks/get":                says(`{"taskId":"7","status":"completed","result":` + done + `}`),
		"tasks/update":             always(`{}`),
		"tasks/cancel":             always(`{}`),
		"subscriptions/listen": func(c *Call) JSON {
			tag := jsonf(`{%q:%s}`, wire.MetaSubscriptionID, c.ID)
			c.Notify("notifications/subscriptions/acknowledged", jsonf(`{"_meta":%s,"notifications":%s}`, tag, c.Params.At("notifications")))
			updates := o.updates
			if c.Params.At("notifications resourceSubscriptions") == "" {
				updates = nil
			}
			for {
				select {
				case update := <-updates:
					c.Notify(wire.MethodUpdated, update.With("_meta", tag))
				case <-c.Done:
					return ""
				}
			}
		},
		"tools/call": func(c *Call) JSON {
			switch name := c.Params.Text("name"); {
			case name == "fail":
				return say(gatewaytest.Failure(-1, "failed WORD", `{"why":"WORD"}`))
			case name == "task":
				return `{"resultType":"task","taskId":"7","status":"working"}`
			case name == "ask" && !f.Modern():
				if refused := c.Ask("elicitation/create", say(question)).At("error"); refused != "" {
					return "!" + refused
				}
			case name == "ask" && c.Params.At("inputResponses") == "":
				return say(`{"resultType":"input_required","requestState":"own","inputRequests":{"q":{"method":"elicitation/create","params":` + question + `}}}`)
			}
			if token := c.Params.At("_meta progressToken"); token != "" {
				c.Notify("notifications/progress", say(jsonf(`{"progressToken":%s,"progress":1,"message":"step WORD"}`, token)))
			}
			return say(done)
		},
	}
	if f.Modern() {
		methods["server/discover"] = says(`{"resultType":"complete","supportedVersions":["` + wire.Modern + `"],` + about + `}`)
	} else {
		methods["initialize"] = says(`{"protocolVersion":"` + wire.LatestLegacy + `",` + about + `}`)
	}
	script := Script{Methods: methods}.Handler(f)
	o.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		o.mu.Lock()
		o.requests, o.headers = append(o.requests, JSON(body)), append(o.headers, r.Header.Clone())
		o.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		script.ServeHTTP(w, r)
	})
	o.URL = mcptest.Listen(t, o.handler)
	return o
}

// got returns the requests that only a client can cause, which lists and handshakes are not.
func (o *office) got() []JSON {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(o.requests), func(m JSON) bool {
		method := m.Text("method")
		_, isList := wire.ListedBy(method)
		if method == "subscriptions/listen" {
			return m.At("params notifications resourceSubscriptions")+m.At("params notifications taskIds") == ""
		}
		return isList || slices.Contains([]string{"", "initialize", "server/discover", "notifications/initialized"}, method)
	})
}

func (o *office) wantGot(t *testing.T, n int) {
	t.Helper()
	if got := o.got(); len(got) != n {
		t.Errorf("the server got %d requests, want %d: %s", len(got), n, got)
	}
}

// governed serves an office as the server s, under more of a config.
func governed(t *testing.T, f mcptest.Flavor, config string) (*gatewaytest.Gateway, *office) {
	t.Helper()
	o := newOffice(t, f, "hush")
	g := gatewaytest.Start(t, Servers{"s": o.Entry}.YAML()+config)
	g.AwaitState("s", fleet.Healthy)
	return g, o
}

// eachPair runs a test for each era of client against each era of server.
func eachPair(t *testing.T, test func(*testing.T, mcptest.Flavor, Client)) {
	t.Parallel()
	for _, f := range []mcptest.Flavor{mcptest.ModernHTTP, mcptest.LegacyHTTP} {
		for _, c := range []Client{modern, legacy} {
			t.Run(string(f)+"/"+c.Version, func(t *testing.T) {
				t.Parallel()
				test(t, f, c)
			})
		}
	}
}

// converse makes a request in either era, gives one answer to every question,
// and returns the response and all that came before it.
func converse(p *gatewaytest.Peer, method string, params, answer JSON) (response JSON, before []JSON) {
	const progress = `"progressToken":1`
	for s := p.Start(method, params, progress); ; {
		m := s.Next()
		switch {
		case m.Text("result resultType") == "input_required":
			var answers wire.Object
			for _, q := range wire.Members(wire.Value(m.At("result inputRequests"))) {
				answers = answers.With(q.Name, wire.Value(answer))
			}
			s = p.Start(method, params.With("requestState", m.At("result requestState")).With("inputResponses", JSON(answers.JSON())), progress)
		case m.Text("method") == "":
			return m, before
		case m.At("id") != "":
			p.Answer(m, answer)
		}
		before = append(before, m)
	}
}

// uses returns a request of each kind that reaches an office, by its method.
// The names are those on /mcp, or with no server its own.
func uses(server string) map[string]JSON {
	name, uri := "", "doc:a"
	if server != "" {
		name, uri = "ext_"+server+"_", "ext+"+server+"+"+uri
	}
	return map[string]JSON{
		"tools/call":          jsonf(`{"name":"%srun"}`, name),
		"prompts/get":         jsonf(`{"name":"%sgreet"}`, name),
		"resources/read":      jsonf(`{"uri":%q}`, uri),
		"completion/complete": jsonf(`{"ref":{"type":"ref/prompt","name":"%sgreet"},"argument":{"name":"a","value":""}}`, name),
	}
}

// refusalIn returns the data of a refusal in either of its shapes, and its sentence.
func refusalIn(response JSON) (data JSON, sentence string) {
	if response.At("error code") == jsonf("%d", wire.CodeRefused) {
		return response.At("error data"), response.Text("error message")
	}
	return response.At("result _meta mcp-gateway/refusal"), response.Text("result content 0 text")
}

func wantRefusal(t *testing.T, response JSON, decision, words string) JSON {
	t.Helper()
	data, sentence := refusalIn(response)
	if data.Text("decision") != decision || !strings.Contains(sentence, words) {
		t.Errorf("got %s, want the refusal %q with %q", response, decision, words)
	}
	return data
}

func wantDone(t *testing.T, response JSON) {
	t.Helper()
	response.Want(t, "result content 0 text", `"done hush"`)
}

// manage makes a change in the default workspace.
func manage(t *testing.T, g *gatewaytest.Gateway, method, path string, body JSON) JSON {
	t.Helper()
	status, answer := g.API(g.Admin, method, "/workspaces/default"+path, body)
	if status/100 != 2 {
		t.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	return answer
}

func setRules(t *testing.T, g *gatewaytest.Gateway, rules JSON) {
	t.Helper()
	manage(t, g, "PUT", "/rules", jsonf(`{"rules":[%s]}`, rules))
}

// clientRecords returns the audit records that are not of administrative changes.
func clientRecords(g *gatewaytest.Gateway) []JSON {
	return slices.DeleteFunc(g.Records(), func(r JSON) bool { return strings.Contains(r.Text("action"), ".") })
}

// wantRecords compares the clients' records, in order, with the members given of each.
func wantRecords(t *testing.T, g *gatewaytest.Gateway, want ...JSON) []JSON {
	t.Helper()
	got := clientRecords(g)
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d: %s", len(got), len(want), got)
	}
	for i, fields := range want {
		for _, m := range wire.Members(wire.Value(fields)) {
			got[i].Want(t, m.Name, JSON(strings.TrimPrefix(string(m.Value), "null")))
		}
	}
	return got
}
