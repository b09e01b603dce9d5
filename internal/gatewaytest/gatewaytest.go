// Package gatewaytest runs the whole gateway inside a test, through its command
// line, and connects the official SDK's client to it.
package gatewaytest

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// PostgresVariable has Start keep each gateway's store in PostgreSQL, if it is set.
const PostgresVariable = "MCP_GATEWAY_TEST_POSTGRES"

func init() {
	if os.Getenv(PostgresVariable) != "" { // tests that run in parallel cannot set it
		os.Setenv(vault.KeyVariable, pgtest.SecretKey)
	}
}

// NeedsSQLite skips a test that is about SQLite's files, if the gateways are on PostgreSQL.
func NeedsSQLite(t testing.TB) {
	if os.Getenv(PostgresVariable) != "" {
		t.Skip("this is about SQLite")
	}
}

// Servers is the mcpServers block of a config.
type Servers map[string]mcptest.Entry

// YAML returns the block as a config file, to which more keys can be appended.
func (s Servers) YAML() string {
	encoded, _ := json.Marshal(map[string]mcptest.Entry(s)) // of strings and booleans
	return "mcpServers: " + string(encoded) + "\n"
}

// A Gateway is a running `mcp-gateway serve`.
type Gateway struct {
	URL    string // without a path
	Key    string // the first client key
	Admin  string // the gateway administrator's key
	Config string // the file's path
	Data   string
	// Database is the URL of its PostgreSQL, if PostgresVariable has put it there.
	Database string
	Stdout   Output
	Log      Output

	t    testing.TB
	args []string
	stop func()
}

// Output collects what a command writes.
type Output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

var (
	servesAt  = regexp.MustCompile(` at (http://\S+)/mcp\n`)
	adminKey  = regexp.MustCompile(`Administrator's key.*: (mcpg_\w+)`)
	clientKey = regexp.MustCompile(`Bearer (mcpg_\w+)`)
)

// Start serves a YAML config on a free loopback port until the test ends.
func Start(t testing.TB, config string, args ...string) *Gateway {
	t.Helper()
	dir := t.TempDir()
	g := &Gateway{t: t, args: args, Config: filepath.Join(dir, "config.yaml"), Data: filepath.Join(dir, "data")}
	if os.Getenv(PostgresVariable) != "" && !slices.Contains(args, "--database") {
		g.Database = pgtest.Database(t)
		g.args = append([]string{"--database", g.Database}, args...)
	}
	g.WriteConfig(config)
	g.serve("127.0.0.1:0")
	t.Cleanup(func() {
		g.Stop()
		if t.Failed() {
			t.Logf("the gateway's log:\n%s", &g.Log)
		}
	})
	return g
}

func (g *Gateway) serve(address string) {
	g.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	exited, printed := make(chan int, 1), len(g.Stdout.String())
	go func() {
		args := append([]string{"serve", "--config", g.Config, "--data", g.Data, "--print-keys", "--listen", address}, g.args...)
		exited <- cli.Run(ctx, args, strings.NewReader(""), &g.Stdout, &g.Log)
	}()
	g.stop = sync.OnceFunc(func() {
		cancel()
		if code := <-exited; code != 0 {
			g.t.Errorf("serve exited with %d:\n%s", code, &g.Log)
		}
	})
	mcptest.Eventually(g.t, "the gateway serves", func() bool {
		return len(exited) > 0 || servesAt.MatchString(g.Stdout.String()[printed:])
	})
	if len(exited) > 0 {
		g.t.Fatalf("serve exited:\n%s", &g.Log)
	}
	g.URL = servesAt.FindStringSubmatch(g.Stdout.String()[printed:])[1]
	// It answers once it has printed everything.
	resp, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(g.URL + "/healthz")
	if err != nil {
		g.t.Fatal(err)
	}
	resp.Body.Close()
	if key := clientKey.FindStringSubmatch(g.Stdout.String()); key != nil {
		g.Key = key[1]
	}
	if key := adminKey.FindStringSubmatch(g.Stdout.String()); key != nil {
		g.Admin = key[1]
	}
}

// Place says where the gateway's store is.
func (g *Gateway) Place() store.Place { return store.Place{Dir: g.Data, Database: g.Database} }

// Stop shuts the gateway down, as SIGTERM would.
func (g *Gateway) Stop() { g.stop() }

// Restart stops the gateway, and starts it again with the same address and data.
func (g *Gateway) Restart() {
	g.t.Helper()
	g.Stop()
	g.serve(strings.TrimPrefix(g.URL, "http://"))
}

// WriteConfig replaces the config file.
func (g *Gateway) WriteConfig(config string) {
	g.t.Helper()
	if err := os.WriteFile(g.Config, []byte(config), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// Run runs a command that manages the gateway, and returns its output.
func (g *Gateway) Run(args ...string) string {
	g.t.Helper()
	var out Output
	if code := cli.Run(g.t.Context(), append(args, "--data", g.Data), strings.NewReader(""), &out, &out); code != 0 {
		g.t.Fatalf("%v exited with %d:\n%s", args, code, &out)
	}
	return out.String()
}

// NewKey returns the key of another caller, made with the given flags.
func (g *Gateway) NewKey(flags ...string) string {
	g.t.Helper()
	return strings.TrimSpace(g.Run(append([]string{"keys", "create", "test"}, flags...)...))
}
