package cli_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// run runs a command line. One that would go on serving is stopped.
func run(t *testing.T, args ...string) (code int, stdout, stderr string) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	var out, errOut gatewaytest.Output
	code = cli.Run(ctx, args, strings.NewReader(""), &out, &errOut)
	return code, out.String(), errOut.String()
}

// expect runs a command line, and checks its exit code and some of what it prints.
func expect(t *testing.T, code int, words string, args ...string) {
	t.Helper()
	if got, stdout, stderr := run(t, args...); got != code || !strings.Contains(stdout+stderr, words) {
		t.Errorf("%q exited with %d, want %d and %q:\n%s%s", args, got, code, words, stdout, stderr)
	}
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// serveArgs is a command line that serves nothing, on loopback.
func serveArgs(t *testing.T, more ...string) []string {
	return append([]string{"serve", "--config", write(t, "c.yaml", "mcpServers: {}"), "--data", t.TempDir(), "--listen", "127.0.0.1:0"}, more...)
}

func TestAWrongCommandLineExitsWithTwo(t *testing.T) {
	t.Parallel()
	url := mcptest.DeadURL(t)
	for words, args := range map[string][]string{
		`unknown command "serv"`:   {"serv"},
		`unknown command "revok"`:  {"keys", "revok", "x"},
		"has create, list, revoke": {"keys", "delete", "x"},
		"as in --flag=false":       serveArgs(t, "--print-keys", "false"),
		"mcp-gateway check URL":    {"check"},
		"connect CLIENT":           {"connect"},
		"import FILE":              {"import", "a", "b"},
		"--header number 1":        {"check", url, "--header", "Bearer abc"},
		"--timeout":                {"check", url, "--timeout", "0"},
		"--allow":                  {"check", url, "--allow", "a b"},
		"--data must":              {"status", "--data", ""},
		"--listen must":            serveArgs(t, "--no-auth", "--listen", ""),
		"--public-url must":        serveArgs(t, "--public-url", "nowhere"),
	} {
		expect(t, 2, words, args...)
	}
}

func TestFlagsAreAlsoReadFromTheEnvironment(t *testing.T) {
	url := mcptest.Listen(t, mcptest.NewCanned())
	t.Setenv("MCP_GATEWAY_ALLOW", "127.0.0.1")
	t.Setenv("MCP_GATEWAY_JSON", "true")
	expect(t, 0, `{"ok":true`, "check", url)
	expect(t, 0, "ok: healthy", "check", url, "--json=false")
	t.Setenv("MCP_GATEWAY_TIMEOUT", "soon")
	expect(t, 2, "MCP_GATEWAY_TIMEOUT is not a valid duration", "check", url)
}
