package upstream_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

func TestEveryFlavorServesTheTypedHelpers(t *testing.T) {
	eachFlavor(t, func(t *testing.T, f mcptest.Flavor, server upstream.Server) {
		ctx, conn := t.Context(), open(t, server, upstream.Options{})
		large := strings.Repeat("a \"line\"\n", 20_000)
		result, err := conn.CallTool(ctx, "echo", mcptest.Input{Text: large})
		must(t, err)
		equal(t, "the text came back", mcptest.Text(result) == large, true)
		_, err = conn.CallTool(ctx, "missing", nil)
		answered(t, err, -32602)

		tools, toolsErr := conn.ListTools(ctx)
		prompts, promptsErr := conn.ListPrompts(ctx)
		resources, resourcesErr := conn.ListResources(ctx)
		templates, templatesErr := conn.ListTemplates(ctx)
		prompt, promptErr := conn.GetPrompt(ctx, "greet", map[string]string{"text": "you"})
		note, noteErr := conn.ReadResource(ctx, mcptest.NoteURI)
		info, infoErr := conn.Info(ctx)
		must(t, errors.Join(toolsErr, promptsErr, resourcesErr, templatesErr, promptErr, noteErr, infoErr))
		equal(t, "lengths", fmt.Sprint(len(tools), len(prompts), len(resources), len(templates), len(prompt.Messages)), "8 1 1 0 1")
		equal(t, "note", note.Contents[0].Text, "A note.")
		equal(t, "instructions", info.Instructions, "A sample server.")
		contains(t, string(info.Server), "sample")

		p := conn.Protocol()
		equal(t, "modern", p.Modern(), f.Modern())
		equal(t, "guessed", p.Guessed, false)
		contains(t, string(f), string(p.Transport))
	})
}

func TestConcurrentCallsGetTheirOwnProgressInOrder(t *testing.T) {
	eachFlavor(t, func(t *testing.T, _ mcptest.Flavor, server upstream.Server) {
		conn := open(t, server, upstream.Options{})
		var callers sync.WaitGroup
		for i := range 16 {
			callers.Go(func() {
				name, steps := fmt.Sprint("caller", i), ""
				got, err := textOf(t.Context(), conn, withProgress(toolRequest("progress", name), func(p upstream.Object) {
					steps += fmt.Sprintf("%s:%s:%s ", p.Text("progressToken"), p.Text("message"), p.Get("progress"))
				}))
				equal(t, "error", err, nil)
				equal(t, "progress and result", steps+got, fmt.Sprintf("mine:%[1]s:1 mine:%[1]s:2 mine:%[1]s:3 %[1]s", name))
			})
		}
		callers.Wait()
	})
}

func TestCancellationReachesTheServer(t *testing.T) {
	eachFlavor(t, func(t *testing.T, _ mcptest.Flavor, server upstream.Server) {
		conn := open(t, server, upstream.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := conn.Call(ctx, withProgress(toolRequest("hang", ""), func(upstream.Object) { cancel() }))
		equal(t, "error", err, context.Canceled)
		mcptest.Eventually(t, "the server stops", func() bool { return run(t, conn, "cancelled", "") == "1" })
	})
}

func TestACallWithoutProgressTimesOut(t *testing.T) {
	t.Parallel()
	server, seen := serve(t, legacy(script{"tools/call": hang}))
	conn := open(t, server, upstream.Options{CallTimeout: brief})
	f := failed(t, try(t, conn, "echo"), failure.Timeout)
	contains(t, f.Describe("s"), "raise its timeout. The request may have run")
	seen.await(t, "notifications/cancelled")
}

func TestTheCallTimeoutSparesWhatIsNotIdle(t *testing.T) {
	const limit = time.Second
	slowly := func(*turn) { time.Sleep(limit + brief) }
	reports := func(x *turn) {
		for range 25 {
			time.Sleep(limit / 20)
			write(progressEvent("$token"))(x)
		}
	}
	replied := make(chan struct{})
	each(t, map[string]script{
		"a slow start": {"initialize": steps(slowly, result(initialized))},
		"progress":     {"tools/call": steps(events(""), reports, write(event(fineMessage)))},
		"an open question": {
			"tools/call": steps(events(event(`{"jsonrpc":"2.0","id":1,"method":"roots/list"}`)), until(replied), write(event(fineMessage))),
			"response":   func(*turn) { close(replied) },
		},
	}, func(t *testing.T, changes script) {
		server, _ := serve(t, legacy(changes))
		conn := open(t, server, upstream.Options{CallTimeout: limit, Ask: func(context.Context, string, upstream.Object) (upstream.Object, error) {
			slowly(nil)
			return nil, nil
		}})
		_, err := conn.Call(t.Context(), withProgress(toolRequest("echo", ""), func(upstream.Object) {}))
		must(t, err)
	})
}

func TestCloseFailsCallsInFlightAndLaterOnes(t *testing.T) {
	eachFlavor(t, func(t *testing.T, _ mcptest.Flavor, server upstream.Server) {
		conn, running, done := open(t, server, upstream.Options{}), make(chan struct{}), make(chan error)
		go func() {
			_, err := conn.Call(t.Context(), withProgress(toolRequest("hang", ""), func(upstream.Object) { close(running) }))
			done <- err
		}()
		<-running
		conn.Close()
		equal(t, "the call in flight may have run", failed(t, <-done, failure.Unreachable).MayHaveRun, true)
		equal(t, "a later call may have run", failed(t, try(t, conn, "echo"), failure.Unreachable).MayHaveRun, false)
		equal(t, "connected", conn.Connected(), false)
	})
}

func TestCloseCancelsCallsBeforeItEndsTheSession(t *testing.T) {
	t.Parallel()
	server, seen := serve(t, legacy(script{"tools/call": hang}))
	conn, done := open(t, server, upstream.Options{}), make(chan error)
	go func() { done <- try(t, conn, "echo") }()
	seen.await(t, "tools/call")
	conn.Close()
	failed(t, <-done, failure.Unreachable)
	contains(t, seen.String(), "tools/call notifications/cancelled DELETE")
}

func TestALegacySessionGetsTheLogLevelOnce(t *testing.T) {
	t.Parallel()
	server, seen := serve(t, legacy(script{
		"initialize":       result(`{"protocolVersion":"2025-06-18","capabilities":{"logging":{}}}`),
		"logging/setLevel": result(`{}`),
		"tools/call": func(x *turn) {
			equal(t, "_meta", string(x.Params.Get("_meta")), "")
			events(event(`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"note"}}`) + event(fineMessage))(x)
		},
	}))
	var logs journal
	conn, req := open(t, server, upstream.Options{}), toolRequest("echo", "")
	req.Meta = object(`{"io.modelcontextprotocol/logLevel":"info"}`)
	req.Notify = func(_ string, params upstream.Object) { logs.add(params.Text("data")) }
	for range 2 {
		_, err := conn.Call(t.Context(), req)
		must(t, err)
	}
	equal(t, "logs", logs.String(), "note note")
	equal(t, "levels set", seen.count("logging/setLevel"), 1)
}

func TestOnlyALegacySessionIsToldOfLevelsAndRoots(t *testing.T) {
	t.Parallel()
	for want, era := range []func(script) script{modern, legacy} {
		server, seen := serve(t, era(script{"initialize": result(`{"capabilities":{"logging":{}}}`)}))
		conn := connect(t, server, upstream.Options{})
		conn.SetLogLevel(t.Context(), "debug")
		conn.Notify("notifications/roots/list_changed", nil)
		conn.Close()
		equal(t, "requests", seen.count("logging/setLevel notifications/roots/list_changed"), want)
	}
}
