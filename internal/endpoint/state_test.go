package endpoint_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func yes(JSON) JSON { return accept("yes") }

func TestRequestStateIsBoundToCallerAndRequest(t *testing.T) {
	t.Parallel()
	for _, f := range httpFlavors {
		g := startScript(t, f, inquirer(f))
		p, params := g.Peer(modern, canAll), inquire(1, askForm)
		asked := p.Call("tools/call", params)
		next, state := answerAll(params, asked, yes), asked.Text("result requestState")
		edited := func(old, replacement string) JSON { return JSON(strings.Replace(string(next), old, replacement, 1)) }
		for _, response := range []JSON{
			p.Call("tools/call", edited(state, state[1:]+state[:1])),
			p.Call("tools/call", edited(state, "1")), // the server's own
			p.Call("tools/call", edited(`"`+state+`"`, "{}")),
			p.Call("tools/call", edited(`"rounds":1`, `"rounds":0`)),
			p.Call("tools/call", edited("ext_s_run", "ext_s_other")),
			p.Call("prompts/get", next),
			g.Peer(Client{Key: g.NewKey()}, canAll).Call("tools/call", next),
			g.Peer(Client{Path: "/mcp/s"}, canAll).Call("tools/call", next),
		} {
			response.WantError(t, wire.CodeInvalidParams, "requestState is not valid")
		}
		// A client need not keep the order, spacing or escapes of its arguments.
		respelt := run.With("arguments", jsonf(`{ "questions" : {"q0":%s}, "r\u006funds": 1}`, askForm))
		p.Call("tools/call", answerAll(respelt, asked, yes)).Want(t, "result answers q0", accept("yes"))
	}
}

func TestLegacyRequestCannotCarryUnsealedState(t *testing.T) {
	t.Parallel()
	g := startScript(t, mcptest.ModernHTTP, inquirer(mcptest.ModernHTTP))
	params := inquire(1, askForm).With("requestState", `"1"`).With("inputResponses", "{}")
	g.Peer(legacy, canAll).Call("tools/call", params).WantError(t, wire.CodeInvalidParams, "no requestState")
}

func TestWaitingCallResumesOnce(t *testing.T) {
	t.Parallel()
	p, params := startScript(t, mcptest.LegacyHTTP, inquirer(mcptest.LegacyHTTP)).Peer(modern, canAll), inquire(1, askForm)
	asked := p.Call("tools/call", params)

	// What is left unanswered is asked again, under a new state.
	unanswered := params.With("requestState", asked.At("result requestState"))
	p.Call("tools/call", unanswered.With("inputResponses", "[]")).WantError(t, wire.CodeInvalidParams, "must be an object")
	again := p.Call("tools/call", unanswered)
	again.Want(t, "result inputRequests", asked.At("result inputRequests"))
	p.Call("tools/call", answerAll(params, asked, yes)).WantError(t, wire.CodeInvalidParams, "no longer waiting")

	p.Call("tools/call", answerAll(params, again, yes)).Want(t, "result answers q0", accept("yes"))
	wantStatus(t, p.Start("tools/call", answerAll(params, again, yes)), http.StatusBadRequest).Response().WantError(t, wire.CodeInvalidParams, "no longer waiting")
}

func TestModernServersStateSurvivesARestart(t *testing.T) {
	t.Parallel()
	g := startScript(t, mcptest.ModernHTTP, inquirer(mcptest.ModernHTTP))
	p, params := g.Peer(modern, canAll), inquire(1, askForm)
	asked := p.Call("tools/call", params)
	g.Restart()
	p.Call("tools/call", answerAll(params, asked, yes)).Want(t, "result answers q0", accept("yes"))
}

func TestAnswersWithoutStateGoUpstream(t *testing.T) {
	t.Parallel()
	p := startScript(t, mcptest.ModernHTTP, inquirer(mcptest.ModernHTTP)).Peer(modern, canAll)
	p.Call("tools/call", inquire(0).With("inputResponses", `{"1":{"x":1}}`)).Want(t, "result answers", `{"1":{"x":1}}`)

	// They answer neither a call that is waiting nor the one that they start.
	p, params := startScript(t, mcptest.LegacyHTTP, inquirer(mcptest.LegacyHTTP)).Peer(modern, canAll), inquire(1, askForm)
	asked := p.Call("tools/call", params)
	p.Call("tools/call", params.With("inputResponses", `{"1":{"action":"accept"}}`)).Want(t, "result resultType", `"input_required"`)
	p.Call("tools/call", answerAll(params, asked, yes)).Want(t, "result answers q0", accept("yes"))
}

func TestResumedCallReportsUnderItsNewToken(t *testing.T) {
	t.Parallel()
	p := startScript(t, mcptest.LegacyHTTP, Script{Run: func(c *Call) JSON {
		c.Ask("roots/list", "{}")
		c.Notify("notifications/progress", jsonf(`{"progressToken":%s,"progress":1}`, c.Params.At("_meta progressToken")))
		return `{"content":[]}`
	}}).Peer(modern, canAll)
	asked := p.Call("tools/call", run, `"progressToken":"old"`)
	p.Start("tools/call", answerAll(run, asked, yes), `"progressToken":"new"`).Next().Want(t, "params progressToken", `"new"`)
}

func TestWaitingCallsAreLimitedForEachCaller(t *testing.T) {
	t.Parallel()
	g, params := startScript(t, mcptest.LegacyHTTP, inquirer(mcptest.LegacyHTTP)), inquire(1, askRoots)
	p := g.Peer(modern, canAll)
	var asked JSON
	// Other capabilities get another upstream session, each with its own limit on questions.
	for _, p := range []*Peer{g.Peer(modern, `{"roots":{}}`), p} {
		for range 128 {
			asked = p.Call("tools/call", params)
		}
	}
	p.Call("tools/call", params).WantError(t, wire.CodeInternal, "too many calls are already waiting")
	g.Peer(Client{Key: g.NewKey()}, canAll).Call("tools/call", params).Want(t, "result resultType", `"input_required"`)
	p.Call("tools/call", answerAll(params, asked, yes)).Want(t, "result resultType", `"complete"`)
	p.Call("tools/call", params).Want(t, "result resultType", `"input_required"`)
}
