package gateway

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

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
