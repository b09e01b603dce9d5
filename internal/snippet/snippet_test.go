package snippet_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/snippet"
)

func snippetOf(t *testing.T, id, url, key string) string {
	t.Helper()
	client, found := snippet.Find(id)
	if !found {
		t.Fatalf("there is no client %q", id)
	}
	return client.Snippet(url, key)
}

func TestAFileSnippetLoadsAsThatClientsFile(t *testing.T) {
	const url = "http://gateway.example:8080/a&b/mcp"
	for id, name := range map[string]string{"claude-desktop": "claude_desktop_config.json", "cursor": "mcp.json", "vscode": "mcp.json", "codex": "config.toml"} {
		for key, want := range map[string]string{"": "", "mcpg_key": "Bearer mcpg_key"} {
			path := filepath.Join(t.TempDir(), name)
			if err := os.WriteFile(path, []byte(snippetOf(t, id, url, key)), 0o600); err != nil {
				t.Fatal(err)
			}
			cfg, err := config.Source{Path: path}.Load()
			if err != nil || len(cfg.Servers) != 1 {
				t.Fatalf("%s: got %+v, %v", id, cfg, err)
			}
			if s := cfg.Servers[0]; s.Name != "gateway" || s.URL != url || s.Header.Get("Authorization") != want {
				t.Errorf("%s: got %+v", id, s)
			}
		}
	}
}

func TestAShellPassesOnACommandsURLAndKeyUnchanged(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	for _, odd := range []string{"plain", "a&b;c d*", "$HOME", "`pwd`", `it's "so"\`, "!!"} {
		url := "http://[::1]:8080/" + odd
		out, err := exec.CommandContext(t.Context(), "sh", "-c", `claude() { printf '%s\n' "$@"; }; `+snippetOf(t, "claude-code", url, odd)).Output()
		if want := "\ngateway\n" + url + "\n--header\nAuthorization: Bearer " + odd + "\n"; err != nil || !strings.HasSuffix(string(out), want) {
			t.Errorf("got %q, %v; want it to end in %q", out, err, want)
		}
	}
}

func TestAnOrdinaryCommandHasOnlyTheQuotesThatWindowsKnows(t *testing.T) {
	const want = `gemini mcp add --transport http --scope user gateway "https://gateway.example/mcp" --header "Authorization: Bearer mcpg_key"`
	if got := snippetOf(t, "gemini", "https://gateway.example/mcp", "mcpg_key"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestMCPRemoteIsAllowedPlainHTTPOnlyWhereItWouldRefuseIt(t *testing.T) {
	for url, want := range map[string]bool{
		"https://gateway.example/mcp": false, "http://127.0.0.1:8080/mcp": false, "http://localhost/mcp": false,
		"http://10.0.0.5:8080/mcp": true, "http://localhost.example/mcp": true,
	} {
		if got := strings.Contains(snippetOf(t, "claude-desktop", url, ""), "--allow-http"); got != want {
			t.Errorf("%s: --allow-http is %t", url, got)
		}
	}
}
