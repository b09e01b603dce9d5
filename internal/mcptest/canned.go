package mcptest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// Canned is a Streamable HTTP server that answers each method with fixed JSON,
// which may be JSON that the SDK would never write. It starts out as a legacy
// server with no tools.
type Canned struct {
	mu      sync.Mutex
	results map[string]string
	asked   map[string]int
	instead http.Handler
}

// NewCanned returns a server that lists the given tools, each a JSON object.
func NewCanned(tools ...string) *Canned {
	c := &Canned{asked: map[string]int{}, results: map[string]string{
		"initialize":               `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{},"resources":{}},"serverInfo":{"name":"canned","version":"1"}}`,
		"prompts/list":             `{"prompts":[]}`,
		"resources/list":           `{"resources":[]}`,
		"resources/templates/list": `{"resourceTemplates":[]}`,
		"tools/call":               `{"content":[{"type":"text","text":"done"}]}`,
	}}
	c.SetTools(tools...)
	return c
}

// PlainTool returns the definition of a tool that takes any arguments.
func PlainTool(name string) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, name)
}

// SetTools replaces the tools, and tells nobody.
func (c *Canned) SetTools(tools ...string) {
	c.Set("tools/list", `{"tools":[`+strings.Join(tools, ",")+`]}`)
}

// Set replaces a method's result. With "", the method is unknown.
func (c *Canned) Set(method, result string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.results[method] = result
}

// Divert has another handler answer every request, until it is called with nil.
func (c *Canned) Divert(h http.Handler) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.instead = h
}

// Asked returns how many requests for a method have come.
func (c *Canned) Asked(method string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.asked[method]
}

func (c *Canned) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		ID     json.RawMessage
		Method string
	}
	body, _ := io.ReadAll(r.Body)
	err := json.Unmarshal(body, &req)
	c.mu.Lock()
	c.asked[req.Method]++
	result, instead := c.results[req.Method], c.instead
	c.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case instead != nil:
		r.Body = io.NopCloser(bytes.NewReader(body))
		instead.ServeHTTP(w, r)
	case err != nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case req.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	case result == "":
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"unknown method"}}`, req.ID)
	default:
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, req.ID, result)
	}
}

// Refusing answers every request with a status.
func Refusing(status int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// Hanging answers no request.
func Hanging() http.Handler {
	return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or it would not notice the client leave
		<-r.Context().Done()
	})
}

// DeadURL returns a URL that refuses connections. Its port is that of the near
// end of an open connection, so no other test can come to listen there.
func DeadURL(t testing.TB) string {
	conn, err := net.Dial("tcp", strings.TrimPrefix(Listen(t, Hanging()), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return "http://" + conn.LocalAddr().String()
}

// UntrustedURL returns the URL of a server whose certificate nobody trusts.
func UntrustedURL(t testing.TB) string {
	server := httptest.NewUnstartedServer(NewCanned())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}
