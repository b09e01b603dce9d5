package upstream_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A script is a hand-written server: a step for each JSON-RPC method, "response",
// "GET" and "DELETE", with "*" for the rest.
type script map[string]step

type step func(*turn)

// A turn is one HTTP request to a script.
type turn struct {
	wire.Message
	w http.ResponseWriter
	r *http.Request
}

const (
	initialized = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}`
	discovered  = `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
	fine        = `{"content":[{"type":"text","text":"fine"}]}`
	fineMessage = `{"jsonrpc":"2.0","id":$id,"result":` + fine + `}`
	jsonMedia   = "application/json"
	eventsMedia = "text/event-stream"
)

// legacy is a legacy Streamable HTTP server with a session, and the changes.
func legacy(changes script) script {
	return script{
		"server/discover":           status(400),
		"initialize":                steps(header(wire.HeaderSession, "session"), result(initialized)),
		"notifications/initialized": status(202),
		"notifications/cancelled":   status(202),
		"response":                  status(202),
		"ping":                      result(`{}`),
		"tools/call":                result(fine),
		"*":                         status(405),
	}.with(changes)
}

// modern is a server of the modern era only, and the changes.
func modern(changes script) script {
	return script{
		"server/discover": result(discovered),
		"initialize":      unsupported("2026-07-28"),
		"tools/call":      result(fine),
		"*":               status(405),
	}.with(changes)
}

func (s script) with(changes script) script {
	maps.Copy(s, changes)
	return s
}

func (s script) play(x *turn) {
	if step := s[x.name()]; step != nil {
		step(x)
	} else {
		s["*"](x)
	}
}

// serve runs a script, and returns the journal of the requests that it gets.
func serve(t *testing.T, s script) (upstream.Server, *journal) {
	seen := &journal{}
	return upstream.Server{URL: mcptest.Listen(t, s.handler(seen)) + "/mcp"}, seen
}

func (s script) handler(seen *journal) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, _ := wire.Parse(body)
		x := &turn{m, w, r}
		seen.add(x.name())
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		s.play(x)
	}
}

func (x *turn) name() string {
	if x.r.Method != http.MethodPost {
		return x.r.Method
	}
	return cmp.Or(x.Method, "response")
}

// sdk hands the request to an official server.
func sdk(f mcptest.Flavor) step {
	h := f.Handler(mcptest.Sample(f))
	return func(x *turn) { h.ServeHTTP(x.w, x.r) }
}

// reply sends a response in which $id and $token stand for the request's own.
func reply(code int, media, body string) step {
	return func(x *turn) {
		x.w.Header().Set("Content-Type", media)
		x.w.WriteHeader(code)
		write(body)(x)
	}
}

func write(text string) step {
	return func(x *turn) {
		fill := strings.NewReplacer("$id", cmp.Or(string(x.ID), "null"), "$token", string(x.Params.At("_meta", "progressToken")))
		_, _ = fill.WriteString(x.w, text)
		_ = http.NewResponseController(x.w).Flush()
	}
}

func status(code int) step           { return func(x *turn) { x.w.WriteHeader(code) } }
func header(name, value string) step { return func(x *turn) { x.w.Header().Set(name, value) } }
func events(stream string) step      { return reply(200, eventsMedia, stream) }
func event(data string) string       { return "data: " + data + "\n\n" }
func redirect(code int, to string) step {
	return steps(header("Location", to), status(code))
}

func result(json string) step {
	return reply(200, jsonMedia, `{"jsonrpc":"2.0","id":$id,"result":`+json+`}`)
}

func rpcError(status, code int, message string) step {
	return reply(status, jsonMedia, fmt.Sprintf(`{"jsonrpc":"2.0","id":$id,"error":{"code":%d,"message":%q}}`, code, message))
}

func unsupported(version string) step {
	return reply(400, jsonMedia, `{"jsonrpc":"2.0","id":$id,"error":{"code":-32022,"message":"Unsupported","data":{"supported":["`+version+`"]}}}`)
}

func progressEvent(token string) string {
	return event(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1,"progressToken":` + token + `}}`)
}

func hang(x *turn) { <-x.r.Context().Done() }
func drop(*turn)   { panic(http.ErrAbortHandler) }

// until waits for the channel, or for the client to go.
func until(ch <-chan struct{}) step {
	return func(x *turn) {
		select {
		case <-ch:
		case <-x.r.Context().Done():
		}
	}
}

// relay holds a stream open, and writes to it what the channel brings.
func relay(ch <-chan string) step {
	return func(x *turn) {
		for {
			select {
			case text := <-ch:
				write(text)(x)
			case <-x.r.Context().Done():
				return
			}
		}
	}
}

// steps takes all the steps for one request.
func steps(all ...step) step {
	return func(x *turn) {
		for _, step := range all {
			step(x)
		}
	}
}

// inTurn takes one step for each request, and stays at the last.
func inTurn(all ...step) step {
	var n atomic.Int64
	return func(x *turn) { all[min(int(n.Add(1)), len(all))-1](x) }
}

// switchable returns a script that is replaced by each call of set.
func switchable(first step) (s script, set func(step)) {
	var now atomic.Pointer[step]
	set = func(next step) { now.Store(&next) }
	set(first)
	return script{"*": func(x *turn) { (*now.Load())(x) }}, set
}
