package upstream_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

func TestEveryPageOfEveryKindIsRead(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, modern(script{
		probe: result(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"prompts":{},"resources":{}}}`),
		"*": func(x *turn) {
			kind, _ := wire.ListedBy(x.Method)
			page := map[string]string{
				``:    `{"%s":[{"%s":"a","n":9007199254740993}],"ttlMs":9000,"nextCursor":""}`,
				`""`:  `{"%s":[{"%s":"b"}],"ttlMs":2000,"nextCursor":"c"}`,
				`"c"`: `{"%s":[{"%s":"c"}],"ttlMs":5000,"nextCursor":null}`,
			}[string(x.Params.Get("cursor"))]
			result(fmt.Sprintf(page, wire.Kinds[kind].Field, wire.Kinds[kind].Key))(x)
		},
	}))
	conn := open(t, server, upstream.Options{})
	for kind, names := range wire.Kinds {
		list, err := conn.List(t.Context(), upstream.Kind(kind))
		must(t, err)
		equal(t, names.Field, string(wire.Array(list.Items...)), fmt.Sprintf(`[{"%[1]s":"a","n":9007199254740993},{"%[1]s":"b"},{"%[1]s":"c"}]`, names.Key))
		equal(t, "TTL", list.TTL, 2*time.Second)
	}
}

func TestASloppyListKeepsWhatIsUsable(t *testing.T) {
	type sloppy struct {
		page    step
		items   int
		warning string
	}
	endless := func(x *turn) {
		result(`{"tools":[{"name":"$id","description":"` + strings.Repeat("x", 1000) + `"}],"nextCursor":"$id"}`)(x)
	}
	each(t, map[string]sloppy{
		"null":         {result(`{"tools":null}`), 0, ""},
		"empty cursor": {result(`{"tools":[{"name":"a"}],"nextCursor":""}`), 1, ""},
		"loop":         {result(`{"tools":[{"name":"a"},{"name":"b"}],"nextCursor":"x"}`), 2, "does not end"},
		"endless":      {endless, 3, "too long"},
		"nameless":     {result(`{"tools":[{"name":"a"},{},7]}`), 1, "has no name"},
	}, func(t *testing.T, c sloppy) {
		server, _ := serve(t, legacy(script{"tools/list": c.page}))
		list, err := open(t, server, upstream.Options{MaxMessageSize: sizeLimit}).List(t.Context(), upstream.Tools)
		must(t, err)
		equal(t, "items", len(list.Items), c.items)
		equal(t, "warned", len(list.Warnings) > 0, c.warning != "")
		contains(t, fmt.Sprint(list.Warnings), c.warning)
	})
}

func TestUndeclaredToolsAreAskedForWithoutHidingAFailure(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, legacy(script{
		"initialize": result(`{"protocolVersion":"2025-06-18","capabilities":{}}`),
		"tools/list": inTurn(result(`{"tools":[{"name":"a"}]}`), rpcError(200, -32601, "no"), rpcError(401, -32001, "expired")),
	}))
	conn := open(t, server, upstream.Options{})
	for _, want := range []int{1, 0} {
		tools, err := conn.ListTools(t.Context())
		must(t, err)
		equal(t, "tools", len(tools), want)
	}
	_, err := conn.ListTools(t.Context())
	failed(t, err, failure.AuthRequired)
}

const mirroringTools = `{"tools":[
	{"name":"é","inputSchema":{"properties":{"text":{"type":"string","x-mcp-header":"Text"}}}},
	{"name":"bad","inputSchema":{"properties":{"text":{"type":"number","x-mcp-header":"Text"}}}}]}`

func TestOnlyModernHTTPWithholdsAToolWithABadHeader(t *testing.T) {
	t.Parallel()
	for want, era := range map[int]func(script) script{1: modern, 2: legacy} {
		server, _ := serve(t, era(script{"tools/list": result(mirroringTools)}))
		list, err := open(t, server, upstream.Options{}).List(t.Context(), upstream.Tools)
		must(t, err)
		equal(t, "tools", len(list.Items), want)
		equal(t, "warnings", len(list.Warnings), 2-want)
	}
}

func TestMissingHeadersAreLearntByEveryCallThatLacksThem(t *testing.T) {
	t.Parallel()
	learnt := make(chan struct{})
	refuse := rpcError(400, wire.CodeHeaderMismatch, "no header")
	var refused journal
	server, _ := serve(t, modern(script{"tools/list": result(mirroringTools), "tools/call": func(x *turn) {
		equal(t, "standard headers", x.r.Header.Get("Mcp-Method")+" "+x.r.Header.Get("Mcp-Name"), "tools/call =?base64?w6k=?=")
		if x.r.Header.Get("Mcp-Param-Text") == "=?base64?YQpi?=" {
			result(fine)(x)
		} else if refused.add("x"); x.Params.Get("late") != nil {
			steps(until(learnt), refuse)(x)
		} else {
			refuse(x)
		}
	}}))
	conn, late := open(t, server, upstream.Options{}), toolRequest("é", "a\nb")
	late.Params = late.Params.With("late", wire.True)
	var caller sync.WaitGroup
	caller.Go(func() {
		_, err := conn.Call(t.Context(), late)
		equal(t, "the late call's error", err, nil)
	})
	refused.await(t, "x")
	equal(t, "result", run(t, conn, "é", "a\nb"), "fine")
	close(learnt)
	caller.Wait()
}

// taskServer has one tool, which runs only as a task.
func taskServer(taskResult func(x *turn, token string)) script {
	token := make(chan string, 1)
	return legacy(script{
		"tools/list": result(`{"tools":[{"name":"slow","execution":{"taskSupport":"required"}}]}`),
		"tools/call": func(x *turn) {
			if x.Params.Get("task") == nil {
				rpcError(200, -32601, "only as a task")(x)
				return
			}
			token <- string(x.Params.At("_meta", "progressToken"))
			result(`{"task":{"taskId":"t","status":"working"}}`)(x)
		},
		"tasks/result": func(x *turn) { taskResult(x, <-token) },
	})
}

func TestATaskOnlyToolIsCalledLikeAnyOther(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, taskServer(func(x *turn, token string) { events(progressEvent(token) + event(fineMessage))(x) }))
	conn := open(t, server, upstream.Options{})
	_, err := conn.List(t.Context(), upstream.Tools)
	must(t, err)
	var progress journal
	got, err := textOf(t.Context(), conn, withProgress(toolRequest("slow", ""), func(p upstream.Object) { progress.add(p.Text("progressToken")) }))
	must(t, err)
	equal(t, "result", got, "fine")
	equal(t, "progress", progress.String(), "mine")
}

func TestATaskIsNotStartedAgainWhenItsSessionIsLost(t *testing.T) {
	t.Parallel()
	server, seen := serve(t, taskServer(func(x *turn, _ string) { status(404)(x) }))
	_, err := open(t, server, upstream.Options{}).CallTool(t.Context(), "slow", nil)
	equal(t, "may have run", failed(t, err, failure.TransportUnsupported).MayHaveRun, true)
	seen.await(t, "tasks/cancel")
	equal(t, "calls", seen.count("tools/call"), 1)
}

// lapsing is a context whose deadline passes when it is cancelled.
type lapsing struct{ context.Context }

func (c lapsing) Err() error {
	if c.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAListThatOutlastsItsDeadlineKeepsWhatWasRead(t *testing.T) {
	t.Parallel()
	ctx, lapse := context.WithCancel(t.Context())
	server, _ := serve(t, legacy(script{"tools/list": inTurn(
		result(`{"tools":[{"name":"a","inputSchema":{}}],"nextCursor":"1"}`),
		steps(func(*turn) { lapse() }, hang),
	)}))
	list, err := connect(t, server, upstream.Options{}).List(lapsing{ctx}, upstream.Tools)
	must(t, err)
	equal(t, "tools", len(list.Items), 1)
	contains(t, strings.Join(list.Warnings, ""), "did not end in time")
}
