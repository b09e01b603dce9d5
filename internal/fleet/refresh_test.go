package fleet_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestAnAnnouncedChangeIsPassedOnOnlyIfItIsReal(t *testing.T) {
	t.Parallel()
	for _, flavor := range []mcptest.Flavor{mcptest.ModernHTTP, mcptest.LegacyHTTP, mcptest.SSE} {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			server := mcptest.Sample(flavor)
			var lists atomic.Int64
			server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
				return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
					if method == "resources/templates/list" { // the last of the four
						lists.Add(1)
					}
					return next(ctx, method, req)
				}
			})
			g := serveOne(t, at(t, flavor.Handler(server)))
			u := g.User(legacy)
			u.Call("ext_s_echo", "")
			before := lists.Load()
			u.Call("ext_s_grow", "echo") // the same tool again
			mcptest.Eventually(t, "the lists are fetched", func() bool { return lists.Load() > before })
			u.Call("ext_s_grow", "fresh")
			mcptest.Eventually(t, "the change is everywhere", func() bool {
				return u.ToolChanges.Load() > 0 && u.Sees("ext_s_fresh") && g.StatusOf("s").Tools == 9
			})
			if n := u.ToolChanges.Load(); n != 1 {
				t.Errorf("one change was announced %d times", n)
			}
		})
	}
}

func TestStaleListsAreFetchedAgain(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned()
	server.Set("tools/list", `{"tools":[`+mcptest.PlainTool("work")+`],"ttlMs":1}`)
	server.Set("prompts/list", `{"prompts":[{"name":"greet"}]}`)
	g := serveOne(t, at(t, server))
	// One client's session comes to have lists of its own, which go stale too.
	plain, own := g.User(legacy), g.User(legacy)
	own.Call("ext_s_work", "")
	server.Set("tools/list", `{"tools":[`+mcptest.PlainTool("second")+`],"ttlMs":1}`)
	own.Call("ext_s_second", "")
	server.SetTools(mcptest.PlainTool("third"))
	server.Set("prompts/list", `{"prompts":7}`)
	for _, u := range []*gatewaytest.User{plain, own} {
		mcptest.Eventually(t, "the new tool is listed", func() bool { return u.Sees("ext_s_third") })
		if list, err := u.ListPrompts(t.Context(), nil); err != nil || len(list.Prompts) != 1 {
			t.Errorf("the last known prompts did not stand: %+v, %v", list, err)
		}
	}
	mustContain(t, "the table", g.Run("status"), "Its prompts could not be listed")
}

func TestAnUnknownNameRefreshesTheListsAtALimitedRate(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned()
	u := serveOne(t, at(t, server)).User(modern)
	server.SetTools(mcptest.PlainTool("fresh"))
	began := time.Now()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if _, err := u.Try("ext_s_fresh", ""); err != nil {
				t.Errorf("one of several first calls: %v", err)
			}
		})
	}
	all.Wait()
	for range 50 {
		if _, err := u.Try("ext_s_missing", ""); err == nil {
			t.Fatal("a missing tool was called")
		}
	}
	// At the start, and one a second on each of two connections.
	if got, allowed := server.Asked("tools/list"), 3+int(time.Since(began).Seconds())*2; got > allowed {
		t.Errorf("the tools were listed %d times, want at most %d", got, allowed)
	}
}
