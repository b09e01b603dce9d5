package cli_test

import (
	"path/filepath"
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

func TestAMistypedServerDoesNotHideWhatWaitsForReview(t *testing.T) {
	t.Parallel()
	g, _, _ := busy(t)
	expect(t, 0, `No server named "list" has changes that wait, but others do`, "review", "list", "--data", g.Data)
	g.Run("review", "approve", "a")
	expect(t, 0, "Nothing waits", "review", "a", "--data", g.Data)
}

func TestAListMayHaveSpacesAfterItsCommas(t *testing.T) {
	t.Parallel()
	g, _, _ := busy(t)
	gatewaytest.JSON(g.Run("members", "set", "ann", "--groups", "support, ops", "--json")).Want(t, "groups", `["support","ops"]`)
	g.Run("policy", "add", "no-ops", "deny", "--groups", "ops", "--pattern", "x", "--in", "arguments, results")
	expect(t, 0, "by no-ops", "policy", "test", "a/pay", `{"to":"x"}`, "--groups", "support, ops", "--data", g.Data)
}

func TestAPathMayBeginWithATilde(t *testing.T) {
	g := gatewaytest.Start(t, "mcpServers: {}")
	t.Setenv("HOME", filepath.Dir(g.Data))
	t.Setenv("USERPROFILE", filepath.Dir(g.Data))
	t.Setenv("MCP_GATEWAY_DATA", "~/"+filepath.Base(g.Data))
	expect(t, 0, "default", "workspaces", "list")
	expect(t, 1, filepath.Dir(g.Data), serveArgs(t, "--config=~/gone.yaml")...)
	expect(t, 1, filepath.Dir(g.Data), "settings", "set", "audit.retention=@~/gone")
}

func TestAFileFromPowerShellReadsAsAnyOther(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}")
	utf16 := write(t, "value", "\xff\xfe9\x000\x00d\x00\r\x00\n\x00")
	expect(t, 0, "90d", "settings", "set", "audit.retention=@"+utf16, "--data", g.Data)
}

// The provider's addresses are put in lower case, so such a member's toolset would never apply.
func TestAMembersAddressIsInLowerCase(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}")
	expect(t, 1, `write "ann@example.com"`, "members", "set", "Ann@Example.com", "--data", g.Data)
	expect(t, 1, `write "ann@example.com"`, serveArgs(t, "--config", write(t, "c.yaml", "members: {Ann@Example.com: {role: member}}"))...)
	expect(t, 0, "Ann", "members", "set", "Ann", "--data", g.Data)
}

func TestACommandOnTheStoreAloneStartsNoTracing(t *testing.T) {
	gatewaytest.NeedsSQLite(t)
	g := gatewaytest.Start(t, "mcpServers: {}")
	g.Stop()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", mcptest.DeadURL(t))
	if code, _, stderr := run(t, "audit", "search", "--data", g.Data); code != 0 || stderr != "" {
		t.Errorf("it exited with %d: %s", code, stderr)
	}
}
