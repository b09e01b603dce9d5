// Command conformanceclient plays the client in the conformance suite's
// scenarios. It chooses what to call and how a user answers, and leaves the
// protocol to packages upstream and account.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: conformanceclient URL")
	}
	if err := run(os.Args[1], os.Getenv("MCP_CONFORMANCE_SCENARIO")); err != nil {
		log.Fatal(err)
	}
}

func run(url, scenario string) error {
	parsed, err := egress.ParseURL(url)
	if err != nil {
		return err
	}
	allow, ok := egress.AllowLiteral(parsed)
	if !ok {
		return fmt.Errorf("%s is not the suite's local server", url)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 25*time.Second)
	defer cancel()
	session := func(client *http.Client) error {
		options := &upstream.Options{
			Client:       client,
			Capabilities: json.RawMessage(`{"elicitation":{"form":{}},"sampling":{},"roots":{}}`),
			Ask:          acceptForm,
		}
		_, err := upstream.With(ctx, upstream.Server{URL: url}, options, func(c *upstream.Conn) error { return play(ctx, c, scenario) })
		return err
	}
	if strings.HasPrefix(scenario, "auth/") {
		return authorized(ctx, url, scenario, session)
	}
	return session(egress.Guard{Allow: []egress.Allow{allow}}.Client())
}

type call struct {
	Name      string
	Arguments json.RawMessage
}

func play(ctx context.Context, c *upstream.Conn, scenario string) error {
	tools, err := c.ListTools(ctx)
	if err != nil {
		return err
	}
	var calls []call
	switch scenario {
	case "initialize", "request-metadata", "json-schema-ref-no-deref":
	case "tools_call":
		calls = []call{{"add_numbers", json.RawMessage(`{"a":2,"b":3}`)}}
	case "http-custom-headers":
		var given struct{ ToolCalls []call }
		err = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given)
		calls = given.ToolCalls
	case "json-schema-2020-12-preservation":
		for _, tool := range tools {
			if tool.Name == "json_schema_2020_12_tool" {
				var arguments []byte
				arguments, err = json.Marshal(map[string]any{"schema": tool.InputSchema})
				calls = []call{{"json_schema_echo", arguments}}
			}
		}
	case "http-standard-headers":
		err = usePromptsAndResources(ctx, c)
		fallthrough
	default:
		for _, tool := range tools {
			calls = append(calls, call{tool.Name, json.RawMessage(`{}`)})
		}
	}
	if err != nil {
		return err
	}
	for _, call := range calls {
		if _, err := c.CallTool(ctx, call.Name, call.Arguments); err != nil {
			return fmt.Errorf("%s: %w", call.Name, err)
		}
	}
	return nil
}

func usePromptsAndResources(ctx context.Context, c *upstream.Conn) error {
	prompts, err := c.ListPrompts(ctx)
	if err != nil {
		return err
	}
	for _, prompt := range prompts {
		if _, err := c.GetPrompt(ctx, prompt.Name, nil); err != nil {
			return err
		}
	}
	resources, err := c.ListResources(ctx)
	if err != nil {
		return err
	}
	for _, resource := range resources {
		if _, err := c.ReadResource(ctx, resource.URI); err != nil {
			return err
		}
	}
	return nil
}

// acceptForm submits a form as it is shown: filled in with its defaults, and
// with any other box ticked.
func acceptForm(_ context.Context, _ string, params upstream.Object) (upstream.Object, error) {
	var form struct {
		Properties map[string]struct {
			Type    string
			Default json.RawMessage
		}
	}
	if err := json.Unmarshal(params.Get("requestedSchema"), &form); err != nil {
		return nil, err
	}
	var content upstream.Object
	for name, field := range form.Properties {
		if field.Default != nil {
			content = content.With(name, []byte(field.Default))
		} else if field.Type == "boolean" {
			content = content.With(name, []byte("true"))
		}
	}
	return upstream.Object{}.With("action", []byte(`"accept"`)).With("content", content.JSON()), nil
}
