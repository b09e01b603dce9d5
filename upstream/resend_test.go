package upstream_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// forgetful is a legacy server that forgets its first session.
func forgetful(refuse step) script {
	known := legacy(script{"initialize": steps(
		inTurn(header(wire.HeaderSession, "old"), header(wire.HeaderSession, "new")), result(initialized),
	)})
	return script{"*": func(x *turn) {
		if x.ID != nil && x.r.Header.Get(wire.HeaderSession) == "old" {
			refuse(x)
		} else {
			known.play(x)
		}
	}}
}

func TestARequestToALostSessionIsResentOnce(t *testing.T) {
	each(t, map[string]step{
		"404":               status(404),
		"404 with an error": rpcError(404, -32001, "Session not found"),
		"400":               reply(400, "text/plain", "Sitzung unbekannt"),
		"400 with an error": rpcError(400, -32000, "No valid session ID"),
	}, func(t *testing.T, refuse step) {
		server, seen := serve(t, forgetful(refuse))
		equal(t, "result", run(t, open(t, server, upstream.Options{}), "echo", ""), "fine")
		equal(t, "calls", seen.count("tools/call"), 2)
		equal(t, "probes", seen.count(probe), 1)
	})
}

func TestARequestIsResentWhenAnotherHasFoundTheSessionLost(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	server, seen := serve(t, forgetful(func(x *turn) {
		if x.Params.Text("name") == "slow" {
			until(release)(x)
		}
		status(400)(x)
	}))
	conn, slow := open(t, server, upstream.Options{}), make(chan error)
	go func() { slow <- try(t, conn, "slow") }()
	seen.await(t, "tools/call")
	run(t, conn, "quick", "")
	close(release)
	must(t, <-slow)
	equal(t, "sessions", seen.count("notifications/initialized"), 2)
}

func TestASessionThatIsAlwaysLostEndsInAnError(t *testing.T) {
	t.Parallel()
	server, seen := serve(t, legacy(script{"tools/call": status(404)}))
	err := try(t, open(t, server, upstream.Options{}), "echo")
	equal(t, "may have run", failed(t, err, failure.TransportUnsupported).MayHaveRun, false)
	equal(t, "calls", seen.count("tools/call"), 2)
}

func TestTheServersOwnErrorIsNeverResent(t *testing.T) {
	each(t, map[string]int{"200": 200, "400": 400, "404": 404, "500": 500}, func(t *testing.T, status int) {
		for _, era := range []func(script) script{modern, legacy} {
			server, seen := serve(t, era(script{"tools/call": rpcError(status, -32000, "no such record")}))
			err := try(t, open(t, server, upstream.Options{}), "echo")
			equal(t, "message", answered(t, err, -32000).Message, "no such record")
			equal(t, "calls", seen.count("tools/call"), 1)
		}
	})
}

func TestWhatMayHaveRunIsNeverResent(t *testing.T) {
	each(t, map[string]step{
		"dropped":              drop,
		"dropped in a stream":  steps(events(": working\n\n"), drop),
		"dropped in the reply": steps(reply(200, jsonMedia, `{"jsonrpc":`), drop),
		"cannot be resumed":    steps(events("id: 1\nretry: 1\ndata:\n\n"), drop),
		"502":                  status(502),
	}, func(t *testing.T, answer step) {
		for _, era := range []func(script) script{modern, legacy} {
			server, seen := serve(t, era(script{"tools/call": answer}))
			err := try(t, open(t, server, upstream.Options{}), "echo")
			equal(t, "may have run", failed(t, err, failure.Unreachable).MayHaveRun, true)
			equal(t, "calls", seen.count("tools/call"), 1)
		}
	})
}

func TestABrokenLegacyStreamIsResumed(t *testing.T) {
	t.Parallel()
	var lastIDs journal
	id := make(chan string, 1)
	server, seen := serve(t, legacy(script{
		"tools/call": steps(func(x *turn) { id <- string(x.ID) }, events("id: a\nretry: 5\ndata:\n\n"), drop),
		"GET": steps(func(x *turn) { lastIDs.add(x.r.Header.Get("Last-Event-ID")) }, inTurn(
			status(503),
			events("id: b\ndata:\n\n"),
			func(x *turn) { steps(events(event(strings.ReplaceAll(fineMessage, "$id", <-id))), hang)(x) },
		)),
	}))
	equal(t, "result", run(t, open(t, server, upstream.Options{}), "echo", ""), "fine")
	equal(t, "Last-Event-ID", lastIDs.String(), "a a b")
	equal(t, "calls", seen.count("tools/call"), 1)
}

func TestACallThatTimesOutWhileConnectingDidNotRun(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, modern(script{probe: steps(header("Connection", "close"), result(discovered))}))
	var dials atomic.Int32
	client := egress.Guard{
		Allow: []egress.Allow{egress.MustParseAllow("127.0.0.1")},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if dials.Add(1) > 1 {
				<-t.Context().Done()
				return nil, net.ErrClosed
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}.Client()
	conn := connect(t, server, upstream.Options{Client: client})
	ctx, cancel := context.WithTimeoutCause(t.Context(), brief, errors.New("a cause of the caller"))
	defer cancel()
	_, err := conn.Call(ctx, toolRequest("echo", ""))
	equal(t, "may have run", failed(t, err, failure.Timeout).MayHaveRun, false)
}

func TestOneCallersImpatienceDoesNotAbortTheConnecting(t *testing.T) {
	t.Parallel()
	started := make(chan struct{})
	server, seen := serve(t, modern(script{probe: steps(until(started), result(discovered))}))
	conn := open(t, server, upstream.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), brief)
	defer cancel()
	_, err := conn.Call(ctx, toolRequest("echo", ""))
	equal(t, "may have run", failed(t, err, failure.Timeout).MayHaveRun, false)

	close(started)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { equal(t, "error", try(t, conn, "echo"), nil) })
	}
	callers.Wait()
	equal(t, "probes", seen.count(probe), 1)
}

func TestAServerThatAnswersEveryErrorWith400GetsNoCallTwice(t *testing.T) {
	each(t, map[string]step{"no session": steps(), "session": header(wire.HeaderSession, "s")}, func(t *testing.T, session step) {
		thrown := rpcError(400, wire.CodeInternal, "thrown")
		server, seen := serve(t, legacy(script{"initialize": steps(session, result(initialized)), "ping": thrown, "tools/call": thrown}))
		answered(t, try(t, open(t, server, upstream.Options{}), "charge"), wire.CodeInternal)
		equal(t, "calls", seen.count("tools/call"), 1)
	})
}
