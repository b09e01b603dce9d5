package faults

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(map[string]func(){"faulty": faultyChild})
	goleak.VerifyTestMain(m)
}

type (
	JSON    = gatewaytest.JSON
	Gateway = gatewaytest.Gateway
	Peer    = gatewaytest.Peer
)

var (
	jsonf = gatewaytest.JSONf
	eras  = []string{wire.Modern, wire.LatestLegacy}
)

// listen serves without keep-alive, so that a connection which stays open is a leak.
func listen(t *testing.T, h http.Handler) string {
	server := httptest.NewUnstartedServer(h)
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// peer returns a client that keeps no connection either.
func peer(g *Gateway, key, version string) *Peer {
	p := g.Peer(gatewaytest.Client{Key: key, Version: version}, `{"elicitation":{}}`)
	p.Header.Set("Connection", "close")
	return p
}

func text(size int) JSON {
	return jsonf(`{"content":[{"type":"text","text":"%s"}]}`, strings.Repeat("x", size))
}

// call returns the parameters for a server's tool "run". Its request is padded to a size.
func call(server, do string, padding int) JSON {
	return jsonf(`{"name":"ext_%s_run","arguments":{"do":%q,"padding":"%s"}}`, server, do, strings.Repeat("x", padding))
}

func wantAnswer(t *testing.T, p *Peer, params JSON) {
	t.Helper()
	if got := p.Call("tools/call", params); got.At("result content") == "" || got.At("result isError") != "" {
		t.Errorf("the healthy server gave %.500s", got)
	}
}

// A socket is a client that does only what the test writes.
type socket struct {
	*net.TCPConn
	t *testing.T
}

func dial(t *testing.T, g *Gateway, send string) socket {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, _ = io.WriteString(conn, send) // the gateway may refuse early, and hang up
	return socket{conn.(*net.TCPConn), t}
}

// head returns the headers of a POST with a body of some length.
func head(key string, length int, more ...string) string {
	return fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n%s\r\n", key, length, strings.Join(append(more, ""), "\r\n"))
}

// post returns a whole modern request.
func post(key, method string, params JSON) string {
	meta := jsonf(`{%q:%q,%q:{},"progressToken":1}`, wire.MetaVersion, wire.Modern, wire.MetaCapabilities)
	body := string(jsonf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params.With("_meta", meta)))
	return head(key, len(body), wire.HeaderVersion+": "+wire.Modern, wire.HeaderMethod+": "+method, wire.HeaderName+": "+params.Text("name")) + body
}

const listenForTools JSON = `{"notifications":{"toolsListChanged":true}}`

// response reads the status and headers, and the body unless it is a stream.
func (s socket) response() (int, http.Header, JSON) {
	s.t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(s), nil) //nolint:bodyclose // the socket is closed
	if err != nil {
		s.t.Fatal(err)
	}
	if resp.Header.Get("Content-Type") == "text/event-stream" {
		return resp.StatusCode, resp.Header, ""
	}
	body, _ := io.ReadAll(resp.Body)
	if resp.Close {
		s.Close()
	}
	return resp.StatusCode, resp.Header, JSON(body)
}

// awaitHangUp returns what came before.
func (s socket) awaitHangUp() string {
	s.t.Helper()
	got, err := io.ReadAll(s)
	if os.IsTimeout(err) {
		s.t.Errorf("the gateway kept the connection, after %.200q", got)
	}
	return string(got)
}

// vanish resets the connection.
func (s socket) vanish() {
	_ = s.SetLinger(0)
	s.Close()
}

// metric returns a series of the budget's.
func metric(t *testing.T, g *Gateway, name, pool string) int {
	t.Helper()
	s := dial(t, g, "GET /metrics HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer "+g.Admin+"\r\n\r\n")
	defer s.Close()
	_, _, body := s.response()
	found := regexp.MustCompile(`mcp_gateway_budget_` + name + `\{pool="` + pool + `"\} (\S+)`).FindStringSubmatch(string(body))
	if found == nil {
		t.Fatalf("no %s in %s", name, body)
	}
	value, _ := strconv.ParseFloat(found[1], 64)
	return int(value)
}

func held(t *testing.T, g *Gateway, pool string) int {
	t.Helper()
	return metric(t, g, "held_bytes", pool)
}

func awaitEmpty(t *testing.T, g *Gateway) {
	t.Helper()
	mcptest.Eventually(t, "all memory is given back", func() bool { return held(t, g, "traffic") == 0 })
}

// A footprint is what the process holds, the test's own servers and clients included.
type footprint struct{ goroutines, descriptors, heap int }

// The endpoint keeps a few goroutines for the next calls.
var spareWorker = regexp.MustCompile(`\]:\n.*\(\*workers\)\.work\(`)

func measure() footprint {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	open, _ := os.ReadDir("/dev/fd") // none on Windows
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	return footprint{runtime.NumGoroutine() - len(spareWorker.FindAll(stacks, -1)), len(open), int(stats.HeapAlloc)}
}

// awaitReturn allows for a health check under way, for the store's connections,
// and for what is built on first use. Each fault is met more often than that.
func (before footprint) awaitReturn(t *testing.T) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		now := measure()
		if now.goroutines <= before.goroutines+2 && now.descriptors <= before.descriptors+2 && now.heap <= before.heap+3<<20 {
			t.Logf("from %+v to %+v", before, now)
			return
		} else if time.Now().After(deadline) {
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
			t.Fatalf("from %+v to %+v", before, now)
		}
	}
}
