package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// lockedConfig has the server s, which wants OAuth, and some that take no login.
func lockedConfig(t *testing.T) (*oauthtest.Server, string) {
	up, open := oauthtest.Start(t, oauthtest.Options{SameOrigin: true}), mcptest.Start(t, mcptest.ModernHTTP).URL
	return up, gatewaytest.Servers{
		"s": {URL: up.URL}, "open": {URL: open}, "keyed": {URL: open, Headers: map[string]string{"Authorization": "Bearer k"}},
		"unset": {URL: "${MCP_GATEWAY_TEST_UNSET}"},
	}.YAML()
}

// logIn runs a command line, and follows its link with a key. With "^C" it interrupts it instead.
func logIn(t *testing.T, key string, args ...string) string {
	t.Helper()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var out gatewaytest.Output
	exited, link := make(chan int, 1), regexp.MustCompile(`http://\S+/connect/\S+`)
	go func() { exited <- cli.Run(ctx, args, strings.NewReader(""), &out, &out) }()
	mcptest.Eventually(t, "it prints a link", func() bool { return link.MatchString(out.String()) })
	if key == "^C" {
		interrupt()
	} else if _, err := browsertest.New().Connect(link.FindString(out.String()), key); err != nil {
		t.Fatal(err)
	}
	mcptest.Eventually(t, "it ends", func() bool { return len(exited) > 0 })
	return fmt.Sprintf("%sexit %d", &out, <-exited)
}

func wantMatch(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?s)" + pattern).MatchString(text) {
		t.Errorf("want %q in:\n%s", pattern, text)
	}
}

func TestTheCommandThatStdioGivesLogsItIn(t *testing.T) {
	t.Parallel()
	t.Run("in a directory that's awkward for a $hell", func(t *testing.T) {
		_, config := lockedConfig(t)
		var changes atomic.Int64
		client := gatewaytest.StartPipe(t, config).Connect(gatewaytest.Client{Version: wire.LatestLegacy, Options: &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changes.Add(1) },
		}})
		whoami := func() string {
			result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "ext_s_whoami"})
			if err != nil {
				t.Fatal(err)
			}
			return mcptest.Text(result)
		}
		_, line, _ := strings.Cut(whoami(), "in a terminal: ")
		words, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+line).Output() //nolint:gosec // the shell only splits it
		if err != nil {
			t.Fatal(err)
		}
		args, before := strings.Split(strings.TrimSpace(string(words)), "\n")[1:], changes.Load()
		wantMatch(t, logIn(t, "^C", args...), "interrupted.*exit 1")
		wantMatch(t, logIn(t, "", args...), "Connected.*exit 0")
		mcptest.Eventually(t, "the client is told, and can call", func() bool { return changes.Load() > before && whoami() == "first" })
		expect(t, 0, "no account of yours", append([]string{"logout"}, args[1:]...)...)
		mcptest.Eventually(t, "the account is gone", func() bool { return strings.Contains(whoami(), "needs a login") })
	})
}

func TestLoginFindsTheGatewayAndTheCaller(t *testing.T) {
	up, config := lockedConfig(t)
	g, open := gatewaytest.Start(t, config), gatewaytest.Start(t, config, "--no-auth")
	wantMatch(t, logIn(t, "", "login", "s", "--data", open.Data), "Connected.*exit 0")
	wantMatch(t, open.User(gatewaytest.Client{}).Call("ext_s_whoami", ""), "first")

	wantMatch(t, logIn(t, g.Key, "login", "s", "--data", g.Data), "Open this page.*exit 0")
	expect(t, 1, "nothing was disconnected", "logout", "s", "--data", g.Data)
	t.Setenv("MCP_GATEWAY_KEY", g.Key)
	wantMatch(t, logIn(t, g.Key, "login", "s", "--url", g.URL), "Connected.*exit 0")
	expect(t, 0, "Logged out.", "logout", "s", "--data", g.Data)
	expect(t, 0, "`mcp-gateway login s`", "status", "--data", g.Data)

	up.Intercept("/token", func(w http.ResponseWriter, _ *http.Request) {
		oauthtest.Reply(w, http.StatusBadRequest, oauthtest.Fields{"error": "access_denied"})
	})
	wantMatch(t, logIn(t, g.Key, "login", "s", "--data", g.Data), "the login failed.*access_denied.*exit 1")

	for server, words := range map[string]string{"absent": "no server named", "open": "does not offer a login", "keyed": "credentials of its own", "unset": "TEST_UNSET"} {
		expect(t, 1, words, "login", server, "--data", g.Data)
		expect(t, 1, words, "login", server, "--data", t.TempDir(), "--config", g.Config)
	}
}

func TestOAuthSettingsInAFile(t *testing.T) {
	up := oauthtest.Start(t, oauthtest.Options{SameOrigin: true})
	t.Setenv("TEST_CLIENT_SECRET", oauthtest.ClientSecret)
	from := write(t, "client.json", fmt.Sprintf(`{"mcpServers": {
		"ours": {"url": %q, "oauth": {"grant": "client_credentials", "client_id": %q, "client_secret": "${TEST_CLIENT_SECRET}"}},
		"theirs": {"url": %[1]q, "oauth": {"clientId": "the-clients", "callbackPort": 1}}}}`, up.URL, oauthtest.ClientID))
	into := filepath.Join(t.TempDir(), "config.yaml")
	expect(t, 0, "ours", "import", from, "--config", into)
	imported, _ := os.ReadFile(into)
	wantMatch(t, string(imported), `\$\{TEST_CLIENT_SECRET}`)

	g := gatewaytest.Start(t, string(imported))
	g.AwaitState("ours", fleet.Healthy)
	g.AwaitState("theirs", fleet.NeedsLogin)

	for words, settings := range map[string]string{
		`oauth.grant: "password"`: "{grant: password}",
		"oauth.client_id":         `{client_secret: "${TEST_CLIENT_SECRET}"}`,
		"sharde":                  "{sharde: true}",
		"must hold settings":      "shared",
		"keep one":                "{shared: true}\n    headers: {Authorization: k}",
	} {
		path := write(t, "c.yaml", fmt.Sprintf("mcpServers:\n  s:\n    url: %s\n    oauth: %s", up.URL, settings))
		_, _, stderr := run(t, "stdio", "--config", path, "--data", t.TempDir())
		wantMatch(t, stderr, "c.yaml:4: .*"+words)
	}
}
