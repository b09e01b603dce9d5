// Package gateway is the path of one request: it finds the server, applies the
// policy, records the request, forwards it, and brings back the answer under the
// names that the client knows. It sees requests in one form, and knows nothing of
// transports or eras.
package gateway

import (
	"context"
	"net/http"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/traffic"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A Gateway serves the clients of one workspace. It needs its rules before use.
type Gateway struct {
	Fleet *fleet.Fleet
	Desk  *approval.Desk
	Audit *audit.Log
	Vault *vault.Vault
	Logins
	Tracer trace.Tracer // nil if tracing is off

	// Refusals are counted by cause, and Lists by method.
	Refusals, Lists traffic.Tally

	rules              atomic.Pointer[ruling]
	meter              limit.Meter // of calls in flight
	waiting, following limit.Meter
	watchers           watchers
}

// Logins say how a caller connects an account on a server.
type Logins struct {
	// Link returns the page for that. It is nil if the gateway serves none.
	Link func(c *identity.Caller, server string) string
	// Command then returns the command line.
	Command func(server string) string
	// Open ends when the pages are no longer served.
	Open context.Context
}

// A Guest is a caller, and the gateway of its workspace.
type Guest struct {
	Key     *identity.Caller
	Gateway *Gateway
}

// A Client is who makes a request, and what it has connected to.
type Client struct {
	Guest
	fleet.Client

	// ID is the same for two requests only if one program is known to have made both.
	ID string
	// Server is the one server that the client sees, under its own names. If it
	// is "", the client sees all of them, namespaced.
	Server string
	// ObjectOutputs is as in catalog.View.
	ObjectOutputs bool
}

// NewClient returns a client of the guest's, with no capabilities.
func (g Guest) NewClient(id, server string) *Client {
	c := &Client{Guest: g, Client: fleet.Client{Caller: g.Key.Owner}, ID: id, Server: server}
	if g.Key.Owner == g.Key.ID { // a member outlasts their keys
		c.Lifetime = g.Key.Valid()
	}
	return c
}

func (c *Client) namespaced() bool { return c.Server == "" }

// A Request is a client's request. The fields from Notify on are as in upstream.Request.
type Request struct {
	Client *Client
	Method string
	Params wire.Object
	Meta   wire.Object
	// Arguments is as in wire.Message.
	Arguments wire.Object

	// Header is set if the client must have mirrored x-mcp-header arguments in it.
	Header http.Header
	// ID and HTTP are for tracing, and nil if the request has none.
	ID   wire.Value
	HTTP *http.Request

	Notify upstream.NotifyFunc
	Ask    upstream.AskFunc
	Relay  bool

	// Invited is set once Handle has tried to ask the client for a login.
	Invited bool

	span trace.Span // nil if tracing is off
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
func (req *Request) Handle(ctx context.Context) (Reply, error) {
	if tracer := req.Client.Gateway.Tracer; tracer != nil {
		return req.traced(ctx, tracer)
	}
	return req.handle(ctx)
}

func (req *Request) handle(ctx context.Context) (reply Reply, err error) {
	if kind, ok := wire.ListedBy(req.Method); ok {
		req.Client.Gateway.Lists.Add(req.Method)
		return req.list(ctx, kind)
	}
	if serve := req.builtIn(); serve != nil {
		reply, err = req.serveBuiltIn(ctx, serve)
	} else {
		reply, err = req.forwardOrLogIn(ctx)
	}
	if err != nil && req.Method == "tools/call" {
		// As a result, the sentence reaches the model, and not only the client's log.
		if result := errorResult(err); result != nil {
			return Reply{Result: result}, nil
		}
	}
	return reply, rpcError(err)
}
