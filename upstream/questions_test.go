package upstream_test

import (
	"context"
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

var canElicit = []byte(`{"elicitation":{"form":{}}}`)

// repeat answers a question with its own words.
func repeat(_ context.Context, _ string, params upstream.Object) (upstream.Object, error) {
	return object(`{"action":"accept","content":{"answer":` + string(params.Get("message")) + `}}`), nil
}

func TestAModernServerMayAskForSeveralRounds(t *testing.T) {
	each(t, map[string]mcptest.Flavor{"http": mcptest.ModernHTTP, "stdio": mcptest.ModernStdio}, func(t *testing.T, f mcptest.Flavor) {
		conn := open(t, serverOf(mcptest.Start(t, f)), upstream.Options{Capabilities: canElicit, Ask: repeat})
		equal(t, "result", run(t, conn, "interview", "x"), "first x+second x")
	})
}

func TestALegacyServerMayAskSeveralTimesInOneCall(t *testing.T) {
	t.Parallel()
	var answers journal
	got := make(chan struct{}, 2)
	ask := func(id, method string) step {
		return steps(write(event(`{"jsonrpc":"2.0","id":`+id+`,"method":"`+method+`","params":{"message":"why"}}`)), until(got))
	}
	server, _ := serve(t, legacy(script{
		"tools/call": steps(events(""), ask(`"q"`, "elicitation/create"), ask("0", "ping"), write(event(fineMessage))),
		"response": func(x *turn) {
			answers.add(string(x.ID) + string(x.Result.JSON()))
			got <- struct{}{}
		},
	}))
	equal(t, "result", run(t, open(t, server, upstream.Options{Ask: repeat}), "echo", ""), "fine")
	equal(t, "answers", answers.String(), `"q"{"action":"accept","content":{"answer":"why"}} 0{}`)
}

func TestAQuestionNeverGoesToAnotherClient(t *testing.T) {
	eachFlavor(t, func(t *testing.T, f mcptest.Flavor, server upstream.Server) {
		conn, running, done := open(t, server, upstream.Options{Capabilities: canElicit}), make(chan struct{}), make(chan struct{})
		bystander := withProgress(toolRequest("hang", ""), func(upstream.Object) { close(running) })
		bystander.Client = "ann"
		bystander.Ask = func(context.Context, string, upstream.Object) (upstream.Object, error) {
			t.Error("the other request was asked")
			return nil, nil
		}
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer close(done)
			_, _ = conn.Call(ctx, bystander)
		}()
		<-running
		for _, client := range []string{"ann", "bob"} {
			var asked journal
			req := toolRequest("interview", client)
			req.Client = client
			req.Ask = func(ctx context.Context, method string, params upstream.Object) (upstream.Object, error) {
				asked.add(params.Text("message"))
				return repeat(ctx, method, params)
			}
			_, err := conn.Call(t.Context(), req)
			if client == "bob" && (f == mcptest.SSE || f == mcptest.LegacyStdio) {
				contains(t, answered(t, err, wire.CodeInternal).Message, "several clients")
				equal(t, "questions", asked.String(), "")
			} else {
				equal(t, "error", err, nil)
				contains(t, asked.String(), "first "+client)
			}
		}
		cancel()
		<-done
		mcptest.Eventually(t, "the server stops", func() bool { return run(t, conn, "cancelled", "") == "1" })
	})
}

func TestAQuestionThatNobodyAnswersIsAnError(t *testing.T) {
	eachFlavor(t, func(t *testing.T, _ mcptest.Flavor, server upstream.Server) {
		err := try(t, open(t, server, upstream.Options{Capabilities: canElicit}), "interview")
		answered(t, err, wire.CodeMethodNotFound)
	})
}

func TestCloseWithdrawsAnOpenQuestion(t *testing.T) {
	eachFlavor(t, func(t *testing.T, _ mcptest.Flavor, server upstream.Server) {
		var asked journal
		conn := open(t, server, upstream.Options{Capabilities: canElicit, Ask: func(ctx context.Context, _ string, _ upstream.Object) (upstream.Object, error) {
			asked.add("open")
			<-ctx.Done()
			asked.add("withdrawn")
			return nil, ctx.Err()
		}})
		done := make(chan error)
		go func() { done <- try(t, conn, "interview") }()
		asked.await(t, "open")
		conn.Close()
		asked.await(t, "withdrawn")
		failed(t, <-done, failure.Unreachable)
	})
}

func TestRelayReturnsTheQuestions(t *testing.T) {
	t.Parallel()
	conn := open(t, serverOf(mcptest.Start(t, mcptest.ModernHTTP)), upstream.Options{Capabilities: canElicit, Ask: repeat})
	req := toolRequest("interview", "x")
	req.Relay = true
	reply, err := conn.Call(t.Context(), req)
	must(t, err)
	equal(t, "question", wire.Text(reply.Result.At("inputRequests", "first", "params", "message")), "first x")
}

func TestAServerMayWithdrawItsQuestion(t *testing.T) {
	t.Parallel()
	withdrawn := make(chan struct{})
	server, _ := serve(t, legacy(script{"tools/call": steps(
		events(event(`{"jsonrpc":"2.0","id":"q","method":"roots/list"}`)),
		write(event(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"q"}}`)),
		until(withdrawn), write(event(fineMessage)),
	)}))
	conn := open(t, server, upstream.Options{Ask: func(ctx context.Context, _ string, _ upstream.Object) (upstream.Object, error) {
		<-ctx.Done()
		close(withdrawn)
		return nil, ctx.Err()
	}})
	equal(t, "result", run(t, conn, "echo", ""), "fine")
}
