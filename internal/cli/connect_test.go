package cli_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/snippet"
)

func TestConnectPrintsTheSnippetOfTheConsolesPage(t *testing.T) {
	t.Setenv("MCP_GATEWAY_KEY", "")
	link, pre := regexp.MustCompile(`http\S+/sign-in\?link=\w+`), regexp.MustCompile(`(?s)<pre[^>]*>(.*?)</pre>`)
	for _, args := range [][]string{nil, {"--no-auth"}} {
		g := gatewaytest.Start(t, "mcpServers: {}", args...)
		cookies, _ := cookiejar.New(nil)
		browser := &http.Client{Jar: cookies, Transport: &http.Transport{DisableKeepAlives: true}}
		open := func(url string) string {
			resp, err := browser.Get(url)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			page, _ := io.ReadAll(resp.Body)
			return string(page)
		}
		open(link.FindString(g.Stdout.String()))
		for _, client := range snippet.Clients {
			for by, flag := range map[string]string{"key": "--oauth=false", "oauth": "--oauth"} {
				shown := pre.FindStringSubmatch(open(g.URL + "/w/default/connect?client=" + client.ID + "&by=" + by))
				_, printed, _ := run(t, "connect", client.ID, flag, "--data", g.Data)
				if shown == nil || html.UnescapeString(shown[1])+"\n" != printed {
					t.Errorf("%s by %s: the page shows %q, and the command prints %q", client.ID, by, shown, printed)
				}
				if !strings.Contains(printed, g.URL+"/mcp") || strings.Contains(printed, snippet.Placeholder) != (by == "key" && args == nil) {
					t.Errorf("%s by %s with %v: %s", client.ID, by, args, printed)
				}
			}
		}
	}
}

func TestConnectNeedsNoRunningGateway(t *testing.T) {
	t.Setenv("MCP_GATEWAY_KEY", "mcpg_mine\n")
	t.Setenv("MCP_GATEWAY_DATA", t.TempDir())
	expect(t, 0, `"http://127.0.0.1:8080/mcp" --header "Authorization: Bearer mcpg_mine"`, "connect", "claude-code")
	for _, base := range []string{"https://gateway.example", "https://gateway.example/", "https://gateway.example/mcp"} {
		expect(t, 0, `url = "https://gateway.example/mcp"`, "connect", "Codex", "--url", base)
	}
	expect(t, 0, "codex mcp login gateway", "connect", "codex", "--oauth")
	expect(t, 2, "--url must be like", "connect", "codex", "--url", "gateway.example")
	expect(t, 2, "must be one of claude-code, ", "connect", "emacs")
}
