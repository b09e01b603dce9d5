package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestEachCallerHasAChildUnlessItIsShared(t *testing.T) {
	t.Parallel()
	for _, flavor := range []mcptest.Flavor{mcptest.ModernStdio, mcptest.LegacyStdio} {
		for shared, copies := range map[bool]int{false: 2, true: 1} {
			t.Run(fmt.Sprint(flavor, " shared ", shared), func(t *testing.T) {
				t.Parallel()
				entry := mcptest.Start(t, flavor)
				entry.Shared = shared
				g := serveOne(t, entry)
				mine := g.User(modern).Call("ext_s_whoami", "")
				if again := g.User(legacy).Call("ext_s_whoami", ""); again != mine || g.StatusOf("s").Processes != 1 {
					t.Errorf("one caller has the children %q and %q, of %d", mine, again, g.StatusOf("s").Processes)
				}
				theirs := g.User(gatewaytest.Client{Key: g.NewKey()}).Call("ext_s_whoami", "")
				if (theirs == mine) != shared {
					t.Errorf("two callers have the children %q and %q", mine, theirs)
				}
				mustContain(t, "the table", g.Run("status"), fmt.Sprintf("stdio (%d running)", copies))
				if g.Stop(); running(mine) || running(theirs) {
					t.Error("a child outlived the gateway")
				}
			})
		}
	}
}

func TestALegacySessionIsOneClientsAndEndsWithIt(t *testing.T) {
	t.Parallel()
	server := mcptest.Sample(mcptest.LegacyHTTP)
	mcptest.AddTool(server, "asks", func(_ context.Context, req *mcp.CallToolRequest, _ string) (string, error) {
		return fmt.Sprint(req.Session.InitializeParams().Capabilities.Elicitation != nil), nil
	})
	g := serveOne(t, at(t, mcptest.LegacyHTTP.Handler(server)))
	plain, asking := g.User(legacy), g.User(gatewaytest.Client{Version: legacy.Version, Options: &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return nil, errors.ErrUnsupported
		},
	}})
	sessions := map[string]bool{}
	for _, u := range []*gatewaytest.User{plain, asking, g.User(modern), g.User(gatewaytest.Client{Key: g.NewKey()})} {
		sessions[u.Call("ext_s_whoami", "")] = true
		sessions[u.Call("ext_s_whoami", "")] = true
	}
	if len(sessions) != 4 {
		t.Errorf("four clients used the sessions %v", sessions)
	}
	if got := plain.Call("ext_s_asks", "") + " " + asking.Call("ext_s_asks", ""); got != "false true" {
		t.Errorf("elicitation was declared as %q", got)
	}
	open := func(whoami string) bool {
		return slices.ContainsFunc(slices.Collect(server.Sessions()), func(s *mcp.ServerSession) bool { return s.ID() == strings.Fields(whoami)[1] })
	}
	ending, staying := plain.Call("ext_s_whoami", ""), asking.Call("ext_s_whoami", "")
	plain.Close()
	mcptest.Eventually(t, "the upstream session is closed", func() bool { return !open(ending) })
	if !open(staying) {
		t.Error("another client's session was closed too")
	}
}

func TestAChildsOwnToolsAreShownToItsOwnerOnly(t *testing.T) {
	t.Parallel()
	g := serveOne(t, mcptest.Start(t, mcptest.LegacyStdio))
	// The first has the child that the public lists came from, and the second has another.
	users := []*gatewaytest.User{g.User(legacy), g.User(gatewaytest.Client{Key: g.NewKey()})}
	bystander := g.User(gatewaytest.Client{Key: g.NewKey(), Version: legacy.Version})
	for i, u := range users {
		tool := "ext_s_" + u.Call("ext_s_grow", fmt.Sprint("mine", i))
		mcptest.Eventually(t, "its owner is told", func() bool { return u.ToolChanges.Load() > 0 })
		if !u.Sees(tool) || u.Call(tool, "hi") != "hi" {
			t.Errorf("its owner cannot use %s", tool)
		}
		for _, other := range []*gatewaytest.User{users[1-i], bystander} {
			if _, err := other.Try(tool, ""); err == nil || other.Sees(tool) {
				t.Errorf("another caller can use %s", tool)
			}
		}
	}
	if bystander.ToolChanges.Load() > 0 {
		t.Error("a bystander was told of a change")
	}
	if g.Restart(); g.User(modern).Sees("ext_s_mine0") {
		t.Error("one caller's tool was stored for all")
	}
}

func TestASessionsOwnToolsAreShownToItsClientOnly(t *testing.T) {
	t.Parallel()
	g := serveOne(t, at(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return mcptest.Sample(mcptest.LegacyHTTP) }, nil)))
	owner, other := g.User(legacy), g.User(legacy)
	other.Call("ext_s_echo", "")
	owner.Call("ext_s_grow", "mine")
	mcptest.Eventually(t, "its owner sees the tool", func() bool { return owner.Sees("ext_s_mine") })
	if other.Sees("ext_s_mine") || g.User(modern).Sees("ext_s_mine") || other.ToolChanges.Load() > 0 {
		t.Error("another client of the same caller learnt of the tool")
	}
}
