package gateway

import (
	"context"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func (req *Request) list(ctx context.Context, kind wire.Kind) (Reply, error) {
	c := req.Client
	if cursor := req.Params.Get("cursor"); !wire.IsNull(cursor) && string(cursor) != `""` {
		return Reply{}, req.Refuse(wire.Errorf(wire.CodeInvalidParams, "the cursor is not valid: this list has only one page"))
	}
	field := wire.Kinds[kind].Field
	view := catalog.View{Namespaced: c.namespaced(), ObjectOutputs: c.ObjectOutputs && kind == wire.Tools}
	if c.namespaced() {
		c.Gateway.Fleet.Settle(ctx, c.Caller)
		var builtIn wire.Value
		failing := c.failing()
		if kind == wire.Tools {
			builtIn = statusTool
			if slices.ContainsFunc(failing, (*fleet.Server).NeedsLogin) {
				builtIn = bothTools
			}
		}
		items := c.standing().snapshot(c.Gateway.Fleet.Snapshot(&c.Client)).Join(kind, view, builtIn)
		return Reply{Result: wire.Object{}.With(field, c.filtered(kind, items)).WithMeta(failingMeta(failing))}, nil
	}
	s := c.server(c.Server)
	if s == nil {
		return Reply{}, noServer(c.Server)
	}
	s.Settle(ctx)
	switch l := c.listing(s); {
	case l == nil:
		return Reply{}, rpcError(c.withLogin(s.Unavailable()))
	case !offers(l, kind):
		return Reply{}, wire.Errorf(wire.CodeMethodNotFound, "server %q offers no %s", s.Name, wire.Kinds[kind].Capability)
	default:
		return Reply{Result: wire.Object{}.With(field, c.filtered(kind, catalog.Join(kind, view, nil, l)))}, nil
	}
}

// filtered applies the rules' patterns to a list of resources, which is a
// server's data. The other lists are definitions, which redaction would break.
func (c *Client) filtered(kind wire.Kind, list wire.Value) wire.Value {
	if kind != wire.Resources {
		return list
	}
	st := c.standing()
	var kept []wire.Value
	for _, item := range wire.Elements(list) {
		t := policy.Target{Kind: kind, Server: c.Server, Name: wire.Members(item).Text("uri")}
		if c.namespaced() {
			t.Server, t.Name = catalog.Unwrap(t.Name)
		}
		if item, denied := st.Results(t).Apply(item); denied == nil {
			kept = append(kept, item)
		}
	}
	return wire.Array(kept...)
}

func offers(l *catalog.Listing, kind wire.Kind) bool {
	return l.Count(kind) > 0 || l.Info.Offers(wire.Kinds[kind].Capability)
}
