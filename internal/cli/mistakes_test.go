package cli_test

import (
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestACommandActsAsTheKeyThatItIsGiven(t *testing.T) {
	g := gatewaytest.Start(t, "members: {boss: {role: admin}}")
	t.Setenv("MCP_GATEWAY_ADMIN_KEY", g.NewKey("--admin", "--member", "boss"))
	g.Run("members", "set", "another")
	g.Records("--action", "member.set")[0].Want(t, "caller", `"boss"`)
}

func TestChangingAToolsetKeepsWhatWasNotNamed(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}")
	g.Run("toolsets", "set", "readers", "--read-only")
	if got := g.Run("toolsets", "set", "readers", "--servers", "fs"); !strings.Contains(got, "servers=fs read-only") {
		t.Errorf("got %s", got)
	}
	if got := g.Run("toolsets", "set", "readers", "--servers", "fs", "--replace"); strings.Contains(got, "read-only") {
		t.Errorf("with --replace, got %s", got)
	}
}

func TestRulesThatCannotMatchArePointedOut(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Servers{"s": mcptest.Start(t, mcptest.ModernHTTP)}.YAML()+"rules: [{name: fine, tools: [s/echo], action: confirm}]")
	g.AwaitState("s", "healthy")
	g.Run("policy", "add", "typo", "deny", "--tools", "s.echo", "--groups", "nobody")
	g.Run("policy", "add", "rest", "deny")
	got := g.Run("policy", "add", "late", "allow", "--tools", "echo")
	for _, want := range []string{`"s.echo" in its tools`, `"nobody" in its groups`, `"late" is never reached`} {
		if !strings.Contains(got, want) || strings.Count(got, "Note:") != 3 {
			t.Errorf("want three notes, with %s:\n%s", want, got)
		}
	}
	if status, body := g.API(g.Admin, "POST", "/workspaces/default/rules", `{"name":"all","action":"allow","when":""}`); status != 400 || !strings.Contains(string(body), "when") {
		t.Errorf("an empty condition got %d %s", status, body)
	}
	g.Records("--action", "config.apply")[0].Want(t, "detail", `"At start, the file added rule \"fine\" (confirm), added server \"s\"."`)
}
