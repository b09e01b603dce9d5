package api_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
)

// refuses checks that a request gets a 4xx that names the field.
func (w *world) refuses(op operation, field string) {
	w.t.Helper()
	status, mediaType, answer := w.try(w.Admin, op)
	if status/100 != 4 || mediaType != "application/problem+json" || !strings.Contains(answer.Text("detail"), field) ||
		strings.Contains(string(answer), secret) || len(answer) > 2000 {
		w.t.Errorf("%s %.200s %.200s got %d %.300s, want a 4xx with %q", op.method, op.path, op.body, status, answer, field)
	}
}

// unchanged returns a check that nothing has been changed, recorded or logged meanwhile.
func (w *world) unchanged() func() {
	before, log := w.state(), w.journal()
	return func() {
		if news := log.news(); w.state() != before || len(news) > 0 || strings.Contains(w.Log.String(), secret) {
			w.t.Errorf("something changed, or a secret was logged; the new records are %s", news)
		}
	}
}

// replace returns an object in which a member has another value, or with "" none.
func replace(object JSON, name string, value JSON) JSON {
	members := map[string]json.RawMessage{}
	_ = json.Unmarshal([]byte(object), &members)
	delete(members, name)
	rest, _ := json.Marshal(members)
	if value == "" {
		return JSON(rest)
	}
	return JSON(rest).With(name, value)
}

// spoil yields each way to break a valid value of a schema, with the field to be named.
func (w *world) spoil(valid, schema JSON, field string, yield func(bad JSON, field string)) {
	if ref := schema.Text("$ref"); ref != "" {
		schema = w.spec.At(strings.ReplaceAll(strings.TrimPrefix(ref, "#"), "/", " "))
	}
	kind, quoted := schema.Text("type"), gatewaytest.JSONf("%q", secret)
	if kind == "" { // a tool's arguments
		return
	}
	for of, value := range map[string]JSON{"null": "null", "string": quoted, "integer": "7", "number": "1.5", "boolean": "true", "array": "[[]]", "object": "{}"} {
		if of != kind || schema.At("enum")+schema.At("format") != "" && of == "string" {
			yield(value, field)
		}
	}
	switch kind {
	case "integer":
		yield("1e400", field)
		yield("99999999999999999999", field)
	case "string":
		yield("\"\xff"+secret+"\"", field)
		yield(`"\ud800"`, field)
	case "array":
		w.spoil(valid.At("0"), schema.At("items"), field+"[0]", func(bad JSON, field string) { yield("["+bad+"]", field) })
	case "object":
		prefix := strings.TrimPrefix(field+".", ".")
		if each := schema.At("additionalProperties"); each != "false" {
			w.spoil("", each, prefix+"x", func(bad JSON, field string) { yield(replace(valid, "x", bad), field) })
			return
		}
		yield(replace(valid, "extra", quoted), prefix+"extra")
		for _, name := range names(schema.At("properties")) {
			if slices.Contains(elements(schema.At("required")), gatewaytest.JSONf("%q", name)) {
				yield(replace(valid, name, ""), name)
			}
			yield(replace(valid, strings.ToUpper(name), quoted), prefix+strings.ToUpper(name))
			yield(replace(valid, name, quoted).With(name, quoted), prefix+name+": it is given twice")
			w.spoil(valid.At(name), schema.At("properties "+name), prefix+name, func(bad JSON, field string) { yield(replace(valid, name, bad), field) })
		}
	}
}

func TestEveryRouteRefusesAMalformedBody(t *testing.T) {
	w := newWorld(t)
	defer w.unchanged()()
	for _, op := range w.operations() {
		valid, schema := op.body, op.spec.At("requestBody content application/json schema")
		if schema == "" {
			continue
		}
		refuse := func(bad JSON, field string) {
			op.body = bad
			w.refuses(op, field)
		}
		w.spoil(valid, schema, "", refuse)
		refuse(valid[:len(valid)-1], "not valid JSON")
		refuse(valid+valid, "body")
		refuse("name="+secret, "body")
		refuse(`{"arguments":`+JSON(strings.Repeat("[", 50_000)), "nested")
		refuse(valid+JSON(strings.Repeat(" ", 4<<20+1-len(valid))), "too large")
		if op.spec.At("requestBody required") == "true" {
			refuse("", "body")
		}
	}
}

func TestEveryRouteRefusesABadPathOrQuery(t *testing.T) {
	w := newWorld(t)
	defer w.unchanged()()
	for _, op := range w.operations() {
		valid := op.path
		refuse := func(path, field string) {
			op.path = path
			w.refuses(op, field)
		}
		refuse(valid+"?extra="+secret, "query.extra")
		refuse(valid+"?a=%zz", "query")
		refuse(valid+"/x/..", "path") // which a redirect would turn into the request itself
		for _, p := range elements(op.spec.At("parameters")) {
			name := p.Text("name")
			if p.Text("in") == "query" {
				refuse(valid+"?"+name+"=", name)
				refuse(valid+"?"+name+"=1&"+name+"=2", name)
				if p.At("schema enum")+p.At("schema format") != "" {
					refuse(valid+"?"+name+"="+secret, name)
					refuse(valid+"?"+name+"=-1", name)
				}
				continue
			}
			noun, _, _ := strings.Cut(op.id, ".")
			noun = strings.Replace(noun, "approval", "request", 1)
			value := map[string]string{"ws": "victim", "name": op.name(), "id": w.ids[op.id]}[name]
			if name == "ws" {
				noun = "workspace"
			} else if op.method == "PUT" && op.id != "rule.replace" {
				noun = "name"
			}
			for _, bad := range []string{"%00", "%ff", "%1b%5b2J", "%2e%2e", strings.Repeat("a", 9000)} {
				refuse(strings.Replace(valid, "/"+value, "/"+bad, 1), noun)
			}
		}
	}
	w.refuses(operation{method: "GET", path: victim + "/audit?since=2026-12-31"}, "such as 2026-12-31T09:30:00Z")
	w.refuses(operation{method: "PUT", path: victim + "/keys"}, "GET, POST")
	w.refuses(operation{method: "GET", path: victim + "/key"}, "no such route")
}

func TestInputThatMakesNoSenseIsRefusedByField(t *testing.T) {
	w := newWorld(t)
	defer w.unchanged()()
	server := func(more string) string { return fmt.Sprintf(`{"name":"a","url":%q,%s}`, w.upstream, more) }
	for request, cases := range map[string][][2]string{
		"POST /keys": {
			{`{"name":" "}`, "name"}, {`{"name":"a\u001b[2J"}`, "name"}, {`{"name":"` + strings.Repeat("a", 129) + `"}`, "name"},
			{`{"name":"stdio"}`, "own callers"}, {`{"name":"config file"}`, "own callers"},
			{`{"name":"a","member":"nobody"}`, "member"}, {`{"name":"a","toolset":"none"}`, "toolset"},
			{`{"name":"a","member":"private","role":"admin"}`, "role"}, {`{"name":"a","role":"admin","groups":["g"]}`, "role"},
			{`{"name":"a","expires_at":"2001-01-01T00:00:00Z"}`, "expires_at"}, {`{"name":"a","expires_at":"0001-01-01T00:00:00Z"}`, "expires_at"},
			{`{"name":"a","expires_in":"0s"}`, "expires_in"}, {`{"name":"a","expires_in":"1d","expires_at":"2999-01-01T00:00:00Z"}`, "expires_in"},
			{`{"name":"a","groups":["g",""]}`, "groups[1]"}, {`{"name":"a","limit":{"rate":"5"}}`, "limit.rate"},
			{`{"name":"a","limit":{"concurrency":-1}}`, "limit.concurrency"},
		},
		"POST /servers": {
			{`{"name":"Big","url":"` + w.upstream + `"}`, "name"}, {`{"name":"private","url":"` + w.upstream + `"}`, "name"},
			{`{"name":"a","url":"` + secret + `"}`, "url"}, {`{"name":"a","url":"ftp://` + secret + `"}`, "url"},
			{server(`"command":"sh"`), "command"}, {server(`"headers":{"Host":"a"}`), "headers.Host"},
			{server(`"headers":{"mcp-session-id":"a"}`), "headers.Mcp-Session-Id"}, {server(`"headers":{"A":"1","a":"2"}`), "headers.A"},
			{server(`"headers":{"A":"` + secret + `\r\nB: 1"}`), "headers.A"}, {server(`"headers":{"A":" "}`), "headers.A"},
			{server(`"headers":{"Authorization: ` + secret + `":""}`), "headers"}, {server(`"headers":{"A":"` + strings.Repeat("a", 17<<10) + `"}`), "headers"},
		},
		"PATCH /servers/private": {{`{"url":""}`, "url"}, {`{"headers":{"Te":"a"}}`, "headers.Te"}},
		"PUT /members/new":       {{`{"toolset":"none"}`, "toolset"}},
		"PUT /members/local":     {{`{}`, "own callers"}},
		"PUT /toolsets/new":      {{`{"tools":[]}`, "tools"}, {`{"servers":["GitHub"]}`, "servers[0]"}},
		"POST /rules": {
			{`{"name":"private","action":"deny"}`, "name"}, {`{"name":"a","action":"deny","when":"args.a >"}`, "when"},
			{`{"name":"a","action":"redact"}`, "pattern"}, {`{"name":"a","action":"redact","pattern":"("}`, "pattern"},
		},
		"POST /rules?before=none": {{`{"name":"a","action":"deny"}`, "before"}},
		"PUT /rules":              {{`{"rules":[{"name":"a","action":"deny"},{"name":"a","action":"deny"}]}`, "rules[1].name"}},
		"POST /policy/test": {
			{`{}`, "tool"}, {`{"tool":"a","server":"none"}`, "server"}, {`{"tool":"ext_private_pay","arguments":[]}`, "arguments"},
			{`{"tool":"ext_private_pay","caller":"nobody"}`, "caller"},
		},
		"PATCH /settings": {
			{`{"audit":{"retention":"6m"}}`, "audit.retention"}, {`{"approvals":{"wait":"2h"}}`, "approvals.wait"},
			{`{"approvals":{"webhook":{"url":"` + w.upstream + `","secret":"` + secret + `"}}}`, "approvals.webhook.secret"},
		},
		"POST /approvals/" + w.ids["approval.deny"] + "/deny": {{`{"reason":"a\nb"}`, "reason"}},
		"POST /reviews/private/approve":                       {{`{"digest":"0"}`, "chang"}},
	} {
		method, path, _ := strings.Cut(request, " ")
		for _, c := range cases {
			w.refuses(operation{method: method, path: victim + path, body: JSON(c[0])}, c[1])
		}
	}
	for _, name := range []string{"", "A", "a/b", "victim", "default"} {
		w.refuses(operation{method: "POST", path: "/workspaces", body: gatewaytest.JSONf(`{"name":%q}`, name)}, "name")
	}
}
