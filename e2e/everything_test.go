package e2e

import (
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// everythingConfig starts server-everything on each transport, beside a dead
// server and one that answers 401, and returns the path of their config.
func everythingConfig(t *testing.T) string {
	t.Helper()
	needNode(t)
	script, err := filepath.Abs(serverEverything)
	if err != nil {
		t.Fatal(err)
	}
	remote := func(transport, path string) entry {
		address := freeAddress(t)
		_, port, _ := net.SplitHostPort(address)
		node(t, []string{"PORT=" + port}, script, transport).awaitListening(t, address)
		return entry{URL: "http://" + address + path}
	}
	locked := mcptest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	return writeConfig(t, map[string]entry{
		"stdio":  {Command: "node", Args: []string{script}, Roots: true},
		"http":   remote("streamableHttp", "/mcp"),
		"sse":    remote("sse", "/sse"),
		"dead":   {URL: "http://" + deadAddress(t) + "/mcp"},
		"locked": {URL: locked + "/mcp"},
	})
}

func TestGoClientUsesEveryTransportBesideFailingServers(t *testing.T) {
	t.Parallel()
	g := serve(t, everythingConfig(t))
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			c := g.connect(t, revision)
			if diff := cmp.Diff(map[string]status{
				"stdio":  {Name: "stdio", State: "healthy", Transport: "stdio"},
				"http":   {Name: "http", State: "healthy", Transport: "http"},
				"sse":    {Name: "sse", State: "healthy", Transport: "sse"},
				"dead":   {Name: "dead", State: "failing", Reason: "unreachable"},
				"locked": {Name: "locked", State: "failing", Reason: "auth_required"},
			}, c.settled(t)); diff != "" {
				t.Errorf("gateway_status (-want +got):\n%s", diff)
			}
			listed := c.toolNames(t)
			for _, server := range []string{"stdio", "http", "sse"} {
				echo := "ext_" + server + "_echo"
				if !slices.Contains(listed, echo) {
					t.Errorf("%s is not among %q", echo, listed)
				}
				if got := mcptest.Text(c.call(t, echo, `{"message":"héllo"}`)); got != "Echo: héllo" {
					t.Errorf("%s returned %q", echo, got)
				}
				checkProgress(t, c, "ext_"+server+"_trigger-long-running-operation")
			}
		})
	}
}

func checkProgress(t *testing.T, c client, tool string) {
	t.Helper()
	c.call(t, tool, `{"duration":0.3,"steps":3}`)
	for step := 1.0; step <= 3; step++ {
		mcptest.Eventually(t, tool+" reports progress", func() bool { return len(c.progress) > 0 })
		if got := <-c.progress; got.ProgressToken != tool || got.Progress != step || got.Total != 3 {
			t.Errorf("%s reported %+v, want step %v of 3", tool, got, step)
		}
	}
}

func TestTypeScriptClientUsesAllThatAServerOffers(t *testing.T) {
	t.Parallel()
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			g := serve(t, everythingConfig(t))
			g.connect(t, modern).settled(t)
			runScript(t, "typescript/serve.test.js", "REVISION="+revision, "GATEWAY_URL="+g.url, "GATEWAY_KEY="+g.key)
		})
		t.Run(revision+" on replicas", func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, everythingConfig(t))
			g := c.as("ada")
			for _, r := range c.replicas {
				r.direct(g).connect(t, modern).settled(t)
			}
			runScript(t, "typescript/serve.test.js", "REVISION="+revision, "GATEWAY_URL="+g.url, "GATEWAY_KEY="+g.key)
		})
	}
}

func TestTypeScriptClientGoesThroughConfirmationAndApproval(t *testing.T) {
	t.Parallel()
	needNode(t)
	script, err := filepath.Abs(serverEverything)
	if err != nil {
		t.Fatal(err)
	}
	config := writeConfig(t, map[string]entry{"s": {Command: "node", Args: []string{script}}}, "rules:",
		"- {name: sure, tools: [echo], action: confirm}",
		"- {name: large, tools: [get-sum], when: args.a > 500, action: approve}")
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			data := t.TempDir()
			g := serveFrom(t, config, data)
			runScript(t, "typescript/governed.test.js", "REVISION="+revision, "GATEWAY_URL="+g.url, "GATEWAY_KEY="+g.key,
				"GATEWAY="+program("mcp-gateway"), "GATEWAY_DATA="+data)
		})
	}
}

func TestTwoStdioGatewaysShareADataDirectory(t *testing.T) {
	t.Parallel()
	runScript(t, "typescript/stdio.test.js",
		"GATEWAY="+program("mcp-gateway"), "GATEWAY_CONFIG="+everythingConfig(t), "GATEWAY_DATA="+t.TempDir())
}
