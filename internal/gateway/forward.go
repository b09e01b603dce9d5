package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// forward routes a request and sends it, once.
func (g *Gateway) forward(ctx context.Context, req *Request) (Reply, error) {
	for {
		t, err := g.route(ctx, req)
		var lease fleet.Lease
		if err == nil {
			lease, err = t.server.Acquire(&req.Client.Client)
		}
		if errors.Is(err, fleet.ErrReplaced) && g.fleet.Running() {
			continue
		} else if err != nil {
			return Reply{}, err
		}
		return send(ctx, req, t, lease)
	}
}

func send(ctx context.Context, req *Request, t target, lease fleet.Lease) (Reply, error) {
	c := req.Client
	from := sourceOf(c, t.server)
	out := &upstream.Request{
		Method: req.Method, Params: t.params, Meta: req.Meta, Client: c.ID, Relay: req.Relay,
		Notify: func(method string, params wire.Object) { req.Notify(method, from.notification(method, params)) },
		Ask:    from.asking(req.Ask),
	}
	if c.namespaced() {
		out.Params = from.namespace.UnwrapArguments(out.Params)
	}
	if !t.server.TakesRoots() && c.Capabilities.Get("roots") != nil {
		out.Meta = out.Meta.With(wire.MetaCapabilities, c.Capabilities.Without("roots").JSON())
	}

	reply, err := lease.Call(ctx, &c.Client, out)
	if err = lease.Release(err); err != nil {
		if req.Method == "completion/complete" && c.namespaced() && isCode(err, wire.CodeMethodNotFound) {
			// Another server's completions made the gateway declare them.
			return Reply{Result: wire.Object{}.With("completion", wire.Value(`{"values":[]}`))}, nil
		}
		return Reply{}, from.error(err)
	}
	result, err := from.result(reply.Result)
	if content := result.Get("content"); req.Method == "tools/call" && wire.IsArray(content) && lease.Restarted() {
		note := fmt.Sprintf("Note from the gateway: server %q was restarted before this call, so whatever it held in memory is gone.", t.server.Name)
		result = result.With("content", wire.Array(append(wire.Elements(content), wire.TextContent(note))...))
	}
	return Reply{result, reply}, err
}

// A source translates what one server says for one client.
type source struct {
	client    *Client
	server    *fleet.Server
	namespace catalog.Namespace
}

func sourceOf(c *Client, s *fleet.Server) source {
	from := source{client: c, server: s, namespace: catalog.Namespace{Server: s.Name}}
	if l := s.Listing(&c.Client); l != nil {
		from.namespace = l.Namespace()
	}
	return from
}

func (from source) result(result wire.Object) (wire.Object, error) {
	if wire.IsTrue(result.Get("isError")) { // reports of trouble often quote the credential
		if result = wire.Members(wire.Mask(result.JSON(), from.server.Mask)); result == nil {
			result = textResult("The tool failed. Its message is withheld, because it holds a credential.").With("isError", wire.True)
		}
	}
	if questions := result.Get("inputRequests"); wire.IsObject(questions) {
		vetted, err := from.questions(wire.Members(questions))
		if err != nil {
			return nil, err
		}
		result = result.With("inputRequests", vetted.JSON())
	}
	if from.client.namespaced() {
		result = from.namespace.WrapResult(result)
	}
	return result, nil
}

func (from source) notification(method string, params wire.Object) wire.Object {
	if method == "notifications/message" {
		return from.logMessage(params)
	} else if from.client.namespaced() {
		return from.namespace.WrapResult(params)
	}
	return params
}

func (from source) logMessage(params wire.Object) wire.Object {
	if data := params.Get("data"); data != nil {
		if data = wire.Mask(data, from.server.Mask); data == nil {
			data = wire.String("[redacted]")
		}
		params = params.With("data", data)
	}
	if !from.client.namespaced() {
		return params
	}
	logger := from.server.Name
	if own := params.Text("logger"); own != "" {
		logger += "/" + own
	}
	return params.With("logger", wire.String(logger))
}

// error passes on a server's JSON-RPC error, which package upstream has masked.
func (from source) error(err error) error {
	answer, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return err
	}
	out := new(*answer)
	if from.client.namespaced() && wire.IsObject(out.Data) {
		data := from.namespace.WrapResult(wire.Members(out.Data))
		if out.Code == wire.CodeURLRequired {
			data = from.signedURLs(data)
		}
		out.Data = data.JSON()
	}
	if out.Code == wire.CodeHeaderMismatch || out.Code == wire.CodeUnsupportedVersion {
		// These are about the gateway's request. The client would try to mend its own.
		return wire.Errorf(wire.CodeInternal, "Server %q refused the gateway's request: %v", from.server.Name, out)
	}
	return out
}
