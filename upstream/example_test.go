package upstream_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// sample starts a server on loopback, and returns options that may reach it.
func sample(f mcptest.Flavor) (server upstream.Server, opts *upstream.Options, stop func()) {
	listener := httptest.NewServer(f.Handler(mcptest.Sample(f)))
	guard := egress.Guard{Allow: []egress.Allow{egress.MustParseAllow("127.0.0.1")}}
	return upstream.Server{URL: listener.URL}, &upstream.Options{Client: guard.Client()}, listener.Close
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func ExampleConnect() {
	server, opts, stop := sample(mcptest.SSE)
	defer stop()
	ctx := context.Background()

	conn, err := upstream.Connect(ctx, server, opts)
	check(err)
	defer conn.Close()
	result, err := conn.CallTool(ctx, "echo", map[string]string{"text": "hello"})
	check(err)
	fmt.Println(mcptest.Text(result), "over", conn.Protocol().Transport)
	// Output: hello over sse
}

func ExampleConnect_guarded() {
	server, _, stop := sample(mcptest.ModernHTTP)
	defer stop()

	_, err := upstream.Connect(context.Background(), server, nil)
	fmt.Println(failure.Classify(err).Reason)
	// Output: blocked_host
}

func ExampleWith() {
	server, opts, stop := sample(mcptest.ModernHTTP)
	defer stop()
	ctx := context.Background()

	protocol, err := upstream.With(ctx, server, opts, func(conn *upstream.Conn) error {
		tools, err := conn.ListTools(ctx)
		fmt.Println(len(tools), "tools")
		return err
	})
	fmt.Println(protocol.Modern(), err)
	// Output:
	// 8 tools
	// true <nil>
}

func ExampleProtocol() {
	server, opts, stop := sample(mcptest.SSE)
	defer stop()
	ctx := context.Background()

	protocol, err := upstream.With(ctx, server, opts, func(*upstream.Conn) error { return nil })
	check(err)
	stored, err := json.Marshal(protocol)
	check(err)
	fmt.Println(string(stored))

	// The next connection goes straight to SSE.
	check(json.Unmarshal(stored, &opts.Known))
	conn, err := upstream.Connect(ctx, server, opts)
	check(err)
	defer conn.Close()
	fmt.Println(conn.Protocol() == protocol)
	// Output:
	// {"transport":"sse","protocol_version":"2025-11-25"}
	// true
}

func ExampleConn_Call() {
	server, opts, stop := sample(mcptest.LegacyHTTP)
	defer stop()
	conn := upstream.Open(server, opts)
	defer conn.Close()

	params, err := upstream.ParseObject([]byte(`{"name":"progress","arguments":{"text":"hi"},"_meta":{"progressToken":"p"}}`))
	check(err)
	reply, err := conn.Call(context.Background(), &upstream.Request{
		Method: "tools/call",
		Params: params,
		Notify: func(_ string, params upstream.Object) {
			fmt.Println(params.Text("progressToken"), string(params.Get("progress")))
		},
	})
	check(err)
	defer reply.Release()
	fmt.Println(string(reply.Result.Get("content")))
	// Output:
	// p 1
	// p 2
	// p 3
	// [{"type":"text","text":"hi"}]
}

func ExampleConn_List() {
	server, opts, stop := sample(mcptest.ModernHTTP)
	defer stop()
	conn := upstream.Open(server, opts)
	defer conn.Close()

	list, err := conn.List(context.Background(), upstream.Resources)
	check(err)
	fmt.Println(string(list.Items[0]), list.Warnings)
	// Output: {"name":"note","uri":"test:///note"} []
}

func ExampleConn_Subscribe() {
	server, opts, stop := sample(mcptest.ModernHTTP)
	defer stop()
	ctx, conn := context.Background(), upstream.Open(server, opts)
	defer conn.Close()

	updates := make(chan string, 1)
	unsubscribe, err := conn.Subscribe(ctx, "test:///note", func(params upstream.Object) { updates <- params.Text("uri") })
	check(err)
	defer unsubscribe()
	_, err = conn.CallTool(ctx, "touch", nil)
	check(err)
	fmt.Println(<-updates)
	// Output: test:///note
}

func ExampleInfo_Offers() {
	info := upstream.Info{Capabilities: json.RawMessage(`{"resources":{"subscribe":true}}`)}
	fmt.Println(info.Offers("resources", "subscribe"), info.Offers("prompts"))
	// Output: true false
}

func ExampleAskFunc() {
	server, opts, stop := sample(mcptest.ModernHTTP)
	defer stop()
	opts.Capabilities = json.RawMessage(`{"elicitation":{"form":{}}}`)
	opts.Ask = func(_ context.Context, method string, _ upstream.Object) (upstream.Object, error) {
		fmt.Println(method)
		return upstream.ParseObject([]byte(`{"action":"accept","content":{"answer":"yes"}}`))
	}
	conn := upstream.Open(server, opts)
	defer conn.Close()

	result, err := conn.CallTool(context.Background(), "interview", nil)
	check(err)
	fmt.Println(mcptest.Text(result))
	// Output:
	// elicitation/create
	// elicitation/create
	// yes+yes
}

func ExampleError() {
	server, opts, stop := sample(mcptest.ModernHTTP)
	defer stop()
	conn := upstream.Open(server, opts)
	defer conn.Close()

	_, err := conn.CallTool(context.Background(), "missing", nil)
	if answer, ok := errors.AsType[*upstream.Error](err); ok {
		fmt.Println(answer.Code)
	}
	// Output: -32602
}

func ExampleServer() {
	server := upstream.Server{
		URL:    "https://mcp.example.com/mcp?key=abcdef123456",
		Header: http.Header{"Authorization": {"Bearer ghijkl789012"}},
	}
	fmt.Println(server.Origin())
	fmt.Println(server.Mask("tried abcdef123456 and ghijkl789012"))
	// Output:
	// https://mcp.example.com
	// tried [redacted] and [redacted]
}
