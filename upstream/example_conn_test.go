package upstream_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

func ExampleOpen() {
	server, opts, stop := sample(mcptest.LegacyHTTP)
	defer stop()

	conn := upstream.Open(server, opts)
	defer conn.Close()
	fmt.Println(conn.Connected())
	_, err := conn.ListTools(context.Background())
	fmt.Println(conn.Connected(), err)
	// Output:
	// false
	// true <nil>
}

func ExampleConn_Info() {
	conn, stop := openSample(mcptest.ModernHTTP)
	defer stop()

	info, err := conn.Info(context.Background())
	check(err)
	fmt.Println(info.Instructions, info.Offers("tools"))
	// Output: A sample server. true
}

func ExampleConn_Sibling() {
	server, opts, stop := sample(mcptest.LegacyHTTP)
	defer stop()
	conn, err := upstream.Connect(context.Background(), server, opts)
	check(err)
	defer conn.Close()

	// Another user gets a session of their own, and skips the probe.
	other := conn.Sibling(opts)
	defer other.Close()
	fmt.Println(other.Connected(), other.Protocol() == conn.Protocol())
	// Output: false true
}

func ExampleConn_Stateless() {
	for _, flavor := range []mcptest.Flavor{mcptest.ModernHTTP, mcptest.LegacyHTTP} {
		conn, stop := openSample(flavor)
		_, err := conn.Info(context.Background())
		check(err)
		fmt.Println(flavor, conn.Stateless())
		stop()
	}
	// Output:
	// modern-http true
	// legacy-http false
}

func ExampleConn_Suspend() {
	conn, stop := openSample(mcptest.LegacyHTTP)
	defer stop()
	session := func() string {
		result, err := conn.CallTool(context.Background(), "whoami", nil)
		check(err)
		return mcptest.Text(result)
	}

	first := session()
	fmt.Println(session() == first)
	conn.Suspend()
	fmt.Println(session() == first)
	// Output:
	// true
	// false
}

func ExampleConn_Listen() {
	conn, stop := openSample(mcptest.ModernHTTP)
	defer stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	filter, err := upstream.ParseObject([]byte(`{"toolsListChanged":true}`))
	check(err)
	acknowledged := func(granted upstream.Object) {
		fmt.Println(string(granted.JSON()))
		cancel()
	}
	fmt.Println(conn.Listen(ctx, filter, nil, acknowledged, func(string, upstream.Object) {}))
	// Output:
	// {"toolsListChanged":true}
	// context canceled
}

func ExampleNotifyFunc() {
	server, opts, stop := sample(mcptest.SSE)
	defer stop()
	methods := make(chan string, 8)
	opts.Notify = func(method string, _ upstream.Object) { methods <- method }
	conn := upstream.Open(server, opts)
	defer conn.Close()

	_, err := conn.CallTool(context.Background(), "grow", map[string]string{"text": "another"})
	check(err)
	for method := range methods {
		if method == "notifications/tools/list_changed" {
			fmt.Println("the tools have changed")
			break
		}
	}
	// Output: the tools have changed
}

func ExampleNewMemory() {
	server, opts, stop := sample(mcptest.ModernHTTP)
	defer stop()
	opts.Memory = upstream.NewMemory(64 << 10)
	conn := upstream.Open(server, opts)
	defer conn.Close()

	_, err := conn.CallTool(context.Background(), "echo", map[string]string{"text": strings.Repeat("a", 256<<10)})
	fmt.Println(failure.Classify(err).Reason)
	// Output: rate_limited
}

func ExampleParseObject() {
	params, err := upstream.ParseObject([]byte(`{"name":"echo","count":12345678901234567890}`))
	check(err)
	fmt.Println(params.Text("name"), string(params.Get("count")))
	fmt.Println(string(params.Without("count").JSON()))
	// Output:
	// echo 12345678901234567890
	// {"name":"echo"}
}

func ExampleServer_Classify() {
	server := upstream.Server{URL: "https://mcp.example.com/mcp?key=abcdef123456"}
	fmt.Println(server.Classify(fmt.Errorf("%s is unknown", "abcdef123456")))
	// Output: bad_response: [redacted] is unknown
}
