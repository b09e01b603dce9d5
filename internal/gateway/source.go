package gateway

import (
	"errors"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A source inspects and translates what one server says to one client about a target.
type source struct {
	client    *Client
	server    *fleet.Server
	target    policy.Target
	ticket    string
	namespace catalog.Namespace
}

func (c *Client) sourceOf(t *target) *source {
	from := &source{c, t.server, t.Target, t.ticket, catalog.Namespace{Server: t.server.Name}}
	if l := t.server.Listing(&c.Client); l != nil {
		from.namespace = l.Namespace()
	}
	return from
}

// inspect masks the server's credentials, and applies the rules' patterns.
func (from *source) inspect(o wire.Object) (wire.Object, error) {
	o = from.server.MaskCredentials(o)
	filters := from.client.standing().Results(from.target)
	if filters == nil {
		return o, nil
	}
	whole := o.JSON()
	filtered, refused := filters.Apply(whole)
	switch {
	case refused != nil:
		r := refusalOf(refused)
		r.ran, r.sentence = true, r.sentence+" The request did run; only what the server sent back is withheld."
		return nil, r
	case wire.Identical(filtered, whole):
		return o, nil
	}
	return wire.Members(filtered), nil
}

// result turns what the server answered into what the client gets.
func (from *source) result(original wire.Object) (wire.Object, error) {
	result, err := from.inspect(original)
	if err != nil {
		return nil, err
	}
	if wire.IsTrue(result.Get("isError")) { // a report of trouble may quote more than credentials
		result = wire.Members(wire.Mask(result.JSON(), from.server.Mask))
		if result == nil {
			result = textResult("The tool failed. Its message is withheld, because it holds a credential.").With("isError", wire.True)
		}
	}
	// These two reach the client sealed, so they need no masking, and must go back whole.
	if state := original.Get("requestState"); state != nil && wire.Is(original.Get("resultType"), "input_required") {
		result = result.With("requestState", state)
	}
	if id := original.Get("taskId"); wire.IsString(id) && (from.ticket != "" || wire.Is(original.Get("resultType"), "task")) {
		result = result.With("taskId", wire.String(from.ticketFor(wire.Text(id))))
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

// notifying returns notify, with each notification translated first, and dropped
// if a rule denies it.
func (from *source) notifying(notify upstream.NotifyFunc) upstream.NotifyFunc {
	return func(method string, params wire.Object) {
		switch params, err := from.inspect(params); {
		case err != nil:
		case method == "notifications/message":
			notify(method, from.logMessage(params))
		case from.client.namespaced():
			notify(method, from.namespace.WrapResult(params))
		default:
			notify(method, params)
		}
	}
}

func (from *source) logMessage(params wire.Object) wire.Object {
	if data := params.Get("data"); data != nil {
		data = wire.Mask(data, from.server.Mask)
		if data == nil {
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

// error passes on a server's JSON-RPC error.
func (from *source) error(err error) error {
	answer, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return err
	}
	said, err := from.inspect(answer.Object())
	if err != nil {
		return err
	}
	out := &wire.Error{Code: answer.Code, Message: said.Text("message"), Data: said.Get("data")}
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
