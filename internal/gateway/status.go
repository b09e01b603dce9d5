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

// status counts against no limit, so that a caller can always learn what is wrong.
func (req *Request) status(ctx context.Context) (Reply, error) {
	c := req.Client
	record := c.record(req.Method)
	record.Tool, record.RequestBytes = statusToolName, req.Params.Size()
	entry, err := c.Gateway.Audit.Begin(&record)
	if err != nil {
		return Reply{}, errNoAudit
	}
	result := c.statusResult(ctx)
	end(entry, result, nil)
	return Reply{Result: result}, nil
}

func (c *Client) statusResult(ctx context.Context) wire.Object {
	c.Gateway.Fleet.Settle(ctx)
	statuses := []fleet.Status{}
	var lines []string
	for _, s := range c.seen(c.Gateway.Fleet.Servers()) {
		status := s.Status(c.listing(s))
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
	if !c.standing().Unrestricted() {
		lines = append(lines, "The gateway's policy limits what this key can use, and only that is shown. An administrator can explain it with `mcp-gateway policy test`.")
	}
	servers, _ := json.Marshal(statuses) // of strings, numbers and times, which always encode
	return textResult(strings.Join(lines, "\n")).With("structuredContent", wire.Object{}.With("servers", servers).JSON())
}

func textResult(text string) wire.Object {
	return wire.Object{}.With("content", wire.Array(wire.TextContent(text)))
}

// failingMeta names the servers that may be missing from a list.
func (c *Client) failingMeta() wire.Object {
	names := c.failing()
	if len(names) == 0 {
		return nil
	}
	return wire.Object{}.With(metaFailing, wire.Strings(names))
}

func (c *Client) failing() (names []string) {
	for _, s := range c.seen(c.Gateway.Fleet.Failing()) {
		names = append(names, s.Name)
	}
	return names
}
