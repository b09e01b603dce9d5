package faults

import (
	"fmt"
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

// A world is one gateway that meets every fault, so that they share a baseline.
type world struct {
	*Gateway
	key             string
	faulty, flapper *faulty
}

func TestEachFaultGetsItsReasonAndLeavesNothingBehind(t *testing.T) {
	w := &world{faulty: new(faulty), flapper: new(faulty)}
	bad := listen(t, w.faulty)
	w.Gateway = gatewaytest.Start(t, gatewaytest.Servers{
		"good":    {URL: listen(t, healthy.Handler(mcptest.ModernHTTP))},
		"old":     {URL: listen(t, healthy.Handler(mcptest.LegacyHTTP))},
		"bad":     {URL: bad},
		"slow":    {URL: bad, Timeout: "1s"},
		"flapper": {URL: listen(t, w.flapper)},
		"child":   mcptest.Child(t, "faulty"),
	}.YAML()+"limits: {max_message_size: 1MiB}\n")
	first := peer(w.Gateway, "", wire.Modern)
	for _, server := range []string{"good", "old", "bad", "child"} { // whose process this takes over
		wantAnswer(t, first, call(server, "", 0))
	}
	w.key = w.NewKey()
	w.Records()
	held(t, w.Gateway, "traffic")
	bomb()
	before := measure()

	var all sync.WaitGroup
	all.Go(func() { t.Run("clients that stall in sending", w.stallInSending) })
	t.Run("servers", w.servers)
	t.Run("flapping", w.flapping)
	t.Run("pings without end", w.pingsWithoutEnd)
	t.Run("clients that stall in reading", w.stallInReading)
	t.Run("clients that vanish", w.vanish)
	all.Wait()

	w.Run("keys", "revoke", w.key) // which ends its sessions and processes
	awaitEmpty(t, w.Gateway)
	before.awaitReturn(t)
}

func wantFailure(t *testing.T, response JSON, reason failure.Reason, words string) {
	t.Helper()
	why := response.At("result _meta mcp-gateway/failure")
	if why.Text("reason") != string(reason) || why.At("may_have_run") != "true" || !strings.Contains(response.Text("result content 0 text"), words) {
		t.Errorf("got %.600s, want %s with %q", response, reason, words)
	}
}

func (w *world) servers(t *testing.T) {
	const tooLarge, tooDeep, silent = "larger than the limit", "nest", "no answer or progress for 1s"
	var all sync.WaitGroup
	for _, c := range []struct {
		server, fault string
		reason        failure.Reason
		words         string
	}{
		{"slow", "hang", failure.Timeout, silent},
		{"slow", "trickle headers", failure.Timeout, silent},
		{"slow", "trickle body", failure.Timeout, silent},
		{"slow", "endless comments", failure.Timeout, silent},
		{"bad", "reset", failure.Unreachable, "became unavailable"},
		{"bad", "reset in the body", failure.Unreachable, "became unavailable"},
		{"bad", "reset in a stream", failure.Unreachable, "became unavailable"},
		{"bad", "endless headers", failure.BadResponse, "headers"},
		{"bad", "endless body", failure.BadResponse, tooLarge},
		{"bad", "endless event", failure.BadResponse, tooLarge},
		{"bad", "nest", failure.BadResponse, tooDeep},
		{"bad", "nest in a stream", failure.BadResponse, tooDeep},
		{"bad", "bomb", failure.BadResponse, tooLarge},
		{"bad", "bomb in a stream", failure.BadResponse, tooLarge},
		{"bad", "bomb in an error", failure.Unreachable, "502"},
	} {
		all.Go(func() {
			t.Run(c.fault, func(t *testing.T) {
				for _, version := range eras {
					p := peer(w.Gateway, w.key, version)
					for _, padding := range []int{0, 40 << 10} { // a small request is sent another way
						wantFailure(t, p.Call("tools/call", call(c.server, c.fault, padding)), c.reason, c.words)
						wantAnswer(t, p, call("good", "", 0))
					}
				}
			})
		})
	}
	t.Run("a command", func(t *testing.T) {
		for _, version := range eras {
			p := peer(w.Gateway, w.key, version)
			wantFailure(t, p.Call("tools/call", call("child", "overlong line", 0)), failure.BadResponse, tooLarge)
			wantFailure(t, p.Call("tools/call", call("child", "nest", 0)), failure.BadResponse, tooDeep)
			wantFailure(t, p.Call("tools/call", call("child", "reset", 0)), failure.Unreachable, "the command")
			wantAnswer(t, p, call("child", "", 0))
		}
	})
	all.Wait()
	if state := w.StatusOf("bad").State; state != fleet.Healthy {
		t.Errorf("failed calls made the server %s", state)
	}
}

func (w *world) flapping(t *testing.T) {
	p := peer(w.Gateway, w.key, wire.Modern)
	tryUntil := func(what string, holds func(result JSON) bool) {
		mcptest.Eventually(t, what, func() bool {
			wantAnswer(t, p, call("good", "", 0))
			return holds(p.Call("tools/call", call("flapper", "", 0)).At("result"))
		})
	}
	for range 3 {
		w.flapper.fault.Store("reset")
		tryUntil("calls are no longer sent", func(result JSON) bool {
			result.Want(t, "_meta mcp-gateway/failure reason", `"unreachable"`)
			return result.At("_meta mcp-gateway/failure may_have_run") == "false"
		})
		w.flapper.fault.Store("")
		tryUntil("it has recovered", func(result JSON) bool { return result.At("isError") == "" })
	}
}

func (w *world) pingsWithoutEnd(t *testing.T) {
	wantAnswer(t, peer(w.Gateway, w.key, wire.Modern), call("bad", "flood of pings", 0))
	mcptest.Eventually(t, "some are answered", func() bool { return w.faulty.pongs.Load() > 0 })
	if n := held(t, w.Gateway, "traffic"); n > 20<<20 {
		t.Errorf("the answers to its pings take %d bytes", n)
	}
}

// stallInSending takes the 15 seconds that a request is allowed.
func (w *world) stallInSending(t *testing.T) {
	stalls := map[socket]string{}
	for range 5 {
		stalls[dial(t, w.Gateway, "")] = ""
		stalls[dial(t, w.Gateway, "POST /mcp HTTP/1.1\r\nHost: loc")] = ""
		stalls[dial(t, w.Gateway, head(w.key, 100)+"{")] = "408 Request Timeout"
		stalls[dial(t, w.Gateway, head("unknown", 100)+"{")] = "401 Unauthorized"
		trickle := dial(t, w.Gateway, "POST /mcp HTTP/1.1\r\nX: ")
		stalls[trickle] = ""
		go forever(trickle, "x", 10*slowly)
	}
	wantAnswer(t, peer(w.Gateway, w.key, wire.Modern), call("good", "", 0))
	for s, want := range stalls {
		if got := s.awaitHangUp(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// stallInReading leaves the deadline to package endpoint, which has a fake clock.
func (w *world) stallInReading(t *testing.T) {
	const each = 2 * (16 << 20) // the most that waits for one call
	for range 3 {
		defer dial(t, w.Gateway, post(w.key, "tools/call", call("bad", "flood of progress", 0))).vanish()
	}
	mcptest.Eventually(t, "their backlog is full", func() bool { return held(t, w.Gateway, "traffic") > 3*each })
	p := peer(w.Gateway, w.key, wire.Modern)
	for range 20 {
		wantAnswer(t, p, call("good", "100000", 0))
	}
	if n := held(t, w.Gateway, "traffic"); n > 3*each+20<<20 {
		t.Errorf("they hold %d bytes", n)
	}
}

func (w *world) vanish(t *testing.T) {
	const rounds = 5
	for range rounds {
		dial(t, w.Gateway, head(w.key, 900<<10)+strings.Repeat(" ", 500<<10)).vanish()
		dial(t, w.Gateway, post(w.key, "tools/call", call("good", "900000", 0))).vanish()

		listening := dial(t, w.Gateway, post(w.key, "subscriptions/listen", listenForTools))
		if status, _, body := listening.response(); status != http.StatusOK {
			t.Fatal(status, body)
		}
		listening.vanish()

		calling := dial(t, w.Gateway, post(w.key, "tools/call", call("bad", "endless progress", 0)))
		calling.response()
		calling.vanish()

		for _, version := range eras { // and the question is left open
			asked := peer(w.Gateway, w.key, version).Start("tools/call", call("old", "ask", 0))
			if got := asked.Next(); !strings.Contains(string(got), "Sure?") {
				t.Errorf("got %s", got)
			}
			asked.Close()
		}
	}
	mcptest.Eventually(t, "the calls are recorded as cancelled", func() bool {
		return len(w.Records("--server", "bad", "--outcome", "cancelled")) >= rounds
	})
}

func TestAFaultWhileListingGetsItsReason(t *testing.T) {
	t.Parallel()
	reasons := map[string]failure.Reason{
		"trickle body": failure.Timeout, "endless comments": failure.Timeout, "reset": failure.Unreachable,
		"endless body": failure.BadResponse, "nest": failure.BadResponse, "bomb": failure.BadResponse,
	}
	config := fmt.Sprintf("limits: {max_message_size: 1MiB}\nmcpServers:\n  endless: {url: %q}\n", listen(t, lister(-1, 50<<10)))
	for fault := range reasons {
		config += fmt.Sprintf("  %s: {url: %q, start_timeout: 2s}\n", strings.ReplaceAll(fault, " ", "-"), listen(t, failing(fault)))
	}
	g := gatewaytest.Start(t, config)
	for fault, reason := range reasons {
		mcptest.Eventually(t, fault+" is "+string(reason), func() bool { return g.StatusOf(strings.ReplaceAll(fault, " ", "-")).Reason == reason })
	}
	if status := g.AwaitState("endless", fleet.Healthy); status.Tools != 20 || !strings.Contains(fmt.Sprint(status.Warnings), "too long") {
		t.Errorf("a list without end gave %+v", status)
	}
	wantAnswer(t, peer(g, "", wire.Modern), call("endless", "", 0))
}
