package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// An entry of mcpServers. It has no way to name a transport.
type entry struct {
	URL     string            `json:"url,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Roots   bool              `json:"roots,omitempty"`
	Changes string            `json:"changes,omitempty"`
}

func writeConfig(t *testing.T, servers map[string]entry, moreLines ...string) string {
	t.Helper()
	encoded, err := json.Marshal(servers)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, "mcpServers: %s\n%s", encoded, strings.Join(moreLines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// A gateway is the binary, running `serve`.
type gateway struct {
	*process
	url, key string // as it prints them, which for the key is only the first time
}

// restarted matches what is printed in place of the snippet, after the first time.
var restarted = regexp.MustCompile(` at (\S+)\n()Clients need a key`)

var snippet = regexp.MustCompile(`"url": "(\S+)"(?:,\s+"headers": {\s+"Authorization": "Bearer (\S+)"\s+})?\s+}`)

func serve(t *testing.T, config string, flags ...string) *gateway {
	t.Helper()
	return serveFrom(t, config, t.TempDir(), flags...)
}

func serveFrom(t *testing.T, config, data string, flags ...string) *gateway {
	t.Helper()
	args := append([]string{"serve", "--config", config, "--data", data, "--listen", "127.0.0.1:0"}, flags...)
	g := &gateway{process: start(t, nil, program("mcp-gateway"), args...)}
	var printed []string
	g.await(t, "it prints its address", func() bool {
		if printed = snippet.FindStringSubmatch(g.output.String()); printed == nil {
			printed = restarted.FindStringSubmatch(g.output.String())
		}
		return printed != nil
	})
	g.url, g.key = printed[1], printed[2]
	return g
}

// RoundTrip sends a request with the gateway's key.
func (g *gateway) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+g.key)
	return http.DefaultTransport.RoundTrip(r)
}

// A client is a session of the official Go client.
type client struct {
	*mcp.ClientSession
	progress chan *mcp.ProgressNotificationParams
}

func (g *gateway) connect(t *testing.T, revision string) client {
	t.Helper()
	c, err := g.dial(t, revision)
	if err != nil {
		t.Fatal(err)
	}
	if got := c.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("the client speaks %s, want %s", got, revision)
	}
	return c
}

// dial returns a client that answers each question with its own text.
func (g *gateway) dial(t *testing.T, revision string) (client, error) {
	progress := make(chan *mcp.ProgressNotificationParams, 100)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1.0.0"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { progress <- req.Params },
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": req.Params.Message}}, nil
		},
	}).Connect(bounded(t),
		&mcp.StreamableClientTransport{Endpoint: g.url, HTTPClient: &http.Client{Transport: g}},
		&mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err == nil {
		t.Cleanup(func() { session.Close() })
	}
	return client{session, progress}, err
}

// call calls a tool that must succeed. The tool's name is its progress token.
func (c client) call(t *testing.T, tool, arguments string) *mcp.CallToolResult {
	t.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken(tool)
	result, err := c.CallTool(bounded(t), params)
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	if result.IsError {
		t.Fatalf("%s: %s", tool, mcptest.Text(result))
	}
	return result
}

func (c client) toolNames(t *testing.T) (names []string) {
	t.Helper()
	for tool, err := range c.Tools(bounded(t), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return names
}

type status struct{ Name, State, Reason, Transport string }

// settled returns what gateway_status says once no server is starting.
func (c client) settled(t *testing.T) map[string]status {
	t.Helper()
	statuses := map[string]status{}
	mcptest.Eventually(t, "no server is starting", func() bool {
		var report struct{ Servers []status }
		encoded, _ := json.Marshal(c.call(t, "gateway_status", "{}").StructuredContent) // it was just decoded
		if err := json.Unmarshal(encoded, &report); err != nil {
			t.Fatal(err)
		}
		for _, s := range report.Servers {
			if statuses[s.Name] = s; s.State == "starting" {
				return false
			}
		}
		return true
	})
	return statuses
}
