package upstream_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

const (
	probe     = "server/discover"
	handshake = "initialize notifications/initialized"
)

var (
	modernHTTP = upstream.Protocol{Transport: upstream.HTTP, Version: wire.Modern}
	legacyHTTP = upstream.Protocol{Transport: upstream.HTTP, Version: "2025-06-18"}
	guessed    = upstream.Protocol{Transport: upstream.HTTP, Version: "2025-06-18", Guessed: true}
	oldSSE     = upstream.Protocol{Transport: upstream.SSE, Version: wire.LatestLegacy}
)

func TestTheLadderStopsAtTheFirstRungThatWorks(t *testing.T) {
	type ladder struct {
		script      script
		known, want upstream.Protocol
		requests    string
	}
	afterProbe := func(answer step, want upstream.Protocol) ladder {
		return ladder{script: legacy(script{probe: answer}), want: want, requests: probe + " " + handshake}
	}
	overSSE := func(post step) script {
		sse := sdk(mcptest.SSE)
		return script{"*": func(x *turn) {
			if x.r.Method == http.MethodPost && x.r.URL.RawQuery == "" {
				post(x)
			} else {
				sse(x)
			}
		}}
	}
	const toSSE = probe + " initialize GET " + handshake
	each(t, map[string]ladder{
		"modern":               {script: modern(nil), want: modernHTTP, requests: probe},
		"400":                  afterProbe(status(400), legacyHTTP),
		"422":                  afterProbe(status(422), legacyHTTP),
		"202":                  afterProbe(status(202), legacyHTTP),
		"method not found":     afterProbe(rpcError(200, -32601, "no"), legacyHTTP),
		"empty result":         afterProbe(result(`{}`), legacyHTTP),
		"legacy versions only": afterProbe(result(`{"supportedVersions":["2025-06-18"]}`), legacyHTTP),
		"unsupported version":  afterProbe(unsupported("2025-06-18"), legacyHTTP),
		"500":                  afterProbe(status(500), guessed),
		"dropped":              afterProbe(drop, guessed),
		"404 then SSE":         {script: overSSE(status(404)), want: oldSSE, requests: toSSE},
		"405 then SSE":         {script: overSSE(status(405)), want: oldSSE, requests: toSSE},
		"POST opens a stream":  {script: overSSE(steps(events("event: endpoint\ndata: /x\n\n"), hang)), want: oldSSE, requests: toSSE},
		"modern after a fault": {script: modern(script{probe: inTurn(drop, result(discovered))}), want: modernHTTP, requests: probe + " initialize " + probe},
		"refused revision": {
			script: legacy(script{"initialize": inTurn(unsupported("2025-06-18"), result(initialized))}),
			want:   legacyHTTP, requests: probe + " initialize " + handshake,
		},
		"known legacy":       {script: legacy(nil), known: legacyHTTP, want: legacyHTTP, requests: handshake},
		"known SSE":          {script: overSSE(status(405)), known: oldSSE, want: oldSSE, requests: "GET " + handshake},
		"known by a guess":   {script: modern(nil), known: guessed, want: modernHTTP, requests: probe},
		"no longer legacy":   {script: modern(nil), known: legacyHTTP, want: modernHTTP, requests: "initialize " + probe},
		"no longer SSE":      {script: modern(nil), known: oldSSE, want: modernHTTP, requests: "GET " + probe},
		"no longer modern":   {script: legacy(nil), known: modernHTTP, want: legacyHTTP, requests: probe + " " + handshake},
		"known as a command": {script: modern(nil), known: upstream.Protocol{Transport: upstream.Stdio}, want: modernHTTP, requests: probe},
	}, func(t *testing.T, c ladder) {
		server, seen := serve(t, c.script)
		conn := connect(t, server, upstream.Options{Known: c.known})
		equal(t, "protocol", conn.Protocol(), c.want)
		equal(t, "requests", seen.String(), c.requests)
	})
}

func TestAFailureThatNoHandshakeMendsCostsNoOtherTransport(t *testing.T) {
	type refusal struct {
		script   script
		reason   failure.Reason
		requests string
	}
	each(t, map[string]refusal{
		"401":                 {script{"*": status(401)}, failure.AuthRequired, probe},
		"403 with an error":   {script{"*": rpcError(403, -32601, "no")}, failure.AuthRequired, probe},
		"429":                 {script{"*": status(429)}, failure.RateLimited, probe},
		"503":                 {script{"*": status(503)}, failure.Unreachable, probe},
		"future revision":     {script{"*": unsupported("2099-01-01")}, failure.TransportUnsupported, probe},
		"header mismatch":     {script{"*": rpcError(400, -32020, "no")}, failure.BadResponse, probe},
		"401 on initialize":   {legacy(script{"initialize": status(401)}), failure.AuthRequired, probe + " initialize"},
		"error on initialize": {legacy(script{"initialize": rpcError(200, -32603, "no")}), failure.BadResponse, probe + " initialize"},
		"modern, but ill":     {modern(script{probe: rpcError(200, -32603, "no")}), failure.TransportUnsupported, probe + " initialize"},
		"401 on GET":          {script{"*": status(405), "GET": status(401)}, failure.AuthRequired, probe + " initialize GET"},
		"nothing there":       {script{"*": status(404)}, failure.TransportUnsupported, probe + " initialize GET"},
		"a web page":          {script{"*": reply(200, "text/html", "<html>")}, failure.BadResponse, probe + " initialize GET"},
		"foreign endpoint": {
			script{"*": status(405), "GET": events("event: endpoint\ndata: http://other.invalid/\n\n")},
			failure.BlockedHost, probe + " initialize GET",
		},
	}, func(t *testing.T, c refusal) {
		server, seen := serve(t, c.script)
		p, err := upstream.With(t.Context(), server, options(upstream.Options{}), func(*upstream.Conn) error {
			t.Error("the function ran")
			return nil
		})
		equal(t, "may have run", failed(t, err, c.reason).MayHaveRun, false)
		equal(t, "requests", strings.TrimSuffix(seen.String(), " DELETE"), c.requests)
		equal(t, "protocol", p, upstream.Protocol{})
	})
}

func TestSilenceGivesOnlyAGuess(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, legacy(script{probe: hang}))
	conn := connect(t, server, upstream.Options{ProbeTimeout: brief})
	equal(t, "protocol", conn.Protocol(), guessed)

	sibling := conn.Sibling(options(upstream.Options{})) // it would hang if it probed
	defer sibling.Close()
	equal(t, "result", run(t, sibling, "echo", ""), "fine")
	equal(t, "protocol after a sibling has connected", conn.Protocol(), guessed)
}

func TestAModernServerMayStartSlowly(t *testing.T) {
	t.Parallel()
	s, set := switchable(nil)
	set(script{probe: hang, "*": func(x *turn) {
		set(modern(nil).play)
		modern(nil).play(x)
	}}.play)
	server, _ := serve(t, s)
	equal(t, "protocol", connect(t, server, upstream.Options{ProbeTimeout: brief}).Protocol(), modernHTTP)
}

func TestAServerMayChangeItsProtocolInMidLife(t *testing.T) {
	type change struct{ from, to step }
	each(t, map[string]change{
		"legacy to modern":   {sdk(mcptest.LegacyHTTP), sdk(mcptest.ModernHTTP)},
		"modern to legacy":   {sdk(mcptest.ModernHTTP), sdk(mcptest.LegacyHTTP)},
		"modern to SSE":      {sdk(mcptest.ModernHTTP), sdk(mcptest.SSE)},
		"SSE to modern":      {sdk(mcptest.SSE), modern(script{"tools/call": inTurn(status(404), result(fine))}).play},
		"modern to homemade": {modern(nil).play, legacy(script{probe: rpcError(400, -32601, "no"), "tools/call": inTurn(status(400), result(fine))}).play},
	}, func(t *testing.T, c change) {
		s, set := switchable(c.from)
		server, _ := serve(t, s)
		conn := connect(t, server, upstream.Options{})
		before := conn.Protocol()
		after := script{"*": c.to}
		if !before.Modern() {
			after["DELETE"] = c.from // so that the first server frees its session
		}
		set(after.play)
		equal(t, "result", run(t, conn, "echo", "fine"), "fine")
		equal(t, "protocol is the same", conn.Protocol() == before, false)
	})
}

func TestAStreamWithoutAnEndpointIsNotSSEOverHTTP2(t *testing.T) {
	t.Parallel()
	s := modern(script{"GET": steps(events(": hello\n\n"), hang)})
	listener := httptest.NewUnstartedServer(s.handler(&journal{}))
	listener.EnableHTTP2 = true
	listener.StartTLS()
	t.Cleanup(listener.Close)
	o := upstream.Options{Client: listener.Client(), Known: oldSSE, ProbeTimeout: brief}
	equal(t, "protocol", connect(t, upstream.Server{URL: listener.URL}, o).Protocol(), modernHTTP)
}

func TestWithRunsItsFunctionOnce(t *testing.T) {
	t.Parallel()
	server, seen := serve(t, legacy(nil))
	runs, shaped := 0, &failure.Failure{Reason: failure.TransportUnsupported, TryOtherTransport: true}
	p, err := upstream.With(t.Context(), server, options(upstream.Options{}), func(*upstream.Conn) error {
		runs++
		return shaped
	})
	equal(t, "its error is returned", errors.Is(err, shaped), true)
	equal(t, "runs", runs, 1)
	equal(t, "protocol", p, legacyHTTP)
	equal(t, "requests", seen.String(), probe+" "+handshake+" DELETE")
}

func TestInvalidOptionsAreNamed(t *testing.T) {
	t.Parallel()
	server, seen := serve(t, modern(nil))
	err := try(t, open(t, server, upstream.Options{Capabilities: []byte("{")}), "echo")
	contains(t, failed(t, err, failure.Unreachable).Detail, "Options.Capabilities")
	equal(t, "requests", seen.String(), "")
}
