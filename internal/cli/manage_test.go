package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// hostile is JSON text that would clear a terminal, reverse a line and forge another.
const hostile = `\u001b[2J\u009b\u202e\nFORGED`

// busy returns a gateway that has a held call and a change to review, both with hostile text.
func busy(t *testing.T) (g *gatewaytest.Gateway, url, held string) {
	server := mcptest.NewCanned(`{"name":"pay","description":"Pays.\nFORGED","inputSchema":{"type":"object"}}`,
		`{"name":"odd","description":"`+hostile+`","inputSchema":{"type":"object"}}`)
	url = mcptest.Listen(t, server)
	g = gatewaytest.Start(t, fmt.Sprintf(`
mcpServers: {a: {url: %q}}
rules: [{name: ask, tools: [pay], action: approve, keep_arguments: true}]
approvals: {wait: 1ms}
egress: {allow: [%q]}`, url, strings.TrimPrefix(url, "http://")))
	agent := g.Peer(gatewaytest.Client{Version: wire.LatestLegacy}, "")
	agent.Call("tools/call", `{"name":"ext_a_pay","arguments":{"to":"`+hostile+`"}}`)
	agent.Call("tools/call", `{"name":"`+hostile+`"}`)
	return g, url, gatewaytest.JSON(g.Run("approvals", "list", "--json")).Text("approvals 0 id")
}

// complete returns what a shell would offer after the words.
func complete(t *testing.T, args ...string) (offers []string) {
	_, stdout, _ := run(t, append(append([]string{"__complete"}, args...), "")...)
	for line := range strings.Lines(stdout) {
		if word, _, _ := strings.Cut(strings.TrimSpace(line), "\t"); !strings.HasPrefix(word, ":") {
			offers = append(offers, word)
		}
	}
	return offers
}

func TestEveryCommandPrintsTextForPeopleAndJSONForScripts(t *testing.T) {
	t.Parallel()
	for _, asJSON := range []bool{false, true} {
		g, url, held := busy(t)
		first := gatewaytest.JSON(g.Run("keys", "list", "--json")).Text("keys 0 id")
		steps := []struct{ line, words, path string }{
			{"status", "healthy", "servers 0 state"},
			{"workspaces create team", "Created", "name"},
			{"workspaces list", "team", "workspaces 1 name"},
			{"workspaces delete team", "Deleted", ""},
			{"servers add b " + url + " --rate 5/s", "ext_b_pay", "tool_list 0"},
			{"servers update b --concurrency 2", "Changes: review", "limit rate"},
			{"servers show a", "Pays. FORGED", "declared"},
			{"servers disable b", "disabled", "state"},
			{"servers enable b", "b", "state"},
			{"servers retry b", "healthy", "state"},
			{"tools", "ext_a_pay", "tools 1"},
			{"tools PAYS ext_b", "ext_b_pay", "tools 0"},
			{"tools --limit 1", "--offset 1", "more"},
			{"servers list", "api", "servers 1"},
			{"servers remove b", "Removed", ""},
			{"toolsets set few --tools pay", "tools=pay", "tool_count"},
			{"toolsets list", "few", "toolsets 0"},
			{"members set ann/b --toolset few", "few", "toolset"},
			{"members set ann/b --groups g", "few", "toolset"},
			{"members list", "ann/b", "members 0 groups"},
			{"keys create laptop --member ann/b --expires 30d", "mcpg_", "key"},
			{"keys list", "laptop", "keys 1 expires_at"},
			{"keys list --gateway", "administrator", "keys 0"},
			{"members remove ann/b", "Removed", ""},
			{"toolsets remove few", "Removed", ""},
			{"policy set " + write(t, "rules.yaml", "- {name: one, action: allow}"), "one", "rules 0"},
			{"policy add two deny --before one --when args.n>1", "when args.n>1", "rules 0 when"},
			{"policy list", "ask", "declared 0"},
			{`policy test ext_a_pay {"n":2}`, "approve: ", "action"},
			{"policy remove two", "Removed", ""},
			{"settings set limits.key.rate=9/s", "9/s", "limits key rate"},
			{"settings list", "1ms", "approvals wait"},
			{"approvals list", held, "approvals 0 arguments"},
			{"approvals show " + held, "FORGED", "arguments to"},
			{"approvals deny " + held + " --reason no", "denied by local", "reason"},
			{"review", "cannot see", "reviews 0 digest"},
			{"review approve a", "Approved 1 change", "changes 0"},
			{"servers show a", "ext_a_odd", "tool_list 1"},
			{"audit search --action tools/call", "FORGED", "records 1"},
			{"audit export --action workspace.delete --gateway", "team", "target"},
			{"keys revoke " + first, "Revoked", ""},
			{"backup " + filepath.Join(t.TempDir(), "copy.db"), filepath.Join(g.Data, "secret.key"), "secret_key_source"},
		}
		if g.Database != "" { // whose backup is left to pg_dump
			steps = steps[:len(steps)-1]
		}
		for _, step := range steps {
			out := g.Run(append(strings.Fields(step.line), fmt.Sprint("--json=", asJSON))...)
			if asJSON && (step.path == "") != (out == "") || asJSON && step.path != "" && gatewaytest.JSON(out).At(step.path) == "" ||
				!asJSON && !strings.Contains(out, step.words) || strings.ContainsAny(out, "\x1b\u009b\u202e") || strings.Contains(out, "\nFORGED") {
				t.Errorf("%s (JSON: %v) printed %q", step.line, asJSON, out)
			}
		}
	}
}

func TestDecisionsAndRecordsNeedNoRunningGateway(t *testing.T) {
	t.Parallel()
	gatewaytest.NeedsSQLite(t)
	g, _, held := busy(t)
	g.Stop()
	data, err := os.Getwd()
	if err == nil {
		data, err = filepath.Rel(data, g.Data)
	}
	if err != nil {
		t.Skip("the data directory has no relative path")
	}
	restored := t.TempDir()
	expect(t, 0, "approved by local", "approvals", "approve", held, "--data", data)
	expect(t, 0, "Approved 1 change", "review", "approve", "a", "--data", data)
	expect(t, 0, "the file "+filepath.Join(g.Data, "secret.key"), "backup", filepath.Join(restored, "gateway.db"), "--data", data)
	expect(t, 1, "exists already", "backup", filepath.Join(restored, "gateway.db"), "--data", data)
	expect(t, 1, "cannot write in "+filepath.Join(restored, "missing")+": ", "backup", filepath.Join(restored, "missing", "gateway.db"), "--data", data)
	expect(t, 1, "no gateway is serving", "keys", "list", "--data", data)
	if g.Restart(); !strings.Contains(g.Run("review"), "Nothing waits") {
		t.Error("the approval was lost")
	}
	key, _ := os.ReadFile(filepath.Join(g.Data, "secret.key"))
	if err := os.WriteFile(filepath.Join(restored, "secret.key"), key, 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, 0, "approval.approve", "audit", "search", "--data", restored)
}

func TestTailFollowsUntilItIsInterrupted(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var out gatewaytest.Output
	exited := make(chan int, 1)
	go func() { exited <- cli.Run(ctx, []string{"audit", "tail", "--data", g.Data}, nil, &out, &out) }()
	mcptest.Eventually(t, "the backlog is shown", func() bool { return strings.Contains(out.String(), "key.create") })
	g.Run("members", "set", "ann")
	mcptest.Eventually(t, "the change is shown", func() bool { return strings.Contains(out.String(), "member.set  ann") })
	if interrupt(); <-exited != 0 {
		t.Errorf("it failed: %s", &out)
	}
}

func TestNamesAreCompleted(t *testing.T) {
	t.Parallel()
	g, _, held := busy(t)
	adminKey := gatewaytest.JSON(g.Run("keys", "list", "--gateway", "--json")).Text("keys 0 id")
	for line, want := range map[string]string{
		"servers show": "a", "approvals deny": held, "review approve": "a", "servers list --workspace": "default",
		"keys revoke --gateway": adminKey, "policy add x": "allow deny confirm approve redact",
	} {
		args := slices.Insert(strings.Fields(line), 2, "--data", g.Data)
		if got := strings.Join(complete(t, args...), " "); got != want {
			t.Errorf("%s offers %q, want %q", line, got, want)
		}
	}
	expect(t, 0, "__complete", "completion", "bash")
}

func TestAnEmptyVariableDoesNotWidenACommand(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}")
	g.Run("workspaces", "create", "team")
	for _, line := range []string{
		"keys create k --toolset=", "keys create k --member=", "keys create k --groups=", "keys create k --expires=", "keys create k --workspace=",
		"policy add r allow --callers=", "policy add r allow --when=", "audit export --caller=", "members remove .. -w team", "keys revoke",
		"keys create k --gateway -w team", "policy test a --prompt --resource",
	} {
		expect(t, 2, "--help", append(strings.Fields(line), "--data", g.Data)...)
	}
	expect(t, 1, "path", "keys", "create", "k", "-w", "..", "--data", g.Data)
	expect(t, 1, `there is no member "bob"`, "members", "remove", "bob", "--data", g.Data)
	g.Run("members", "set", "ann", "--toolset=", "--groups=")
}

func TestTheEnvironmentOnlySaysWhichGatewayToManage(t *testing.T) {
	g := gatewaytest.Start(t, "workspaces: {team: {}}")
	for name, value := range map[string]string{"ADMIN": "true", "GATEWAY": "true", "GROUPS": "g", "WHEN": "false", "WORKSPACE": "team", "JSON": "true", "URL": mcptest.DeadURL(t)} {
		t.Setenv("MCP_GATEWAY_"+name, value)
	}
	key := gatewaytest.JSON(g.Run("keys", "create", "k"))
	key.Want(t, "role", `"client"`)
	key.Want(t, "workspace", `"team"`)
	key.Want(t, "groups", "")
	gatewaytest.JSON(g.Run("policy", "add", "r", "deny")).Want(t, "rules", `[{"name":"r","action":"deny"}]`)
	gatewaytest.JSON(g.Run("keys", "list", "--gateway")).Want(t, "keys 0 name", `"administrator"`)
}

func TestSettingsKeepDefaultsApartFromChoices(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "approvals: {wait: 5s}")
	table := strings.Join(strings.Fields(g.Run("settings", "set", "limits.key.rate=9/s", "limits.server.concurrency=3")), " ")
	for _, row := range []string{"limits.key.rate 9/s api", "limits.key.concurrency 2000 default", "approvals.wait 5s file", "approvals.expire 1h default"} {
		if !strings.Contains(table, row) {
			t.Errorf("%q is not in %s", row, table)
		}
	}
	gatewaytest.JSON(g.Run("settings", "set", "limits.server.concurrency=", "--json")).Want(t, "stored", `{"limits":{"key":{"rate":"9/s"}}}`)
}

func TestSecretsCanStayOffTheCommandLine(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned(mcptest.PlainTool("read"))
	url := mcptest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path+r.Header.Get("A")+r.Header.Get("B") != "/zeroonetwo" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(w, r)
	}))
	g := gatewaytest.Start(t, fmt.Sprintf("egress: {allow: [%q]}", strings.TrimPrefix(url, "http://")))
	var out gatewaytest.Output
	args := []string{"servers", "add", "a", "@" + write(t, "url", url+"/zero\n"), "--header", "@-", "--data", g.Data}
	if code := cli.Run(t.Context(), args, strings.NewReader("\ufeffA: one\r\n\r\nB: two\r\n"), &out, &out); code != 0 || !strings.Contains(out.String(), "ext_a_read") {
		t.Errorf("it exited with %d:\n%s", code, &out)
	}
	expect(t, 1, "must hold", "servers", "update", "a", "--header", "@"+write(t, "empty", "\n"), "--data", g.Data)
}
