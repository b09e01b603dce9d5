package endpoint_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestSessionKeepsItsSubscriptionsAcrossARestart(t *testing.T) {
	t.Parallel()
	for _, f := range []mcptest.Flavor{mcptest.ModernHTTP, mcptest.LegacyStdio} {
		g := startSample(t, f)
		p := g.Peer(legacy, canAll)
		p.Call("resources/subscribe", jsonf(`{"uri":%q}`, note)).Want(t, "result", "{}")
		g.Restart()
		stream := wantStatus(t, p.Get(), http.StatusOK)
		stream.Until("notifications/tools/list_changed") // it may have missed one
		touchUntilUpdated(t, p, stream).Want(t, "params uri", jsonf("%q", note))
		if got := text(converse(p, sample("interview", ""), yes)); got != "yes+yes" {
			t.Errorf("with its capabilities restored, the client got %q", got)
		}
	}
}

func TestSessionKeepsItsLogLevelAcrossARestart(t *testing.T) {
	t.Parallel()
	for _, f := range httpFlavors {
		g := startScript(t, f, logger)
		p := g.Peer(legacy, "")
		p.Call("logging/setLevel", `{"level":"error"}`)
		g.Restart()
		wantLogs(t, p.Start("tools/call", run), "error")
	}
}

func TestSessionBelongsToOneCallerAndPath(t *testing.T) {
	t.Parallel()
	g := startSample(t, mcptest.ModernHTTP)
	own := g.Peer(legacy, "")
	others := []*Peer{g.Peer(Client{Version: legacy.Version, Key: g.NewKey()}, ""), g.Peer(Client{Version: legacy.Version, Path: "/mcp/s"}, "")}
	for range 2 { // in memory, and then in the store
		for _, other := range others {
			other.Header = own.Header
			wantStatus(t, other.Start("ping", ""), http.StatusNotFound).Response().WantError(t, wire.CodeInvalidRequest, "initialize again")
			wantStatus(t, other.Get(), http.StatusNotFound).Rest()
			wantStatus(t, other.Delete(), http.StatusNotFound).Rest()
		}
		own.Call("ping", "").Want(t, "result", "{}")
		g.Restart()
	}
}

func TestDeleteEndsASessionForGood(t *testing.T) {
	t.Parallel()
	g := startSample(t, mcptest.ModernHTTP)
	p := g.Peer(legacy, "")
	stream, call := p.Get(), startHanging(p)
	wantStatus(t, p.Delete(), http.StatusNoContent)
	stream.Rest()
	call.Rest()
	awaitCancelled(t, g.Peer(modern, ""), "1")
	wantStatus(t, p.Start("ping", ""), http.StatusNotFound)
	g.Restart()
	wantStatus(t, p.Start("ping", ""), http.StatusNotFound)
}

func TestLegacyRequestWithoutASessionCanOnlyCall(t *testing.T) {
	t.Parallel()
	p := startSample(t, mcptest.ModernHTTP).Peer(legacy, canAll)
	p.Header = http.Header{}
	if got := text(p.Call("tools/call", sample("echo", "hi"))); got != "hi" {
		t.Errorf("echo = %q", got)
	}
	p.Call("tools/call", sample("interview", "")).WantError(t, wire.CodeMissingCapability, "elicitation")
	p.Call("resources/subscribe", jsonf(`{"uri":%q}`, note)).WantError(t, wire.CodeInvalidRequest, "needs a session")
	p.Call("logging/setLevel", `{"level":"info"}`).WantError(t, wire.CodeInvalidRequest, "needs a session")
	wantStatus(t, p.Get(), http.StatusMethodNotAllowed)
	wantStatus(t, p.Delete(), http.StatusMethodNotAllowed)
}

func startHanging(p *Peer) *gatewaytest.Stream {
	s := p.Start("tools/call", sample("hang", ""), progress)
	s.Until("notifications/progress")
	return s
}

func awaitCancelled(t *testing.T, p *Peer, count string) {
	t.Helper()
	mcptest.Eventually(t, count+" calls are cancelled", func() bool { return text(p.Call("tools/call", sample("cancelled", ""))) == count })
}

func TestDisconnectCancelsOnlyAModernCall(t *testing.T) {
	t.Parallel()
	g := startSample(t, mcptest.ModernHTTP)
	p := g.Peer(legacy, "")
	startHanging(p).Close()
	startHanging(g.Peer(modern, "")).Close()
	awaitCancelled(t, p, "1")

	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	g.Peer(legacy, "").Send(cancel) // another session's 1 is another request
	awaitCancelled(t, p, "1")
	p.Send(cancel)
	awaitCancelled(t, p, "2")
}

func TestRevokedKeysStreamsEnd(t *testing.T) {
	t.Parallel()
	g := startSample(t, mcptest.ModernHTTP)
	key := JSON(g.Run("keys", "create", "leaver", "--json"))
	as := func(c Client) *Peer { return g.Peer(Client{Version: c.Version, Key: key.Text("key")}, "") }
	p, sessionless := as(legacy), as(legacy)
	sessionless.Header = http.Header{}
	streams := []*gatewaytest.Stream{
		p.Get(), as(modern).Start("subscriptions/listen", `{"notifications":{}}`),
		startHanging(p), startHanging(sessionless), startHanging(as(modern)),
	}
	g.Run("keys", "revoke", key.Text("id"))
	for _, s := range streams {
		wantStatus(t, s, http.StatusOK).Rest()
	}
	awaitCancelled(t, g.Peer(modern, ""), "3")
	wantStatus(t, p.Start("ping", ""), http.StatusUnauthorized)
}

func TestServerReachesASessionBetweenCalls(t *testing.T) {
	t.Parallel()
	calls := make(chan *Call, 1)
	p := startScript(t, mcptest.SSE, Script{Run: func(c *Call) JSON {
		calls <- c
		return `{"content":[]}`
	}}).Peer(legacy, canAll)
	p.Call("tools/call", run)
	server := receive(t, calls)
	server.Ask("roots/list", "{}").WantError(t, wire.CodeInternal, "no stream open")

	stream := p.Get()
	server.Notify("notifications/message", `{"level":"info","data":"idle"}`)
	stream.Until("notifications/message").Want(t, "params logger", `"s"`)
	answered := server.Pose("roots/list", "{}")
	p.Answer(stream.Until("roots/list"), `{"roots":[]}`)
	receive(t, answered).Want(t, "result", `{"roots":[]}`)
}

func TestBothSpellingsOfAPathAreOneEndpoint(t *testing.T) {
	t.Parallel()
	g := startSample(t, mcptest.ModernHTTP)
	for _, path := range []string{"/mcp/", "/mcp/s/"} {
		p := g.Peer(Client{Version: legacy.Version, Path: path}, "")
		p.URL = strings.TrimSuffix(p.URL, "/")
		p.Call("ping", "").Want(t, "result", "{}")
	}
	wantStatus(t, g.Peer(Client{Path: "/mcp/none"}, "").Start("tools/list", ""), http.StatusNotFound).Response().WantError(t, wire.CodeInvalidRequest, `no server named "none"`)
}
