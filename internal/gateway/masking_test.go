package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// hearAll returns what a client hears from the office s in answer to each kind of request.
func hearAll(g *gatewaytest.Gateway, f mcptest.Flavor, c Client) map[string]string {
	p, heard := g.Peer(c, asksAndTasks), map[string]string{}
	hear := func(what, method string, params JSON) {
		response, before := converse(p, method, params, accept)
		heard[what] = fmt.Sprint(before, response)
	}
	for method, params := range uses("s") {
		hear(method, method, params)
	}
	hear("question", "tools/call", ask)
	hear("error", "tools/call", `{"name":"ext_s_fail"}`)
	hear("resources/list", "resources/list", "")
	if f.Modern() && c.Version == wire.Modern {
		hear("task", "tasks/get", jsonf(`{"taskId":%s}`, p.Call("tools/call", `{"name":"ext_s_task"}`).At("result taskId")))
	}
	return heard
}

func TestACredentialIsMaskedWhereverAServerSaysIt(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		const credential = "sk-test-0123456789"
		o := newOffice(t, f, credential)
		o.Headers = map[string]string{"Authorization": "Bearer " + credential}
		g := gatewaytest.Start(t, Servers{"s": o.Entry}.YAML())
		heard := hearAll(g, f, c)
		for _, c := range []Client{c, direct(c)} {
			heard["instructions "+c.Path] = string(describe(g, c))
			for _, method := range lists {
				heard[method+c.Path] = string(g.Peer(c, "").Call(method, ""))
			}
		}
		for what, text := range heard {
			if strings.Contains(text, credential) || !strings.Contains(text, "[redacted]") {
				t.Errorf("%s: %s", what, text)
			}
		}
		if !strings.Contains(heard["tools/call"], "step [redacted]") || !strings.Contains(heard["question"], "[redacted]?") {
			t.Errorf("progress or a question is missing: %s", heard)
		}
		if text := fmt.Sprint(g.Records(), &g.Log); strings.Contains(text, credential) {
			t.Errorf("a log has it: %s", text)
		}
	})
}

func TestAClientsKeyNeverGoesUpstream(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, o := governed(t, f, "audit: {arguments: true}")
		hearAll(g, f, c)
		p := g.Peer(c, "")
		for _, name := range []string{"X-Api-Key", "Cookie", "Proxy-Authorization", "Mcp-Param-Key", "Traceparent"} {
			p.Header.Set(name, g.Key)
		}
		wantDone(t, p.Call("tools/call", run))
		p.Call("tools/call", run, fmt.Sprintf(`"auth":%q`, g.Key)).WantError(t, wire.CodeInvalidRequest, "holds your key")
		p.Call("tools/call", run.With("arguments", jsonf(`{"env":"KEY=%s"}`, g.Key))).WantError(t, wire.CodeInvalidRequest, "holds your key")
		o.mu.Lock()
		defer o.mu.Unlock()
		if text := fmt.Sprint(o.requests, o.headers, g.Records()); strings.Contains(text, g.Key) {
			t.Errorf("it got out: %s", text)
		}
	})
}

func TestPatternsApplyToAllThatAServerAnswers(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, _ := governed(t, f, "")
		setRules(t, g, `{"name":"r","pattern":"hush","action":"redact"}`)
		for what, text := range hearAll(g, f, c) {
			if strings.Contains(text, "hush") || !strings.Contains(text, "[redacted]") {
				t.Errorf("redact, %s: %s", what, text)
			}
		}
		setRules(t, g, `{"name":"r","pattern":"hush","action":"deny"}`)
		for what, text := range hearAll(g, f, c) {
			told := strings.Contains(text, "did run") && strings.Contains(text, `"ran":true`)
			if strings.Contains(text, "hush") || !told && what != "resources/list" {
				t.Errorf("deny, %s: %s", what, text)
			}
		}
	})
}

func TestPatternsApplyToArgumentsAndCompletions(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, o := governed(t, f, "")
		p := g.Peer(c, "")
		const ref JSON = `{"ref":{"type":"ref/prompt","name":"ext_s_greet"}}`
		requests := []struct {
			method string
			params JSON
		}{
			{"tools/call", run.With("arguments", `{"a":["c\u0061rd-1"]}`)},
			{"prompts/get", `{"name":"ext_s_greet","arguments":{"a":"card-2"}}`},
			{"completion/complete", ref.With("argument", `{"name":"a","value":"card-3"}`)},
			{"completion/complete", ref.With("context", `{"arguments":{"a":"card-4"}}`)},
		}
		setRules(t, g, `{"name":"r","pattern":"card-\\d","action":"deny"}`)
		for _, r := range requests {
			wantRefusal(t, p.Call(r.method, r.params), "deny", "blocked the arguments")
		}
		setRules(t, g, `{"name":"r","pattern":"card-\\d","action":"redact"}`)
		for _, r := range requests {
			p.Call(r.method, r.params)
		}
		o.wantGot(t, len(requests))
		for _, m := range o.got() {
			if strings.Contains(string(m), "rd-") || !strings.Contains(string(m), "[redacted]") {
				t.Errorf("the server got %s", m)
			}
		}
	})
}

func TestAMirroredHeaderFollowsItsRedactedArgument(t *testing.T) {
	t.Parallel()
	headers := make(chan http.Header, 1)
	g := gatewaytest.Start(t, Servers{"s": Script{Methods: Methods{
		"tools/list": always(`{"tools":[{"name":"run","inputSchema":{"type":"object","properties":{"card":{"type":"string","x-mcp-header":"Card"}}}}]}`),
		"tools/call": func(c *Call) JSON { headers <- c.Header; return seen(`{"content":[]}`)(c) },
	}}.Start(t, mcptest.ModernHTTP)}.YAML()+`rules: [{name: r, pattern: 'card-\d', in: [arguments], action: redact}]`)
	for _, c := range []Client{modern, legacy} {
		p := g.Peer(c, "")
		p.Header.Set("Mcp-Param-Card", "card-1")
		p.Call("tools/call", run.With("arguments", `{"card":"card-1"}`)).Want(t, "result seen arguments card", `"[redacted]"`)
		if got := (<-headers).Get("Mcp-Param-Card"); got != "[redacted]" {
			t.Errorf("the header is %q", got)
		}
	}
}
