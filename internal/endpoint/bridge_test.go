package endpoint_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	askForm   JSON = `{"method":"elicitation/create","params":{"message":"Name?","requestedSchema":{"type":"object","properties":{}}}}`
	askURL    JSON = `{"method":"elicitation/create","params":{"mode":"url","message":"Sign in.","url":"https://example.com/in"}}`
	askSample JSON = `{"method":"sampling/createMessage","params":{"messages":[],"maxTokens":9007199254740993}}`
	askTools  JSON = `{"method":"sampling/createMessage","params":{"messages":[],"maxTokens":1,"tools":[{"name":"a"}]}}`
	askRoots  JSON = `{"method":"roots/list","params":{}}`
)

var httpFlavors = []mcptest.Flavor{mcptest.ModernHTTP, mcptest.LegacyHTTP}

func accept(answer string) JSON { return jsonf(`{"action":"accept","content":{"answer":%q}}`, answer) }

func members(object JSON) (all map[string]json.RawMessage) {
	_ = json.Unmarshal([]byte(object), &all) // anything else has none
	return all
}

// converse calls a tool as a client of either era would, answering each question.
func converse(p *Peer, params JSON, answer func(question JSON) JSON) JSON {
	for s := p.Start("tools/call", params); ; {
		switch m := s.Next(); {
		case m.Text("result resultType") == "input_required":
			s = p.Start("tools/call", answerAll(params, m, answer))
		case m.At("method") == "":
			return m
		case m.At("id") != "":
			p.Answer(m, answer(m))
		}
	}
}

// answerAll returns the parameters for the round after an input_required response.
func answerAll(params, response JSON, answer func(question JSON) JSON) JSON {
	answers := JSON("{}")
	for key, question := range members(response.At("result inputRequests")) {
		answers = answers.With(key, answer(JSON(question)))
	}
	if state := response.At("result requestState"); state != "" {
		params = params.With("requestState", state)
	}
	return params.With("inputResponses", answers)
}

// inquirer asks the "questions" in its arguments all at once, in the way of its
// era, for so many "rounds". Its result has the last round's "answers".
func inquirer(f mcptest.Flavor) Script {
	return Script{Run: func(c *Call) JSON {
		questions := c.Params.At("arguments questions")
		rounds, _ := strconv.Atoi(string(c.Params.At("arguments rounds")))
		if f.Modern() {
			if round, _ := strconv.Atoi(c.Params.Text("requestState")); round < rounds {
				return jsonf(`{"resultType":"input_required","inputRequests":%s,"requestState":"%d"}`, questions, round+1)
			}
			return jsonf(`{"content":[],"answers":%s}`, c.Params.At("inputResponses"))
		}
		var answers JSON
		for range rounds {
			posed := map[string]<-chan JSON{}
			for key, q := range members(questions) {
				posed[key] = c.Pose(JSON(q).Text("method"), JSON(q).At("params"))
			}
			answers = "{}"
			for key, answered := range posed {
				select {
				case response := <-answered:
					if response.At("error") != "" {
						return "!" + response.At("error")
					}
					answers = answers.With(key, response.At("result"))
				case <-c.Done:
					return ""
				}
			}
		}
		return jsonf(`{"content":[],"answers":%s}`, answers)
	}}
}

func inquire(rounds int, questions ...JSON) JSON {
	all := JSON("{}")
	for i, q := range questions {
		all = all.With(fmt.Sprint("q", i), q)
	}
	return run.With("arguments", jsonf(`{"rounds":%d,"questions":%s}`, rounds, all))
}

// acrossEras runs a test for each era of client against each era of inquirer.
func acrossEras(t *testing.T, test func(*testing.T, *gatewaytest.Gateway, Client)) {
	t.Parallel()
	for _, f := range httpFlavors {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			g := startScript(t, f, inquirer(f))
			for _, c := range eras {
				t.Run(c.Version, func(t *testing.T) { test(t, g, c) })
			}
		})
	}
}

func TestEveryKindOfQuestionCrossesErasForManyRounds(t *testing.T) {
	acrossEras(t, func(t *testing.T, g *gatewaytest.Gateway, c Client) {
		const rounds = 12
		asked := 0
		response := converse(g.Peer(c, canAll), inquire(rounds, askForm, askURL, askSample, askRoots), func(q JSON) JSON {
			asked++
			q.Want(t, "params _meta mcp-gateway/server", `"s"`)
			if needsID := c.Version != wire.Modern && q.Text("params mode") == "url"; needsID != (q.At("params elicitationId") != "") {
				t.Errorf("elicitationId does not suit the client's revision in %s", q)
			}
			return jsonf(`{"to":%s}`, q)
		})
		if asked != 4*rounds {
			t.Errorf("%d questions were asked", asked)
		}
		answers := response.At("result answers")
		answers.Want(t, "q0 to params message", `"[s] Name?"`)
		answers.Want(t, "q1 to params url", `"https://example.com/in"`)
		answers.Want(t, "q2 to params maxTokens", "9007199254740993")
		answers.Want(t, "q3 to method", `"roots/list"`)
	})
}

func TestQuestionIsUnchangedOnItsServersOwnPath(t *testing.T) {
	acrossEras(t, func(t *testing.T, g *gatewaytest.Gateway, c Client) {
		c.Path = "/mcp/s"
		params := JSON(strings.Replace(string(inquire(1, askForm)), "ext_s_", "", 1))
		converse(g.Peer(c, canAll), params, func(q JSON) JSON { return q.At("params") }).Want(t, "result answers q0", askForm.At("params"))
	})
}

func TestMissingCapabilityIsNamed(t *testing.T) {
	acrossEras(t, func(t *testing.T, g *gatewaytest.Gateway, c Client) {
		for _, tc := range []struct {
			declared, question JSON
			needs              string
		}{
			{`{}`, askForm, "elicitation"},
			{`{"elicitation":null}`, askForm, "elicitation"},
			{`{"elicitation":{}}`, askURL, "elicitation.url"},
			{`{"elicitation":{"url":{}}}`, askForm, "elicitation.form"},
			{`{"elicitation":{}}`, askSample, "sampling"},
			{`{"sampling":{}}`, askTools, "sampling.tools"},
			{`{"sampling":{}}`, askRoots, "roots"},
		} {
			response := g.Peer(c, tc.declared).Call("tools/call", inquire(1, tc.question))
			response.WantError(t, wire.CodeMissingCapability, fmt.Sprintf(`server "s" needs the client capability %q`, tc.needs))
			response.Want(t, "error data requiredCapabilities "+strings.ReplaceAll(tc.needs, ".", " "), "{}")
		}
		g.Peer(c, canAll).Call("tools/call", inquire(1, `{"method":"tools/list","params":{}}`)).WantError(t, wire.CodeMethodNotFound, "does not pass")
	})
}

func TestRootsReachACommandOnlyIfItsEntrySaysSo(t *testing.T) {
	t.Parallel()
	for _, f := range []mcptest.Flavor{mcptest.ModernStdio, mcptest.LegacyStdio} {
		closed := mcptest.Child(t, "inquirer "+string(f))
		open := closed
		open.Roots = true
		roots := func(JSON) JSON { return `{"roots":[]}` }
		refusing, passing := gatewaytest.Start(t, only(closed)), gatewaytest.Start(t, only(open))
		for _, c := range eras {
			converse(refusing.Peer(c, canAll), inquire(1, askRoots), roots).WantError(t, wire.CodeInvalidRequest, "roots: true")
			converse(passing.Peer(c, canAll), inquire(1, askRoots), roots).Want(t, "result answers q0 roots", "[]")
		}
		// Whoever launches the gateway is the one who wrote its config.
		converse(gatewaytest.StartPipe(t, only(closed)).Peer(legacy, canAll), inquire(1, askRoots), roots).Want(t, "result answers q0 roots", "[]")
	}
}

func TestLegacyURLErrorBecomesAQuestion(t *testing.T) {
	t.Parallel()
	calls := make(chan JSON, 8)
	g := startScript(t, mcptest.LegacyHTTP, Script{Run: func(c *Call) JSON {
		calls <- c.Params
		return gatewaytest.Failure(wire.CodeURLRequired, "Sign in first.", jsonf(`{"elicitations":[%s]}`, askURL.At("params").With("elicitationId", `"e"`)))
	}})

	p := g.Peer(modern, canAll)
	asked := p.Call("tools/call", run)
	asked.Want(t, "result inputRequests 1 params message", `"[s] Sign in."`)
	asked.Want(t, "result inputRequests 1 params elicitationId", "")
	p.Call("tools/call", answerAll(run, asked, func(JSON) JSON { return `{"action":"accept"}` }))
	if first, again := receive(t, calls), receive(t, calls); first != again {
		t.Errorf("the request started again as %s, and not as %s", again, first)
	}

	unable := g.Peer(modern, `{"elicitation":{}}`).Call("tools/call", run)
	unable.WantError(t, wire.CodeMissingCapability, `"elicitation.url"`)
	unable.Want(t, "error data elicitations 0 url", `"https://example.com/in"`)

	passed := g.Peer(legacy, canAll).Call("tools/call", run)
	passed.WantError(t, wire.CodeURLRequired, "Sign in first.")
	passed.Want(t, "error data elicitations 0 message", `"[s] Sign in."`)
	passed.Want(t, "error data elicitations 0 elicitationId", `"e"`)
}

func TestLegacyClientsRefusalEndsTheCall(t *testing.T) {
	t.Parallel()
	for _, f := range httpFlavors {
		p := startScript(t, f, inquirer(f)).Peer(legacy, canAll)
		s := p.Start("tools/call", inquire(1, askSample))
		p.Send(jsonf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-1,"message":"The user said no."}}`, s.Next().At("id")))
		s.Response().WantError(t, -1, "The user said no.")
	}
}

func TestCancellingACallWithdrawsItsQuestion(t *testing.T) {
	t.Parallel()
	p := startScript(t, mcptest.ModernHTTP, inquirer(mcptest.ModernHTTP)).Peer(legacy, canAll)
	s := p.Start("tools/call", inquire(1, askForm))
	question := s.Next()
	p.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	s.Until("notifications/cancelled").Want(t, "params requestId", question.At("id"))
	if rest := s.Rest(); len(rest) > 0 {
		t.Errorf("the cancelled call went on with %s", rest)
	}
}

func TestOneSessionCannotAnswerAnothersQuestion(t *testing.T) {
	t.Parallel()
	g := startScript(t, mcptest.LegacyHTTP, inquirer(mcptest.LegacyHTTP))
	p := g.Peer(legacy, canAll)
	s := p.Start("tools/call", inquire(1, askForm))
	question := s.Next()
	g.Peer(legacy, canAll).Answer(question, accept("other"))
	p.Answer(question, accept("own"))
	s.Response().Want(t, "result answers q0", accept("own"))
}
