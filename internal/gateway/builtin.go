package gateway

import (
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A builtInTool is one that the gateway serves itself.
type builtInTool func(*Request, context.Context) (wire.Object, error)

// builtIn returns what serves the request, if it calls one of the gateway's own tools.
func (req *Request) builtIn() builtInTool {
	if req.Method != "tools/call" || !req.Client.namespaced() {
		return nil
	}
	switch name := req.Params.Get("name"); {
	case wire.Is(name, statusToolName):
		return (*Request).status
	case wire.Is(name, loginToolName):
		return (*Request).login
	}
	return nil
}

// serveBuiltIn counts against no limit, so that a caller can always learn what is wrong.
func (req *Request) serveBuiltIn(ctx context.Context, serve builtInTool) (Reply, error) {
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

func textResult(text string) wire.Object {
	return wire.Object{}.With("content", wire.Array(wire.TextContent(text)))
}
