// Package gateway is the path of one request: it finds the server, forwards the
// request, and brings back the answer under the names that the client knows.
// It sees requests in one form, and knows nothing of transports or eras.
package gateway

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A Gateway serves the requests of clients from a fleet.
type Gateway struct {
	fleet *fleet.Fleet

	description atomic.Pointer[cachedDescription]
}

// New returns a gateway to the fleet's servers.
func New(f *fleet.Fleet) *Gateway { return &Gateway{fleet: f} }

// A Client is who makes a request, and what it has connected to.
type Client struct {
	fleet.Client

	// ID is the same for two requests only if one program is known to have made both.
	ID string
	// Server is the one server that the client sees, under its own names. If it
	// is "", the client sees all of them, namespaced.
	Server string
	// ObjectOutputs is as in catalog.View.
	ObjectOutputs bool
}

func (c *Client) namespaced() bool { return c.Server == "" }

// A Request is a client's request. The fields from Notify on are as in upstream.Request.
type Request struct {
	Client *Client
	Method string
	Params wire.Object
	Meta   wire.Object

	// Header is set if the client must have mirrored x-mcp-header arguments in it.
	Header http.Header

	Notify upstream.NotifyFunc
	Ask    upstream.AskFunc
	Relay  bool
}

// A Reply is the result of a request.
type Reply struct {
	Result   wire.Object
	upstream *upstream.Reply
}

// Release frees the memory of the result, which may not be used afterwards.
func (r Reply) Release() {
	if r.upstream != nil {
		r.upstream.Release()
	}
}

// Handle serves a request. The error is a *wire.Error, unless ctx has ended.
func (g *Gateway) Handle(ctx context.Context, req *Request) (Reply, error) {
	if kind, ok := wire.ListedBy(req.Method); ok {
		return g.list(ctx, req, kind)
	}
	if req.Method == "tools/call" && req.Client.namespaced() && wire.Is(req.Params.Get("name"), statusToolName) {
		return g.status(ctx), nil
	}
	reply, err := g.forward(ctx, req)
	if unavailable, ok := errors.AsType[*fleet.Unavailable](err); ok && req.Method == "tools/call" {
		// As a result, the sentence reaches the model, and not only the client's log.
		return Reply{Result: textResult(unavailable.Sentence).With("isError", wire.True).
			WithMeta(wire.Object{}.With(metaFailure, failureData(unavailable).JSON()))}, nil
	}
	return reply, rpcError(err)
}

// Serves reports whether a server of that name is configured.
func (g *Gateway) Serves(server string) bool { return g.fleet.Server(server) != nil }

// server returns the named server, or an error for the client.
func (g *Gateway) server(name string) (*fleet.Server, error) {
	if s := g.fleet.Server(name); s != nil {
		return s, nil
	}
	return nil, wire.Errorf(wire.CodeInvalidParams, "there is no server named %.64q", name)
}

func (g *Gateway) list(ctx context.Context, req *Request, kind wire.Kind) (Reply, error) {
	if cursor := req.Params.Get("cursor"); !wire.IsNull(cursor) && string(cursor) != `""` {
		return Reply{}, wire.Errorf(wire.CodeInvalidParams, "the cursor is not valid: this list has only one page")
	}
	c, field := req.Client, wire.Kinds[kind].Field
	view := catalog.View{Namespaced: c.namespaced(), ObjectOutputs: c.ObjectOutputs && kind == wire.Tools}
	if c.namespaced() {
		g.fleet.Settle(ctx)
		var builtIn wire.Value
		if kind == wire.Tools {
			builtIn = statusTool
		}
		items := g.fleet.Snapshot(&c.Client).Join(kind, view, builtIn)
		return Reply{Result: wire.Object{}.With(field, items).WithMeta(g.failingMeta())}, nil
	}
	s, err := g.server(c.Server)
	if err != nil {
		return Reply{}, err
	}
	s.Settle(ctx)
	switch l := s.Listing(&c.Client); {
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
