package upstream_test

import (
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

func TestSloppyRepliesAreUnderstood(t *testing.T) {
	each(t, map[string]step{
		"charset":             reply(200, "Application/JSON; charset=utf-8", fineMessage),
		"byte order mark":     reply(200, "text/plain", "\uFEFF\n"+fineMessage),
		"JSON as events":      events(fineMessage),
		"events as JSON":      reply(200, jsonMedia, event(fineMessage)),
		"batch":               reply(200, jsonMedia, "["+fineMessage+"]"),
		"ID as a string":      reply(200, jsonMedia, `{"id":"$id","error":null,"result":`+fine+`}`),
		"method repeated":     reply(200, jsonMedia, `{"jsonrpc":"2.0","id":$id,"method":"tools/call","result":`+fine+`}`),
		"CRLF and many lines": events("data: {\"jsonrpc\":\"2.0\",\r\ndata:\"id\":$id,\"result\":" + fine + "}\r\n\r\n"),
		"noise first":         events(": hello\n\nid: 0\ndata:\n\nevent: ping\ndata: 12:00\n\n" + event(`{"jsonrpc":"2.0","id":999,"result":{}}`) + event(fineMessage)),
		"no last blank line":  events("data: " + fineMessage),
		"stream left open":    steps(events(event(fineMessage)), hang),
		"a line of 2 MB":      events(event(strings.Repeat(" ", 2<<20) + fineMessage)),
	}, func(t *testing.T, answer step) {
		for _, era := range []func(script) script{modern, legacy} {
			server, _ := serve(t, era(script{"tools/call": answer}))
			equal(t, "result", run(t, open(t, server, upstream.Options{}), "echo", ""), "fine")
		}
	})
}

func TestAnyAnswerToANotificationWillDo(t *testing.T) {
	each(t, map[string]step{
		"204":            status(204),
		"200 with text":  reply(200, "text/plain", "OK"),
		"an open stream": steps(events(""), hang),
		"unknown method": rpcError(400, -32601, "no"),
	}, func(t *testing.T, answer step) {
		server, _ := serve(t, legacy(script{"notifications/initialized": answer}))
		equal(t, "result", run(t, open(t, server, upstream.Options{}), "echo", ""), "fine")
	})
}

const sizeLimit = 4096

// unusable holds replies, and what the error should say about each.
var unusable = map[string][2]string{
	"oversized":       {`{"jsonrpc":"2.0","id":$id,"result":{"a":"` + strings.Repeat("x", sizeLimit) + `"}}`, "limit of 4096 bytes"},
	"NaN":             {`{"jsonrpc":"2.0","id":$id,"result":{"a":NaN}}`, "invalid JSON"},
	"NaN, and the ID": {`{"result":{"a":NaN},"jsonrpc":"2.0","id":$id}`, "invalid JSON"},
	"too deep":        {`{"result":{"a":` + strings.Repeat("[", 1000) + strings.Repeat("]", 1000) + `},"jsonrpc":"2.0","id":$id}`, "1000 deep"},
	"no result":       {`{"jsonrpc":"2.0","id":$id}`, "no result"},
	"not an object":   {`{"jsonrpc":"2.0","id":$id,"result":"done"}`, "not a JSON object"},
}

func TestAnUnusableReplyIsAnErrorAndNoHang(t *testing.T) {
	each(t, unusable, func(t *testing.T, c [2]string) {
		asJSON, _ := serve(t, modern(script{"tools/call": reply(200, jsonMedia, c[0])}))
		asEvent, _ := serve(t, legacy(script{"tools/call": steps(events("id: 1\n"+event(c[0])), hang)}))
		for _, server := range []upstream.Server{asJSON, asEvent, child(t, "parrot")} {
			_, err := open(t, server, upstream.Options{MaxMessageSize: sizeLimit}).Call(t.Context(), toolRequest(c[0], ""))
			f := failed(t, err, failure.BadResponse)
			contains(t, f.Detail, c[1])
			equal(t, "may have run", f.MayHaveRun, true)
		}
	})
}

func TestNoResponseIsAnError(t *testing.T) {
	each(t, map[string]step{
		"202":              status(202),
		"empty stream":     events(": bye\n\n"),
		"another ID":       reply(200, jsonMedia, `{"jsonrpc":"2.0","id":999,"result":{}}`),
		"half, left open":  steps(events(event(`{"result":{"tools":[`)), hang),
		"no array of them": result(`{}`),
	}, func(t *testing.T, answer step) {
		server, _ := serve(t, legacy(script{"tools/list": answer}))
		_, err := open(t, server, upstream.Options{}).List(t.Context(), upstream.Tools)
		failed(t, err, failure.BadResponse)
	})
}

func TestRawValuesPassUnchanged(t *testing.T) {
	t.Parallel()
	const odd = `{"big":9007199254740993,"f":1.0,"no":false,"s":"\u00e9<","_meta":{"x":[ null ]}}`
	server, _ := serve(t, legacy(script{"x/echo": func(x *turn) { result(string(x.Params.JSON()))(x) }}))
	reply, err := open(t, server, upstream.Options{}).Call(t.Context(), &upstream.Request{Method: "x/echo", Params: object(odd)})
	must(t, err)
	equal(t, "result", string(reply.Result.JSON()), odd)
}

func TestPostsCarryOnWithoutTheGetStream(t *testing.T) {
	each(t, map[string]step{
		"400":           status(400),
		"keeps closing": events(""),
		"no headers":    hang,
		"login page":    inTurn(redirect(302, "/login"), reply(200, "text/html", "<html>")),
	}, func(t *testing.T, get step) {
		server, seen := serve(t, legacy(script{"GET": get, "tools/call": func(x *turn) {
			equal(t, "path", x.r.URL.Path, "/mcp")
			result(fine)(x)
		}}))
		conn := connect(t, server, upstream.Options{Notify: func(string, upstream.Object) {}})
		seen.await(t, "GET")
		equal(t, "result", run(t, conn, "echo", ""), "fine")
		equal(t, "sessions", seen.count(handshake), 1)
	})
}

func TestTheGetStreamMayCarryProgressAndResponses(t *testing.T) {
	t.Parallel()
	stream, heard := make(chan string, 2), make(chan struct{})
	server, _ := serve(t, legacy(script{
		"GET": steps(events(""), relay(stream)),
		"tools/call": func(x *turn) {
			stream <- progressEvent(string(x.Params.At("_meta", "progressToken")))
			steps(until(heard), status(202))(x) // progress must not wait for the POST
			stream <- event(strings.ReplaceAll(fineMessage, "$id", string(x.ID)))
		},
	}))
	conn := open(t, server, upstream.Options{Notify: func(string, upstream.Object) {}})
	got, err := textOf(t.Context(), conn, withProgress(toolRequest("echo", ""), func(upstream.Object) { close(heard) }))
	must(t, err)
	equal(t, "result", got, "fine")
}

func TestTheSSEEndpointIsResolvedAgainstTheFinalURL(t *testing.T) {
	t.Parallel()
	sse := sdk(mcptest.SSE)
	server, _ := serve(t, script{"*": func(x *turn) {
		if x.r.URL.Path == "/mcp" {
			script{"GET": redirect(302, "/old/sse"), "*": status(405)}.play(x)
		} else {
			sse(x)
		}
	}})
	equal(t, "result", run(t, open(t, server, upstream.Options{}), "echo", "hi"), "hi")
}
