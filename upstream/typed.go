package upstream

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// ListTools returns all of the server's tools. [Conn.List] also gives warnings.
func (c *Conn) ListTools(ctx context.Context) ([]*mcp.Tool, error) {
	return listAs[mcp.Tool](ctx, c, Tools)
}

// ListPrompts returns all of the server's prompts.
func (c *Conn) ListPrompts(ctx context.Context) ([]*mcp.Prompt, error) {
	return listAs[mcp.Prompt](ctx, c, Prompts)
}

// ListResources returns all of the server's resources.
func (c *Conn) ListResources(ctx context.Context) ([]*mcp.Resource, error) {
	return listAs[mcp.Resource](ctx, c, Resources)
}

// ListTemplates returns all of the server's resource templates.
func (c *Conn) ListTemplates(ctx context.Context) ([]*mcp.ResourceTemplate, error) {
	return listAs[mcp.ResourceTemplate](ctx, c, Templates)
}

// CallTool calls a tool with arguments that encode as a JSON object, or nil.
// A tool's own failure is a result with IsError set.
func (c *Conn) CallTool(ctx context.Context, name string, arguments any) (*mcp.CallToolResult, error) {
	return callAs[mcp.CallToolResult](ctx, c, "tools/call", &mcp.CallToolParams{Name: name, Arguments: arguments})
}

// GetPrompt fills in a prompt.
func (c *Conn) GetPrompt(ctx context.Context, name string, arguments map[string]string) (*mcp.GetPromptResult, error) {
	return callAs[mcp.GetPromptResult](ctx, c, "prompts/get", &mcp.GetPromptParams{Name: name, Arguments: arguments})
}

// ReadResource reads a resource.
func (c *Conn) ReadResource(ctx context.Context, uri string) (*mcp.ReadResourceResult, error) {
	return callAs[mcp.ReadResourceResult](ctx, c, "resources/read", &mcp.ReadResourceParams{URI: uri})
}

func callAs[Result any](ctx context.Context, c *Conn, method string, params mcp.Params) (*Result, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, wire.Errorf(wire.CodeInvalidParams, "encoding the arguments: %v", err)
	}
	req := &Request{Method: method, Params: wire.Members(encoded)}
	if method == "tools/call" {
		req.Params = req.Params.WithDefault("arguments", wire.EmptyObject)
		if c.learnt.tools.Load() == nil {
			_, _ = c.List(ctx, Tools) // for how the tool must be called; the call reports any failure
		}
	}
	reply, err := c.Call(ctx, req)
	if err != nil {
		return nil, err
	}
	defer reply.Release()
	return decode[Result](ctx, c, reply.Result.JSON())
}

func listAs[Item any](ctx context.Context, c *Conn, kind Kind) ([]*Item, error) {
	list, err := c.List(ctx, kind)
	if err != nil {
		return nil, err
	}
	items := make([]*Item, len(list.Items))
	for i, raw := range list.Items {
		if items[i], err = decode[Item](ctx, c, raw); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func decode[T any](ctx context.Context, c *Conn, data []byte) (*T, error) {
	v := new(T)
	if err := json.Unmarshal(data, v); err != nil {
		return nil, c.classify(ctx, badResponse("%v", err))
	}
	return v, nil
}
