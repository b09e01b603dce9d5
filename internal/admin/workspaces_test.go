package admin_test

import (
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

func TestWhatTheFileDeclaresIsReadOnly(t *testing.T) {
	t.Parallel()
	url := newWitness(t, "read").url
	g := start(t, `
audit: {arguments: true}
workspaces:
  team:
    mcpServers: {a: {url: %q}}
    members: {a: {}}
    toolsets: {a: {read_only: true}}
    rules: [{name: a, action: deny}]
    limits: {key: {rate: 5/s}}
`, url)
	for request, body := range map[string]string{
		"DELETE ": "", "DELETE /servers/a": "", "DELETE /members/a": "", "DELETE /toolsets/a": "", "DELETE /rules/a": "",
		"PATCH /servers/a": `{"disabled":true}`, "PUT /members/a": `{}`, "PUT /toolsets/a": `{}`,
		"PUT /rules": `{"rules":[{"name":"a","action":"allow"}]}`, "PATCH /settings": `{"limits":{}}`,
	} {
		contains(t, g.want(409, strings.Replace(request, " ", " "+team, 1), "%s", body), "config file")
	}
	contains(t, g.want(409, "PATCH "+team+"/settings", `{"audit":{}}`), "config file")
	g.want(409, "POST "+team+"/servers", `{"name":"a","url":%q}`, url)
	g.want(409, "DELETE "+first, "")
	g.want(400, "POST "+team+"/rules?before=a", `{"name":"b","action":"allow"}`)
	g.want(201, "POST "+team+"/rules", `{"name":"b","action":"allow"}`)
	g.want(200, "POST "+team+"/policy/test", `{"tool":"ext_a_read"}`).Want(t, "action", `"deny"`)
}

func TestAWorkspaceInheritsNothingFromADeletedNamesake(t *testing.T) {
	t.Parallel()
	url := newWitness(t, "read").url
	g := start(t, "egress: {allow: [%q]}", host(url))
	g.want(201, "POST /workspaces", `{"name":"team"}`)
	g.want(201, "POST "+team+"/servers", `{"name":"former","url":%q}`, url)
	g.want(200, "PUT "+team+"/members/former", `{}`)
	g.want(200, "PUT "+team+"/toolsets/former", `{}`)
	g.want(201, "POST "+team+"/rules", `{"name":"former","action":"deny"}`)
	g.want(200, "PATCH "+team+"/settings", `{"audit":{"arguments":true}}`)
	former := g.want(201, "POST "+team+"/keys", `{"name":"former","role":"admin"}`).Text("key")
	g.want(204, "DELETE "+team, "")
	g.want(404, "GET "+team, "")
	contains(t, g.want(200, "GET "+team+"/audit", ""), "former")

	g.want(201, "POST /workspaces", `{"name":"team"}`)
	heir := g.NewKey("--admin", "-w", "team")
	for range 2 {
		if g.works(former) {
			t.Error("a former key works")
		}
		for part := range strings.FieldsSeq("servers members toolsets rules keys settings audit audit/export") {
			if status, answer := g.API(heir, "GET", team+"/"+part, ""); status != 200 || strings.Contains(string(answer), "former") || answer.At("audit arguments") != "" {
				t.Errorf("%s gave %d %s", part, status, answer)
			}
		}
		g.Restart()
	}
	contains(t, g.want(200, "GET /audit?action=authenticate", ""), "former")
}

func TestStdioAndServeFollowOneStore(t *testing.T) {
	t.Parallel()
	gatewaytest.NeedsSQLite(t)
	url := newWitness(t, "read").url
	g := start(t, "egress: {allow: [%q]}", host(url))
	stdin, in := io.Pipe()
	out, stdout := io.Pipe()
	exited := make(chan int)
	go func() {
		defer stdout.Close()
		exited <- cli.Run(t.Context(), []string{"stdio", "--config", g.Config, "--data", g.Data}, stdin, stdout, io.Discard)
	}()
	t.Cleanup(func() { <-exited })
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: out, Writer: in}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	answers := func(words string) func() bool {
		return func() bool {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ext_a_read"})
			return err == nil && strings.Contains(mcptest.Text(result), words)
		}
	}
	g.want(201, "POST "+first+"/servers", `{"name":"a","url":%q}`, url)
	mcptest.Eventually(t, "stdio has the server", answers("done"))
	g.want(200, "PATCH "+first+"/settings", `{"approvals":{"wait":"1ms"}}`)
	g.want(201, "POST "+first+"/rules", `{"name":"ask","action":"approve"}`)
	mcptest.Eventually(t, "stdio has the rule", answers("approv"))
	g.Run("approvals", "approve", g.want(200, "GET "+first+"/approvals", "").Text("approvals 0 id"))
	mcptest.Eventually(t, "stdio has the decision", answers("done"))
	mcptest.Eventually(t, "serve has the record", func() bool {
		return strings.Contains(g.Run("audit", "export", "--caller", "stdio", "--outcome", "ok"), `"approver":"local"`)
	})
}

// addOldRecords gives each workspace one record of years ago, and one of 29 days.
func addOldRecords(t *testing.T, at store.Place, workspaces ...string) {
	t.Helper()
	s, err := at.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	log := audit.Open(s, slog.New(slog.DiscardHandler))
	for _, workspace := range workspaces {
		for _, days := range []int{-4000, -29} {
			if err := log.Add(&audit.Record{Workspace: workspace, Action: "old", Outcome: audit.OK, Time: time.Now().AddDate(0, 0, days)}); err != nil {
				t.Fatal(err)
			}
		}
	}
	log.Close()
	s.Close()
}

func TestRetentionDeletesOnlyWhereItIsSetAndThenAtOnce(t *testing.T) {
	t.Parallel()
	g := start(t, "workspaces: {team: {}}")
	addOldRecords(t, g.Place(), "default", "team")
	g.Restart()
	g.want(200, "PATCH "+team+"/settings", `{"audit":{"retention":"30d"}}`)
	mcptest.Eventually(t, "the deletion is recorded", func() bool { return len(g.Records("-w", "team", "--action", "audit.prune")) == 1 })
	if set, unset := g.Records("-w", "team", "--action", "old"), g.Records("--action", "old"); len(set) != 1 || len(unset) != 2 {
		t.Errorf("with a retention there are %s, and without one %s", set, unset)
	}
}

func TestADeletedWorkspacesRecordsFollowTheFilesRetention(t *testing.T) {
	t.Parallel()
	g := start(t, "mcpServers: {}")
	g.want(201, "POST /workspaces", `{"name":"team"}`)
	g.want(204, "DELETE "+team, "")
	addOldRecords(t, g.Place(), "team")

	// A stored retention is one workspace's, even if that is the default one.
	addOldRecords(t, g.Place(), "default")
	g.want(200, "PATCH "+first+"/settings", `{"audit":{"retention":"1d"}}`)
	mcptest.Eventually(t, "the default workspace is pruned", func() bool { return len(g.Records("--action", "old")) == 0 })

	g.WriteConfig("audit: {retention: 30d}")
	mcptest.Eventually(t, "the deletion is recorded", func() bool { return len(g.Records("--gateway", "--action", "audit.prune")) == 1 })
	g.Records("--gateway", "--action", "audit.prune")[0].Want(t, "target", `"team"`)
	if left := g.Records("-w", "team"); len(left) != 1 || left[0].Text("action") != "old" {
		t.Errorf("the workspace has the records %s, want only that of 29 days ago", left)
	}
}

func TestAWebhookIsKeptButNeverShown(t *testing.T) {
	t.Parallel()
	hook, server, secret := newWitness(t, "none"), newWitness(t, "read"), strings.Repeat("abcd", 10)
	g := start(t, "mcpServers: {a: {url: %q}}\nrules: [{name: ask, action: approve}]\negress: {allow: [%q]}", server.url, host(hook.url))
	shown := g.Run("settings", "set", "approvals.webhook.url="+hook.url+"/t0ken", "approvals.webhook.secret="+secret, "--json")
	shown += g.Run("settings", "set", "approvals.wait=1ms") + g.Run("audit", "export")
	if strings.Contains(shown, "t0ken") || strings.Contains(shown, secret) {
		t.Errorf("a secret is in %s", shown)
	}
	g.User(gatewaytest.Client{}).Call("ext_a_read", "")
	mcptest.Eventually(t, "the webhook is called", func() bool { return strings.Contains(hook.seen.String(), "/t0ken") })
}
