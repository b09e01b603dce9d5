package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestOnlyTheFirstRunPrintsKeys(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}")
	first := g.Stdout.String()
	_, snippet, _ := strings.Cut(first, "MCP config:")
	var pasted struct{ MCPServers gatewaytest.Servers }
	if err := json.NewDecoder(strings.NewReader(snippet)).Decode(&pasted); err != nil {
		t.Fatal(err)
	}
	if entry := pasted.MCPServers["gateway"]; entry.URL != g.URL+"/mcp" || entry.Headers["Authorization"] != "Bearer "+g.Key {
		t.Errorf("the snippet says %+v", entry)
	}
	if g.Restart(); strings.Contains(g.Stdout.String()[len(first):], "mcpg_") {
		t.Errorf("a key was printed again:\n%s", &g.Stdout)
	}
	if got := g.User(gatewaytest.Client{}).Call("gateway_status", ""); got != "No servers are configured." {
		t.Errorf("with the first key, gateway_status gave %q", got)
	}
}

func TestNoAuthIsRefusedOffLoopback(t *testing.T) {
	t.Parallel()
	// The port is taken, so not even a broken refusal opens a listener.
	taken := mcptest.Listen(t, mcptest.Hanging())
	port := taken[strings.LastIndex(taken, ":"):]
	for _, host := range []string{"", "0.0.0.0", "[::]"} {
		expect(t, 1, "--no-auth needs a loopback address", serveArgs(t, "--no-auth", "--listen", host+port)...)
	}
}

func TestOneServeUsesADataDirectoryAtATime(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}")
	expect(t, 1, "another `mcp-gateway serve` is using", serveArgs(t, "--data", g.Data)...)
	expect(t, 0, "No servers are configured", "status", "--data", g.Data)
	g.Stop()
	expect(t, 1, "no gateway is serving", "status", "--data", g.Data)
}

func TestTheDataDirectoryIsPrivate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	g := gatewaytest.Start(t, "mcpServers: {}")
	files, _ := filepath.Glob(filepath.Join(g.Data, "*"))
	for _, path := range append(files, g.Data) {
		if info, err := os.Stat(path); err != nil {
			t.Error(err)
		} else if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}

func TestTheAdministratorsKeyCanComeFromTheEnvironment(t *testing.T) {
	t.Setenv("MCP_GATEWAY_ADMIN_KEY", "chosen-by-the-operator")
	g := gatewaytest.Start(t, "mcpServers: {}")
	if strings.Contains(g.Stdout.String(), "Administrator's key") {
		t.Error("another was generated")
	}
	expect(t, 0, "No servers are configured", "status", "--url", g.URL+"/mcp")
	t.Setenv("MCP_GATEWAY_ADMIN_KEY", g.Key)
	expect(t, 1, "role is client", "status", "--url", g.URL)
	g.Stop()
	if g.Database != "" {
		t.Setenv("MCP_GATEWAY_DATABASE", g.Database)
	}
	expect(t, 1, "holds a client's key", serveArgs(t, "--data", g.Data)...)
}

func TestABadConfigStopsTheStartWithItsFileAndLine(t *testing.T) {
	t.Parallel()
	expect(t, 1, "bad.yaml:2: ", serveArgs(t, "--config", write(t, "bad.yaml", "mcpServers: {}\nunknown: 1\n"))...)
	expect(t, 1, "gone.yaml", serveArgs(t, "--config", filepath.Join(t.TempDir(), "gone.yaml"))...)
}

func TestAClientsOwnFileServesAsItIsAndAfterImport(t *testing.T) {
	t.Parallel()
	url := mcptest.Start(t, mcptest.ModernHTTP).URL
	for name, format := range map[string]string{
		"claude.json": `{"theme":"dark","mcpServers":{"My Notes":{"url":%q}}}`,
		"vscode.json": "{ // a comment\n\"servers\":{\"My Notes\":{\"type\":\"http\",\"url\":%q},}}",
		"codex.toml":  "model = \"x\"\n[mcp_servers.\"My Notes\"]\nurl = %q\n",
	} {
		theirs, ours := write(t, name, fmt.Sprintf(format, url)), filepath.Join(t.TempDir(), "new", "config.yaml")
		expect(t, 0, "Added 1 server to "+ours, "import", theirs, "--config", ours)
		expect(t, 0, "Already there: my-notes", "import", theirs, "--config", ours)
		for _, file := range []string{theirs, ours} {
			if got := gatewaytest.Start(t, "", "--config", file).User(gatewaytest.Client{}).Call("ext_my-notes_echo", "hi"); got != "hi" {
				t.Errorf("with %s, the call gave %q", file, got)
			}
		}
	}
}

func TestImportSkipsTheGatewayItself(t *testing.T) {
	t.Parallel()
	theirs := write(t, "mcp.json", `{"mcpServers":{"gateway":{"url":"http://localhost:9000/mcp"}}}`)
	expect(t, 0, "points at this gateway", "import", theirs, "--config", filepath.Join(t.TempDir(), "c.yaml"), "--listen", "9000")
}
