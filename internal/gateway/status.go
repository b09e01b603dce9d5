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

// builtIn returns what serves the request, if it calls one of the gateway's own tools.
func (req *Request) builtIn() func(*Request, context.Context) (wire.Object, error) {
	switch name := req.Params.Get("name"); {
	case req.Method != "tools/call" || !req.Client.namespaced():
	case wire.Is(name, statusToolName):
		return (*Request).status
	case wire.Is(name, loginToolName):
		return (*Request).login
	}
	return nil
}

// serveBuiltIn counts against no limit, so that a caller can always learn what is wrong.
func (req *Request) serveBuiltIn(ctx context.Context, serve func(*Request, context.Context) (wire.Object, error)) (Reply, error) {
	record := req.Client.record(req.Method)
	record.Tool, record.RequestBytes = req.Params.Text("name"), req.Params.Size()
	entry, err := req.Client.Gateway.Audit.Begin(&record)
	if err != nil {
		return Reply{}, req.Client.unrecorded()
	}
	result, err := serve(req, ctx)
	end(entry, result, err)
	return Reply{Result: result}, err
}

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

func textResult(text string) wire.Object {
	return wire.Object{}.With("content", wire.Array(wire.TextContent(text)))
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
