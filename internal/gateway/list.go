package gateway

import (
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func (c *Client) list(ctx context.Context, params wire.Object, kind wire.Kind) (Reply, error) {
	if cursor := params.Get("cursor"); !wire.IsNull(cursor) && string(cursor) != `""` {
		return Reply{}, wire.Errorf(wire.CodeInvalidParams, "the cursor is not valid: this list has only one page")
	}
	field := wire.Kinds[kind].Field
	view := catalog.View{Namespaced: c.namespaced(), ObjectOutputs: c.ObjectOutputs && kind == wire.Tools}
	if c.namespaced() {
		c.Gateway.Fleet.Settle(ctx)
		var builtIn wire.Value
		if kind == wire.Tools {
			builtIn = statusTool
		}
		items := c.standing().snapshot(c.Gateway.Fleet.Snapshot(&c.Client)).Join(kind, view, builtIn)
		return Reply{Result: wire.Object{}.With(field, items).WithMeta(c.failingMeta())}, nil
	}
	s := c.server(c.Server)
	if s == nil {
		return Reply{}, noServer(c.Server)
	}
	s.Settle(ctx)
	switch l := c.listing(s); {
	case l == nil:
		return Reply{}, rpcError(s.Unavailable())
	case !offers(l, kind):
		return Reply{}, wire.Errorf(wire.CodeMethodNotFound, "server %q offers no %s", s.Name, wire.Kinds[kind].Capability)
	default:
		return Reply{Result: wire.Object{}.With(field, catalog.Join(kind, view, nil, l))}, nil
	}
}

func offers(l *catalog.Listing, kind wire.Kind) bool {
	return l.Count(kind) > 0 || l.Info.Offers(wire.Kinds[kind].Capability)
}
