package app_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(nil)
	goleak.VerifyTestMain(m)
}

func TestAnEditDropsNoCallAndLeavesOtherServersAlone(t *testing.T) {
	t.Parallel()
	var arrived atomic.Int64
	finish := make(chan struct{})
	slow := func(f mcptest.Flavor) mcptest.Entry {
		s := mcptest.Sample(f)
		mcptest.AddTool(s, "slow", func(ctx context.Context, _ *mcp.CallToolRequest, text string) (string, error) {
			arrived.Add(1)
			select {
			case <-finish:
			case <-t.Context().Done():
			}
			return text, ctx.Err()
		})
		return mcptest.Entry{URL: mcptest.Listen(t, f.Handler(s))}
	}
	servers := gatewaytest.Servers{
		"kept": mcptest.Start(t, mcptest.ModernStdio), "busy": mcptest.Start(t, mcptest.LegacyStdio),
		"changed": slow(mcptest.SSE), "removed": slow(mcptest.LegacyHTTP),
	}
	g := gatewaytest.Start(t, servers.YAML())
	u := g.User(gatewaytest.Client{Version: wire.LatestLegacy})
	kept, busy := u.Call("ext_kept_whoami", ""), u.Call("ext_busy_whoami", "")

	var calls sync.WaitGroup
	defer calls.Wait()
	defer close(finish)
	expect := func(tool string) {
		if result, err := u.Try(tool, "hi"); err != nil || result.IsError || result.Content[0].(*mcp.TextContent).Text != "hi" {
			t.Errorf("%s gave %+v, %v", tool, result, err)
		}
	}
	calls.Go(func() { expect("ext_changed_slow") })
	calls.Go(func() { expect("ext_removed_slow") })
	calls.Go(func() {
		for {
			select {
			case <-finish:
				return
			case <-time.After(time.Millisecond):
				expect("ext_busy_echo")
			}
		}
	})
	mcptest.Eventually(t, "the slow calls are in flight", func() bool { return arrived.Load() == 2 })
	told := u.ToolChanges.Load()
	for _, name := range []string{"changed", "busy"} {
		entry := servers[name]
		entry.Timeout = "5m"
		servers[name] = entry
	}
	delete(servers, "removed")
	servers["added"] = mcptest.Start(t, mcptest.ModernHTTP)
	g.WriteConfig(servers.YAML())
	g.AwaitState("added", fleet.Healthy)

	mcptest.Eventually(t, "the client is told", func() bool { return u.ToolChanges.Load() > told })
	if !u.Sees("ext_added_echo") || !u.Sees("ext_changed_echo") || u.Sees("ext_removed_echo") {
		t.Error("the list does not match the edit")
	}
	if u.Call("ext_kept_whoami", "") != kept || u.Call("ext_busy_whoami", "") == busy {
		t.Error("the edit did not restart exactly the changed child")
	}
}

func TestABadEditIsReportedAndTheRunningConfigStays(t *testing.T) {
	t.Parallel()
	good := gatewaytest.Servers{"s": mcptest.Start(t, mcptest.ModernHTTP)}.YAML()
	g := gatewaytest.Start(t, good)
	g.WriteConfig(good + "mcpServres: {}\n")
	mcptest.Eventually(t, "the log and status give the file and line", func() bool {
		return !slices.ContainsFunc([]string{g.Log.String(), g.Run("status"), g.Run("status", "--json")}, func(text string) bool {
			return !strings.Contains(text, "config.yaml:2: ")
		})
	})
	if got := g.User(gatewaytest.Client{}).Call("ext_s_echo", "hi"); got != "hi" {
		t.Errorf("the server answered %q", got)
	}
	g.WriteConfig(good)
	mcptest.Eventually(t, "the report is withdrawn", func() bool { return !strings.Contains(g.Run("status"), "not applied") })
}

func TestAnEditThatMendsAServerServesTheCallThatWaits(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Servers{"s": {URL: mcptest.Listen(t, mcptest.Hanging())}}.YAML())
	u := g.User(gatewaytest.Client{})
	g.WriteConfig(gatewaytest.Servers{"s": mcptest.Start(t, mcptest.ModernHTTP)}.YAML())
	if got := u.Call("ext_s_echo", "hi"); got != "hi" {
		t.Errorf("the call gave %q", got)
	}
}

func TestToolRestrictionsHoldForListsAndCalls(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned(mcptest.PlainTool("read_a"), mcptest.PlainTool("read_secret"), mcptest.PlainTool("write"))
	entry := fmt.Sprintf("mcpServers:\n  s:\n    url: %s\n", mcptest.Listen(t, server))
	g := gatewaytest.Start(t, entry)
	g.AwaitState("s", fleet.Healthy) // so that all three are stored
	g.WriteConfig(entry + "    includeTools: [read_*]\n    excludeTools: ['*SECRET']\n")
	mcptest.Eventually(t, "the edit is applied", func() bool { return g.StatusOf("s").Tools == 1 })
	for path, prefix := range map[string]string{"/mcp": "ext_s_", "/mcp/s": ""} {
		u := g.User(gatewaytest.Client{Path: path})
		for tool, offered := range map[string]bool{"read_a": true, "read_secret": false, "write": false} {
			if _, err := u.Try(prefix+tool, ""); u.Sees(prefix+tool) != offered || (err == nil) != offered {
				t.Errorf("on %s, %s is listed: %v; its call gave %v", path, tool, u.Sees(prefix+tool), err)
			}
		}
	}
	if n := server.Asked("tools/call"); n != 2 {
		t.Errorf("%d calls reached the server, want 2", n)
	}
}

func TestAProcessThatAnEditReplacedSaysSoOnce(t *testing.T) {
	t.Parallel()
	entry := mcptest.Start(t, mcptest.ModernStdio)
	g := gatewaytest.Start(t, gatewaytest.Servers{"s": entry}.YAML())
	u := g.User(gatewaytest.Client{})
	before := u.Call("ext_s_whoami", "")
	entry.Timeout = "5m"
	g.WriteConfig(gatewaytest.Servers{"s": entry}.YAML())
	var after string
	mcptest.Eventually(t, "another process answers", func() bool { after = u.Call("ext_s_whoami", ""); return after != before })
	if next := u.Call("ext_s_whoami", ""); !strings.Contains(after, "was restarted") || strings.Contains(next, "was restarted") {
		t.Errorf("got %q and then %q, want the note in the first only", after, next)
	}
}
