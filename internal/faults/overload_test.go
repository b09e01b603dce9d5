package faults

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// traffic is that pool of the smallest budget, with which a message can have 1 MiB.
const traffic = 8 << 20

// crowded starts a gateway with that budget, and returns the key of a second workspace.
func crowded(t *testing.T, more gatewaytest.Servers) (g *Gateway, neighbour string) {
	t.Helper()
	good := mcptest.Entry{URL: listen(t, healthy.Handler(mcptest.ModernHTTP))}
	more["good"] = good
	g = gatewaytest.Start(t, more.YAML()+"limits: {memory: 16MiB}\nworkspaces:\n  neighbour:\n    "+gatewaytest.Servers{"good": good}.YAML())
	return g, g.NewKey("--workspace", "neighbour")
}

func wantRefusal(t *testing.T, s socket, status int) JSON {
	t.Helper()
	got, header, body := s.response()
	if got != status || header.Get("Retry-After") != "1" {
		t.Errorf("got %d with %v, want %d", got, header, status)
	}
	body.WantError(t, wire.CodeRefused, "did not run")
	return body
}

// fillWithStreams opens streams until one is refused.
func fillWithStreams(t *testing.T, g *Gateway, key string) (open []socket) {
	t.Helper()
	for range 1000 {
		s := dial(t, g, post(key, "subscriptions/listen", listenForTools))
		if status, _, _ := s.response(); status != http.StatusOK {
			return open
		}
		open = append(open, s)
	}
	t.Fatal("no stream was refused")
	return nil
}

func TestAWorkspaceThatFillsItsShareStarvesNoOther(t *testing.T) {
	t.Parallel()
	g, neighbour := crowded(t, gatewaytest.Servers{})
	streams := fillWithStreams(t, g, g.Key)
	if n := held(t, g, "traffic"); n < traffic*6/7 || n > traffic*7/8 {
		t.Errorf("%d streams hold %d bytes", len(streams), n)
	}
	records := len(g.Records())
	wantRefusal(t, dial(t, g, post(g.Key, "tools/call", call("good", "", 0))), http.StatusTooManyRequests).Want(t, "id", "1")
	wantRefusal(t, dial(t, g, post(g.Key, "tools/list", "{}")), http.StatusTooManyRequests)
	wantRefusal(t, dial(t, g, head(g.Key, 1)+"{"), http.StatusTooManyRequests)
	wantRefusal(t, dial(t, g, head(g.Key, 1<<20)), http.StatusTooManyRequests) // before it is sent
	if n := len(g.Records()) - records; n > 0 {
		t.Errorf("the refusals cost %d records", n)
	}
	for _, version := range eras {
		wantAnswer(t, peer(g, neighbour, version), call("good", "100000", 100_000))
	}
	if !strings.Contains(g.Log.String(), "requests are being refused") || metric(t, g, "refusals_total", "traffic") < 5 {
		t.Error("the operator was not told")
	}

	// The second to fill up is told that the gateway is full, and the API still answers.
	fillWithStreams(t, g, neighbour)
	wantRefusal(t, dial(t, g, post(neighbour, "tools/list", "{}")), http.StatusServiceUnavailable)
	g.Run("keys", "revoke", neighbour, "--workspace", "neighbour")
	for _, s := range streams {
		s.vanish()
	}
	awaitEmpty(t, g)
	wantAnswer(t, peer(g, "", wire.Modern), call("good", "1000000", 1_000_000))
}

func TestCallsCanEndHoweverFullTheGatewayIs(t *testing.T) {
	t.Parallel()
	g, neighbour := crowded(t, gatewaytest.Servers{"old": {URL: listen(t, healthy.Handler(mcptest.LegacyHTTP))}})
	legacy, cancelling, modern := peer(g, "", wire.LatestLegacy), peer(g, "", wire.LatestLegacy), peer(g, "", wire.Modern)
	asking := legacy.Start("tools/call", call("old", "ask", 0))
	question := asking.Until("elicitation/create")
	waiting := cancelling.Start("tools/call", call("old", "wait", 0))
	state := modern.Call("tools/call", call("old", "ask", 0)).At("result requestState")
	fillWithStreams(t, g, g.Key)
	fillWithStreams(t, g, neighbour) // which puts the first far beyond its share

	legacy.Answer(question, `{"action":"decline"}`)
	asking.Response().Want(t, "result", text(0))
	wantAnswer(t, modern, call("old", "ask", 0).With("requestState", state).With("inputResponses", `{"1":{"action":"decline"}}`))
	cancelling.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	waiting.Rest()
	if status := legacy.Delete().Status; status != http.StatusNoContent {
		t.Errorf("DELETE gave %d", status)
	}
	wantRefusal(t, dial(t, g, post(g.Key, "tools/call", call("good", "", 0).With("requestState", `"made up"`))), http.StatusTooManyRequests)
}

func TestSlowUploadsLeaveRoomForSmallCalls(t *testing.T) {
	t.Parallel()
	g, neighbour := crowded(t, gatewaytest.Servers{})
	for i := range 3 {
		defer dial(t, g, head(g.Key, 1_000_000)+"{").vanish()
		mcptest.Eventually(t, "the upload is paid for", func() bool { return held(t, g, "traffic") > (i+1)*2_000_000 })
	}
	wantRefusal(t, dial(t, g, head(g.Key, 1_000_000)), http.StatusTooManyRequests)
	wantAnswer(t, peer(g, "", wire.Modern), call("good", "", 0))
	wantAnswer(t, peer(g, neighbour, wire.Modern), call("good", "100000", 100_000))
}

func TestAClientThatSendsAllBeforeItReadsGetsItsRefusal(t *testing.T) {
	t.Parallel()
	g, _ := crowded(t, gatewaytest.Servers{})
	fillWithStreams(t, g, g.Key)
	const size = 32 << 20 // more than the sockets hold
	s := dial(t, g, head(g.Key, size))
	if _, err := s.Write(make([]byte, size)); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, s, http.StatusTooManyRequests)
}

func TestLargeAnswersAreBoundedTogether(t *testing.T) {
	t.Parallel()
	g, neighbour := crowded(t, gatewaytest.Servers{"bad": {URL: listen(t, new(faulty))}})
	// At most three fit, and those never end.
	const calls = 12
	answers := make(chan string, calls)
	var sockets []socket
	for range calls {
		s := dial(t, g, strings.Replace(post(g.Key, "tools/call", call("bad", "hold a large body", 0)), "\r\n", "\r\nConnection: close\r\n", 1))
		sockets = append(sockets, s)
		go func() {
			got, _ := io.ReadAll(s)
			answers <- string(got)
		}()
	}
	for range calls - 3 {
		got := <-answers
		if !strings.Contains(got, "was dropped, because the gateway has no memory free") || !strings.Contains(got, `"may_have_run":true`) {
			t.Errorf("got %s", got)
		}
	}
	wantAnswer(t, peer(g, "", wire.Modern), call("good", "", 0))
	wantAnswer(t, peer(g, neighbour, wire.Modern), call("good", "100000", 0))
	if state := g.StatusOf("bad").State; state != fleet.Healthy {
		t.Errorf("the gateway's want made the server %s", state)
	}
	for _, s := range sockets {
		s.vanish()
	}
	awaitEmpty(t, g)
}

func TestListsAreBoundedTogether(t *testing.T) {
	t.Parallel()
	// The pool for lists has 4 MiB, and each of these takes half.
	large := mcptest.Entry{URL: listen(t, lister(10, 50<<10))}
	g, neighbour := crowded(t, gatewaytest.Servers{"a": large, "b": large})
	var refused fleet.Status
	mcptest.Eventually(t, "one fits and one does not", func() bool {
		a, b := g.StatusOf("a"), g.StatusOf("b")
		if refused = b; b.State == fleet.Healthy {
			a, refused = b, a
		}
		return a.State == fleet.Healthy && refused.Reason == failure.BadResponse
	})
	if !strings.Contains(refused.Message, "raise limits.memory") {
		t.Errorf("the status is %+v", refused)
	}
	wantAnswer(t, peer(g, "", wire.Modern), call("good", "", 0))
	wantAnswer(t, peer(g, neighbour, wire.Modern), call("good", "", 0))

	// A list is small to ask for and large to answer.
	streams := fillWithStreams(t, g, g.Key)
	streams[0].vanish()
	streams[1].vanish()
	mcptest.Eventually(t, "a small call fits", func() bool { return held(t, g, "traffic") < traffic*7/8-80<<10 })
	wantRefusal(t, dial(t, g, post(g.Key, "tools/list", "{}")), http.StatusTooManyRequests)

	g.WriteConfig(gatewaytest.Servers{refused.Name: large}.YAML() + "limits: {memory: 32MiB, max_message_size: 1MiB}\n")
	g.AwaitState(refused.Name, fleet.Healthy)
	mcptest.Eventually(t, "the other's lists are given back", func() bool { return held(t, g, "lists") < 3<<20 })
}

func TestAbandonedSessionsMakeWay(t *testing.T) {
	t.Parallel()
	g, neighbour := crowded(t, gatewaytest.Servers{})
	first, other := peer(g, "", wire.LatestLegacy), peer(g, neighbour, wire.LatestLegacy)
	for range 50 {
		large := jsonf(`{"experimental":{"x":{"y":"%s"}}}`, strings.Repeat("x", 15<<10))
		p := g.Peer(gatewaytest.Client{Version: wire.LatestLegacy}, large)
		p.Header.Set("Connection", "close")
		wantAnswer(t, p, call("good", "", 0))
	}
	if n, limit := held(t, g, "idle"), metric(t, g, "limit_bytes", "idle"); n < limit/2 || n >= limit {
		t.Errorf("they hold %d bytes of %d", n, limit)
	}
	wantAnswer(t, first, call("good", "", 0)) // from the store
	wantAnswer(t, other, call("good", "", 0))
}

func TestStrangersLockNobodyOut(t *testing.T) {
	t.Parallel()
	g, _ := crowded(t, gatewaytest.Servers{})
	request := post(g.Key, "tools/call", call("good", "", 0))
	wantServed := func(s socket) {
		t.Helper()
		if status, _, body := s.response(); status != http.StatusOK {
			t.Errorf("got %d %s", status, body)
		}
	}
	idle, stream := dial(t, g, request), g.Peer(gatewaytest.Client{}, "").Start("subscriptions/listen", listenForTools)
	wantServed(idle)
	stream.Next()

	// Of those that send much, only the newest stay.
	var closed sync.WaitGroup
	ended := make(chan struct{}, 300)
	var heavy []socket
	for range cap(ended) {
		s := dial(t, g, "POST /mcp HTTP/1.1\r\n"+strings.Repeat("X: x\r\n", 1000))
		heavy = append(heavy, s)
		closed.Go(func() {
			_, _ = io.Copy(io.Discard, s)
			ended <- struct{}{}
		})
	}
	mcptest.Eventually(t, "the surplus is closed", func() bool { return len(ended) >= cap(ended)-256 })
	if len(ended) == cap(ended) {
		t.Error("they were only timed out")
	}
	for _, s := range heavy {
		s.vanish()
	}
	closed.Wait()

	// Those that send nothing make way in their order.
	var silent []socket
	for range 4096 + 10 {
		silent = append(silent, dial(t, g, ""))
	}
	wantServed(dial(t, g, request))
	silent[0].awaitHangUp()
	for _, s := range []socket{silent[len(silent)-1], idle} {
		fmt.Fprint(s, request)
		wantServed(s)
	}
	g.WriteConfig("mcpServers: {}\n")
	stream.Until("notifications/tools/list_changed")
	for _, s := range silent {
		s.vanish()
	}
}
