package fleet_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// rooted keeps its roots as a file server does: it asks at the start and after a
// change, and never in a call. Its tool "where" returns the first.
func rooted() {
	var root atomic.Value
	root.Store("configured")
	fetch := func(session *mcp.ServerSession) {
		if result, err := session.ListRoots(context.Background(), nil); err == nil && len(result.Roots) > 0 { //nolint:staticcheck // legacy servers use roots
			root.Store(result.Roots[0].URI)
		}
	}
	opts := mcptest.LegacyStdio.Options()
	opts.InitializedHandler = func(_ context.Context, req *mcp.InitializedRequest) { go fetch(req.Session) }
	opts.RootsListChangedHandler = func(_ context.Context, req *mcp.RootsListChangedRequest) { go fetch(req.Session) } //nolint:staticcheck // as above
	s := mcp.NewServer(&mcp.Implementation{Name: "rooted", Version: "1"}, opts)
	mcptest.AddTool(s, "where", func(context.Context, *mcp.CallToolRequest, string) (string, error) { return root.Load().(string), nil })
	_ = s.Run(context.Background(), &mcp.StdioTransport{})
}

// where calls that tool, and answers any question with one root.
func where(p *gatewaytest.Peer, root string) string {
	const params gatewaytest.JSON = `{"name":"ext_s_where"}`
	roots := gatewaytest.JSONf(`{"roots":[{"uri":%q}]}`, root)
	for s := p.Start("tools/call", params); ; {
		switch m := s.Next(); {
		case m.Text("method") == "roots/list":
			p.Answer(m, roots)
		case m.Text("result resultType") == "input_required":
			s = p.Start("tools/call", params.With("requestState", m.At("result requestState")).With("inputResponses", gatewaytest.JSONf(`{"1":%s}`, roots)))
		case m.Text("method") == "":
			return m.Text("result content 0 text") + m.Text("error message")
		}
	}
}

func TestACallRunsUnderItsOwnClientsRoots(t *testing.T) {
	t.Parallel()
	entry := mcptest.Child(t, "rooted")
	entry.Roots = true
	g := serveOne(t, entry)
	const hasRoots = `{"roots":{"listChanged":true}}`
	peers := map[string]*gatewaytest.Peer{
		"file:///a": g.Peer(legacy, hasRoots),
		"file:///b": g.Peer(legacy, hasRoots),
		"file:///c": g.Peer(gatewaytest.Client{Version: wire.Modern}, hasRoots),
	}
	var all sync.WaitGroup
	for root, p := range peers {
		all.Go(func() {
			for range 3 {
				if got := where(p, root); got != root {
					t.Errorf("ran under %q, want %q", got, root)
				}
			}
		})
	}
	all.Wait()

	p := peers["file:///a"]
	where(p, "file:///a")
	p.Send(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`).Rest()
	if got := where(p, "file:///moved"); got != "file:///moved" {
		t.Errorf("after a change it ran under %q", got)
	}
}

func TestAFileServerKeepsItsDirectoriesByDefault(t *testing.T) {
	t.Parallel()
	g := serveOne(t, mcptest.Child(t, "rooted"))
	if got := where(g.Peer(legacy, `{"roots":{}}`), "file:///"); got != "configured" {
		t.Errorf("ran under %q", got)
	}
}
