package upstream_test

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// openSample returns a connection to a new server, which stop ends with it.
func openSample(f mcptest.Flavor) (conn *upstream.Conn, stop func()) {
	server, opts, stopServer := sample(f)
	conn = upstream.Open(server, opts)
	return conn, func() {
		conn.Close()
		stopServer()
	}
}

func ExampleConn_ListTools() {
	conn, stop := openSample(mcptest.ModernHTTP)
	defer stop()

	tools, err := conn.ListTools(context.Background())
	check(err)
	for _, tool := range tools[:2] {
		fmt.Println(tool.Name)
	}
	// Output:
	// cancelled
	// echo
}

func ExampleConn_CallTool() {
	conn, stop := openSample(mcptest.ModernHTTP)
	defer stop()

	result, err := conn.CallTool(context.Background(), "echo", map[string]string{"text": "hello"})
	check(err)
	fmt.Println(result.IsError, result.Content[0].(*mcp.TextContent).Text)
	// Output: false hello
}

func ExampleConn_ListPrompts() {
	conn, stop := openSample(mcptest.ModernHTTP)
	defer stop()

	prompts, err := conn.ListPrompts(context.Background())
	check(err)
	fmt.Println(prompts[0].Name, "takes", prompts[0].Arguments[0].Name)
	// Output: greet takes text
}

func ExampleConn_GetPrompt() {
	conn, stop := openSample(mcptest.ModernHTTP)
	defer stop()

	prompt, err := conn.GetPrompt(context.Background(), "greet", map[string]string{"text": "world"})
	check(err)
	fmt.Println(prompt.Messages[0].Content.(*mcp.TextContent).Text)
	// Output: Hello, world
}

func ExampleConn_ListResources() {
	conn, stop := openSample(mcptest.ModernHTTP)
	defer stop()

	resources, err := conn.ListResources(context.Background())
	check(err)
	fmt.Println(resources[0].URI)
	// Output: test:///note
}

func ExampleConn_ListTemplates() {
	conn, stop := openSample(mcptest.ModernHTTP)
	defer stop()

	// A server that has none is no failure.
	templates, err := conn.ListTemplates(context.Background())
	fmt.Println(len(templates), err)
	// Output: 0 <nil>
}

func ExampleConn_ReadResource() {
	conn, stop := openSample(mcptest.ModernHTTP)
	defer stop()

	resource, err := conn.ReadResource(context.Background(), "test:///note")
	check(err)
	fmt.Println(resource.Contents[0].Text)
	// Output: A note.
}
