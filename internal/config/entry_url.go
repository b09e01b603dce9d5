package config

import (
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"
)

func (r *reader) headers(n *node) map[string]template {
	headers := map[string]template{}
	for _, member := range r.members(r.pick(n, "headers", "http_headers")) {
		if _, twice := headers[http.CanonicalHeaderKey(member.key)]; twice {
			r.fail(member, "the header %s is given twice", quoteKey(member.key))
		}
		if member.kind != null {
			r.setHeader(headers, member, member.key, r.template(member))
		}
		if member.kind == blank {
			r.fail(member, "a header has no value; write Name: value")
		}
	}
	for _, member := range r.members(n.get("env_http_headers")) {
		r.setHeader(headers, member, member.key, variable(r.variableName(member)))
	}
	if token := n.get("bearer_token_env_var"); token != nil {
		headers["Authorization"] = variable(r.variableName(token)).withHead(part{text: "Bearer "})
	}
	return headers
}

func (r *reader) setHeader(headers map[string]template, at *node, name string, value template) {
	if !httpguts.ValidHeaderFieldName(name) {
		r.fail(at, "a header's name is not valid; write Name: value")
	}
	if !httpguts.ValidHeaderFieldValue(strings.TrimSpace(value.String())) {
		r.fail(at, "the header %s holds a line break or a control character", quoteKey(name))
	}
	headers[http.CanonicalHeaderKey(name)] = value
}

// finishURL spends the entry's env, which no process will receive, on the
// variables in its URL and headers.
func (r *reader) finishURL(e *entry, at *node) {
	size := 0
	fill := func(t template) template {
		var parts []part
		for _, p := range t {
			value := e.Env[p.variable]
			if value == nil {
				value = template{p}
			}
			size += len(value.String())
			if size > maxServerSize {
				r.fail(at, "%v", errTooLarge)
				return nil
			}
			parts = append(parts, value...)
		}
		return join(parts...)
	}
	e.URL = fill(e.URL)
	for name, value := range e.Headers {
		e.Headers[name] = fill(value)
	}
	e.Env = nil
	if url, whole := e.URL.head(); whole {
		if err := checkURL(strings.TrimSpace(url)); err != nil {
			r.fail(at, "%v", err)
		}
	}
}
