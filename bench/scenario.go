//go:build linux

package main

import (
	"fmt"
	"strings"
)

// A scenario is one kind of request on one path.
type scenario struct {
	name    string
	clients int
	method  string
	size    int // of the payload, which goes up and comes back
	shape   shape
	client  string
	server  string
}

// Kinds of client and server. Those that are not legacy are modern.
const (
	modern         = "modern"
	legacy         = "legacy"
	modernStdio    = "stdio"
	legacyStdio    = "legacy-stdio"
	oauth          = "oauth"     // sends or demands an access token
	traced         = "traced"    // a client of a gateway that traces every call
	collector      = "collector" // takes those traces
	streamed       = "streamed"  // a server that sends progress before each result
	legacyStreamed = "legacy-streamed"
	legacySSE      = "legacy-sse" // a server of the HTTP+SSE transport
	http2          = "http2"      // a server behind TLS
	member         = "member"     // one of many servers, which announces changes to its tools
	hanging        = "hanging"    // a server that never answers
)

func isLegacy(kind string) bool   { return strings.HasPrefix(kind, legacy) }
func isStdio(kind string) bool    { return strings.HasSuffix(kind, modernStdio) }
func isStreamed(kind string) bool { return strings.HasSuffix(kind, streamed) }

// blind returns the nearest kind that a proxy can forward.
func blind(kind string) string {
	switch kind {
	case modernStdio, oauth, traced:
		return modern
	case legacyStdio, legacySSE:
		return legacy
	}
	return kind
}

const (
	call   = "tools/call"
	list   = "tools/list"
	prompt = "prompts/get"
	read   = "resources/read"
)

const kb, mb = 1 << 10, 1 << 20

const (
	capabilities = `{"elicitation":{"form":{},"url":{}},"roots":{}}`
	clientInfo   = `{"name":"bench","version":"1.0.0"}`
	modernMeta   = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":` + clientInfo +
		`,"io.modelcontextprotocol/clientCapabilities":` + capabilities
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
		`"capabilities":` + capabilities + `,"clientInfo":` + clientInfo + `}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
)

// request returns client n's message, the subject for its Mcp-Name header, and
// what the response must contain.
func (s scenario) request(n int) (message []byte, subject string, want []byte) {
	var params, meta []string
	want = payload(n, s.size, s.shape)
	switch s.method {
	case list:
		want = []byte(`tool_29"`)
	case read:
		subject, want = fmt.Sprintf("ext+bench+file:///%d", s.size), payload(0, s.size, flat)
		params = []string{fmt.Sprintf(`"uri":%q`, subject)}
	default:
		subject = "ext_bench_tool_0"
		params = []string{fmt.Sprintf(`"name":%q,"arguments":{"payload":%s,"last":""}`, subject, want)}
	}
	if !isLegacy(s.client) {
		meta = append(meta, modernMeta)
	}
	if isStreamed(s.server) {
		meta = append(meta, `"progressToken":1`)
	}
	if meta != nil {
		params = append(params, `"_meta":{`+strings.Join(meta, ",")+`}`)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, n, s.method, strings.Join(params, ",")), subject, want
}
