//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// A scenario is one kind of request on one path. The proxy always gets it over
// HTTP, and forwards it over HTTP.
type scenario struct {
	name    string
	clients int
	method  string
	size    int  // of the payload, which goes up and comes back
	nested  bool // the payload is structured JSON instead of text
	client  string
	server  string
}

// Kinds of client and server.
const (
	modern      = "modern"
	legacy      = "legacy"
	streamed    = "streamed" // a modern server that sends progress before each result
	modernStdio = "stdio"
	signedIn    = "oauth" // a modern client with an access token in place of its key
)

const kb = 1 << 10

var scenarios = []scenario{
	{"Call, 64 B", 32, "tools/call", 64, false, modern, modern},
	{"Call, 256 KB", 8, "tools/call", 256 * kb, false, modern, modern},
	{"List of 30 tools", 8, "tools/list", 0, false, modern, modern},
	{"Call, OAuth token", 32, "tools/call", 64, false, signedIn, modern},
	{"Call, 4 KB", 32, "tools/call", 4 * kb, false, modern, modern},
	{"Call, 2.5 MB", 2, "tools/call", 2560 * kb, false, modern, modern},
	{"Call, 256 KB of nested JSON", 8, "tools/call", 256 * kb, true, modern, modern},
	{"Call, legacy client and server", 32, "tools/call", 64, false, legacy, legacy},
	{"Call, legacy client, modern server", 32, "tools/call", 64, false, legacy, modern},
	{"Call, modern client, legacy server", 32, "tools/call", 64, false, modern, legacy},
	{"Call, streamed with progress", 32, "tools/call", 64, false, modern, streamed},
	{"Call, streamed, 256 KB", 8, "tools/call", 256 * kb, false, modern, streamed},
	{"Call, stdio server", 32, "tools/call", 64, false, modern, modernStdio},
	{"Call, stdio server, 256 KB", 8, "tools/call", 256 * kb, false, modern, modernStdio},
	{"Call, stdio client", 32, "tools/call", 64, false, modernStdio, modern},
	{"Prompt, 64 B", 32, "prompts/get", 64, false, modern, modern},
	{"Resource, 64 B", 32, "resources/read", 64, false, modern, modern},
	{"Resource, 256 KB", 8, "resources/read", 256 * kb, false, modern, modern},
}

// payload returns a JSON value of about the given size, the same for each seed.
func payload(seed, size int, nested bool) []byte {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	if !nested {
		encoded, _ := json.Marshal(prose(random, size))
		return encoded
	}
	out := []byte{'['}
	for i := 0; len(out) < size; i++ {
		text, _ := json.Marshal(prose(random, 8+random.IntN(40)))
		out = fmt.Appendf(out, `{"n":%d,"score":%.4f,"open":true,"owner":{"login":"u%d","teams":[{"tags":["a","b"],"parent":null}]},"title":%s},`,
			i, random.Float64(), random.IntN(1e6), text)
	}
	out[len(out)-1] = ']'
	return out
}

var words = strings.Fields("the of a server request gateway tool returns when with error value is not and for each naïve message in to")

// prose returns text with a quoted word or a line break every eight words or so.
func prose(random *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		switch word := words[random.IntN(len(words))]; random.IntN(16) {
		case 0:
			b.WriteString(`"` + word + `" `)
		case 1:
			b.WriteString(word + ".\n")
		default:
			b.WriteString(word + " ")
		}
	}
	return strings.ToValidUTF8(b.String()[:size], "")
}

const (
	capabilities = `{"elicitation":{"form":{},"url":{}},"roots":{}}`
	clientInfo   = `{"name":"bench","version":"1.0.0"}`
	modernMeta   = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":` + clientInfo +
		`,"io.modelcontextprotocol/clientCapabilities":` + capabilities
)

// request returns client n's message, the subject for its Mcp-Name header, and
// what the response must contain.
func (s scenario) request(n int) (message []byte, subject string, want []byte) {
	var params, meta []string
	want = payload(n, s.size, s.nested)
	switch s.method {
	case "tools/list":
		want = []byte(`tool_29"`)
	case "resources/read":
		subject, want = fmt.Sprintf("ext+bench+file:///%d", s.size), payload(0, s.size, false)
		params = []string{fmt.Sprintf(`"uri":%q`, subject)}
	default:
		subject = "ext_bench_tool_0"
		params = []string{fmt.Sprintf(`"name":%q,"arguments":{"payload":%s,"last":""}`, subject, want)}
	}
	if s.client != legacy {
		meta = append(meta, modernMeta)
	}
	if s.server == streamed {
		meta = append(meta, `"progressToken":1`)
	}
	if meta != nil {
		params = append(params, `"_meta":{`+strings.Join(meta, ",")+`}`)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, n, s.method, strings.Join(params, ",")), subject, want
}
