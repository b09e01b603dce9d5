package gatewaytest

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// StatusOf returns what `status --json` says of a server, or the zero Status.
func (g *Gateway) StatusOf(server string) fleet.Status {
	g.t.Helper()
	var all admin.Servers
	if err := json.Unmarshal([]byte(g.Run("status", "--json")), &all); err != nil {
		g.t.Fatal(err)
	}
	if i := slices.IndexFunc(all.Servers, func(s admin.Server) bool { return s.Name == server }); i >= 0 {
		return all.Servers[i].Status
	}
	return fleet.Status{}
}

// AwaitState waits until a server is in a state, or with "" until it is gone.
func (g *Gateway) AwaitState(server string, state fleet.State) (status fleet.Status) {
	g.t.Helper()
	mcptest.Eventually(g.t, server+" is "+string(state), func() bool {
		status = g.StatusOf(server)
		return status.State == state
	})
	return status
}

// A User is a client's session that fails the test on a protocol error.
type User struct {
	*mcp.ClientSession
	ToolChanges atomic.Int64 // how often it was told that the tools have changed

	t testing.TB
}

// User connects as Connect does, and listens for changes to the tools.
func (g *Gateway) User(c Client) *User {
	g.t.Helper()
	u, options := &User{t: g.t}, mcp.ClientOptions{}
	if c.Options != nil {
		options = *c.Options
	}
	options.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { u.ToolChanges.Add(1) }
	c.Options = &options
	u.ClientSession = g.Connect(c)
	return u
}

// Try calls a tool that takes an mcptest.Input.
func (u *User) Try(tool, text string) (*mcp.CallToolResult, error) {
	return u.CallTool(u.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: mcptest.Input{Text: text}})
}

// Call returns the text of a tool's result, which may be a failure's sentence.
func (u *User) Call(tool, text string) string {
	u.t.Helper()
	result, err := u.Try(tool, text)
	if err != nil {
		u.t.Fatalf("call %s: %v", tool, err)
	}
	return mcptest.Text(result)
}

// Sees reports whether a tool is listed.
func (u *User) Sees(tool string) bool {
	u.t.Helper()
	list, err := u.ListTools(u.t.Context(), nil)
	if err != nil {
		u.t.Fatal(err)
	}
	return slices.ContainsFunc(list.Tools, func(t *mcp.Tool) bool { return t.Name == tool })
}
