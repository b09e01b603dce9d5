// Package mcptest runs MCP servers for tests, on loopback or as child processes.
// They are written with the official SDK, so they are independent of the code
// under test.
package mcptest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Flavor is a transport and an era.
type Flavor string

// The flavors.
const (
	ModernHTTP  Flavor = "modern-http"
	LegacyHTTP  Flavor = "legacy-http"
	SSE         Flavor = "sse"
	ModernStdio Flavor = "modern-stdio"
	LegacyStdio Flavor = "legacy-stdio"
)

// Flavors lists them all.
var Flavors = []Flavor{ModernHTTP, LegacyHTTP, SSE, ModernStdio, LegacyStdio}

// Modern reports whether the flavor speaks revision 2026-07-28.
func (f Flavor) Modern() bool { return f == ModernHTTP || f == ModernStdio }

// Stdio reports whether the flavor is a child process.
func (f Flavor) Stdio() bool { return f == ModernStdio || f == LegacyStdio }

// Options returns SDK options that hold a server to the flavor's era.
func (f Flavor) Options() *mcp.ServerOptions {
	if f.Modern() {
		return &mcp.ServerOptions{SupportedProtocolVersions: wire.Versions[:1]}
	}
	return &mcp.ServerOptions{SupportedProtocolVersions: wire.Versions[1:]}
}

// Handler serves a server over an HTTP flavor.
func (f Flavor) Handler(s *mcp.Server) http.Handler {
	get := func(*http.Request) *mcp.Server { return s }
	if f == SSE {
		return mcp.NewSSEHandler(get, nil)
	}
	return mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: f.Modern(), PropagateRequestCancellation: true})
}

// Listen serves a handler on loopback until the test ends, and returns its URL.
func Listen(t testing.TB, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// An Entry says where a server is. As JSON it is an entry of mcpServers.
type Entry struct {
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Shared  bool              `json:"shared,omitempty"`
	Roots   bool              `json:"roots,omitempty"`
	Timeout string            `json:"timeout,omitempty"`
}

// Start runs the Sample server in a flavor. The stdio flavors need RunChild.
func Start(t testing.TB, f Flavor) Entry {
	if f.Stdio() {
		return Child(t, string(f))
	}
	return Entry{URL: Listen(t, f.Handler(Sample(f)))}
}

const childVariable = "MCPTEST_CHILD"

// Child returns the entry that runs this test binary as the named child.
func Child(t testing.TB, name string) Entry {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Entry{Command: self, Env: map[string]string{childVariable: name, "GORACE": "atexit_sleep_ms=0"}}
}

// RunChild belongs first in TestMain. If this process is a Child, it runs the
// function of that name, or the Sample server of that flavor, and exits.
func RunChild(children map[string]func()) {
	name := os.Getenv(childVariable)
	switch {
	case name == "":
		return
	case children[name] != nil:
		children[name]()
	case Flavor(name).Stdio():
		_ = Sample(Flavor(name)).Run(context.Background(), &mcp.StdioTransport{})
	default:
		fmt.Fprintf(os.Stderr, "no child is named %q\n", name)
		os.Exit(2)
	}
	os.Exit(0)
}

// Eventually waits until a condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}
