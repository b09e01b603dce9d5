package mcptest

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// NoteURI is the Sample server's resource.
const NoteURI = "test:///note"

// Input is the arguments of every Sample tool.
type Input struct {
	Text string `json:"text,omitempty"`
}

// Sample returns a server with the prompt "greet", the resource NoteURI, and
// these tools:
//
//	echo       returns its text
//	progress   reports three steps, each with its text, and then returns it
//	hang       reports one step and waits to be cancelled
//	cancelled  returns how many calls of hang have been cancelled
//	interview  asks two questions that hold its text, and returns "first+second"
//	touch      announces an update of NoteURI
//	grow       adds a tool named by its text
//	whoami     returns its process ID and session ID
func Sample(f Flavor) *mcp.Server {
	opts := f.Options()
	opts.Instructions = "A sample server."
	opts.SubscribeHandler = func(context.Context, *mcp.SubscribeRequest) error { return nil }
	opts.UnsubscribeHandler = func(context.Context, *mcp.UnsubscribeRequest) error { return nil }
	s := mcp.NewServer(&mcp.Implementation{Name: "sample", Version: "1.0.0"}, opts)

	var cancelled atomic.Int64
	echo := func(_ context.Context, _ *mcp.CallToolRequest, text string) (string, error) { return text, nil }
	AddTool(s, "echo", echo)
	AddTool(s, "progress", func(ctx context.Context, req *mcp.CallToolRequest, text string) (string, error) {
		for step := 1; step <= 3; step++ {
			report(ctx, req, step, text)
		}
		return text, nil
	})
	AddTool(s, "hang", func(ctx context.Context, req *mcp.CallToolRequest, text string) (string, error) {
		report(ctx, req, 1, text)
		<-ctx.Done()
		cancelled.Add(1)
		return "", ctx.Err()
	})
	AddTool(s, "cancelled", func(context.Context, *mcp.CallToolRequest, string) (string, error) {
		return strconv.FormatInt(cancelled.Load(), 10), nil
	})
	AddTool(s, "touch", func(ctx context.Context, _ *mcp.CallToolRequest, _ string) (string, error) {
		return "", s.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: NoteURI})
	})
	AddTool(s, "grow", func(_ context.Context, _ *mcp.CallToolRequest, name string) (string, error) {
		AddTool(s, name, echo)
		return name, nil
	})
	AddTool(s, "whoami", func(_ context.Context, req *mcp.CallToolRequest, _ string) (string, error) {
		return fmt.Sprint(os.Getpid(), " ", req.Session.ID()), nil
	})
	mcp.AddTool(s, &mcp.Tool{Name: "interview"}, interview)

	s.AddPrompt(&mcp.Prompt{Name: "greet", Arguments: []*mcp.PromptArgument{{Name: "text"}}},
		func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			content := &mcp.TextContent{Text: "Hello, " + req.Params.Arguments["text"]}
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: content}}}, nil
		})
	s.AddResource(&mcp.Resource{Name: "note", URI: NoteURI}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: NoteURI, Text: "A note."}}}, nil
	})
	return s
}

// AddTool adds a tool that takes an Input and returns text.
func AddTool(s *mcp.Server, name string, run func(ctx context.Context, req *mcp.CallToolRequest, text string) (string, error)) {
	mcp.AddTool(s, &mcp.Tool{Name: name}, func(ctx context.Context, req *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
		text, err := run(ctx, req, in.Text)
		return textResult(text), nil, err
	})
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// Text joins the text content of a result, a line each.
func Text(result *mcp.CallToolResult) string {
	var lines []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			lines = append(lines, text.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func report(ctx context.Context, req *mcp.CallToolRequest, step int, text string) {
	if token := req.Params.GetProgressToken(); token != nil {
		_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(step), Message: text})
	}
}

// interview is written for the modern era. In a legacy session the SDK turns
// each round into an elicitation request. An answer is the field "answer".
func interview(_ context.Context, req *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	ask := func(key, state string) (*mcp.CallToolResult, any, error) {
		schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"answer": {Type: "string"}}}
		question := &mcp.ElicitParams{Message: key + " " + in.Text, RequestedSchema: schema}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{key: question}, RequestState: state}, nil, nil
	}
	if second, ok := req.Params.InputResponses["second"].(*mcp.ElicitResult); ok {
		return textResult(fmt.Sprint(req.Params.RequestState, "+", second.Content["answer"])), nil, nil
	}
	if first, ok := req.Params.InputResponses["first"].(*mcp.ElicitResult); ok {
		return ask("second", fmt.Sprint(first.Content["answer"]))
	}
	return ask("first", "")
}
