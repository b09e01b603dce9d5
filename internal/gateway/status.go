package gateway

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// statusToolName cannot be a server's tool's, since those all begin with ext_.
const statusToolName = "gateway_status"

var statusTool = wire.Object{}.
	With("name", wire.String(statusToolName)).
	With("title", wire.String("Gateway status")).
	With("description", wire.String("Reports the state of every MCP server behind this gateway. "+
		"Call it when a tool is missing or failing, to learn why and what to do.")).
	With("inputSchema", wire.Value(`{"type":"object","properties":{}}`)).
	With("annotations", wire.Value(`{"readOnlyHint":true,"openWorldHint":false}`)).
	JSON()

func (g *Gateway) status(ctx context.Context) Reply {
	g.fleet.Settle(ctx)
	statuses := []fleet.Status{}
	var lines []string
	for _, s := range g.fleet.Servers() {
		status := s.Status()
		statuses = append(statuses, status)
		if status.Reason != "" {
			status.Message += " [" + string(status.Reason) + "]"
		}
		lines = append(lines, status.Message)
		for _, warning := range status.Warnings {
			lines = append(lines, "  Warning: "+warning)
		}
	}
	if len(lines) == 0 {
		lines = []string{"No servers are configured."}
	}
	servers, _ := json.Marshal(statuses) // of strings, numbers and times, which always encode
	return Reply{Result: textResult(strings.Join(lines, "\n")).With("structuredContent", wire.Object{}.With("servers", servers).JSON())}
}

func textResult(text string) wire.Object {
	return wire.Object{}.With("content", wire.Array(wire.TextContent(text)))
}

// failingMeta names the servers that may be missing from a list.
func (g *Gateway) failingMeta() wire.Object {
	names := g.failing()
	if len(names) == 0 {
		return nil
	}
	return wire.Object{}.With(metaFailing, wire.Strings(names))
}

func (g *Gateway) failing() (names []string) {
	for _, s := range g.fleet.Failing() {
		names = append(names, s.Name)
	}
	return names
}
