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

// status serves the tool gateway_status.
func (req *Request) status(ctx context.Context) (wire.Object, error) {
	c := req.Client
	c.Gateway.Fleet.Settle(ctx, c.Caller)
	statuses := []fleet.Status{}
	var lines []string
	for _, s := range c.seen(c.Gateway.Fleet.ServersFor(c.Caller)) {
		status := s.Status(c.listing(s))
		line, advice := status.Message, ""
		if status.Reason != "" {
			line += " [" + string(status.Reason) + "]"
		}
		if status.State == fleet.NeedsLogin {
			advice, status.Link = c.loginAdvice(s.Name)
			line += " " + advice
		}
		statuses, lines = append(statuses, status), append(lines, line)
		for _, warning := range status.Warnings {
			lines = append(lines, "  Warning: "+warning)
		}
	}
	if len(lines) == 0 {
		lines = []string{"No servers are configured."}
	}
	if !c.standing().Unrestricted() {
		lines = append(lines, "The gateway's policy limits what this key can use, and only that is shown. An administrator can explain it with `mcp-gateway policy test`.")
	}
	servers, _ := json.Marshal(statuses) // of strings, numbers and times, which always encode
	return textResult(strings.Join(lines, "\n")).With("structuredContent", wire.Object{}.With("servers", servers).JSON()), nil
}

// failingMeta names the servers that may be missing from a list.
func failingMeta(failing []*fleet.Server) wire.Object {
	if len(failing) == 0 {
		return nil
	}
	return wire.Object{}.With(metaFailing, wire.Strings(names(failing)))
}

func (c *Client) failing() []*fleet.Server { return c.seen(c.Gateway.Fleet.Failing(c.Caller)) }

func names(servers []*fleet.Server) (names []string) {
	for _, s := range servers {
		names = append(names, s.Name)
	}
	return names
}
