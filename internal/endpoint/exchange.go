package endpoint

import (
	"context"
	"errors"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An exchange is one request on its way through the endpoint.
type exchange struct {
	gateway.Request
	id  wire.Value
	out sink

	// lifetime ends when a modern client may no longer come back for an answer.
	lifetime context.Context

	// buf holds the request's bytes. Whoever needs them for longer than the
	// exchange lasts takes it, and leaves nil.
	buf *wire.Buffer
	// tab pays for those bytes, and for the response.
	tab budget.Tab
}

// A sink takes the messages that come before a request's response.
type sink interface {
	// send reports false if the message cannot be delivered this way.
	send(m *wire.Message) bool
}

// routingKeys are the parameters that the gateway reads or rewrites.
var routingKeys = []string{"name", "uri", "ref", "taskId", "task", "arguments", "_meta", "requestState", "inputResponses", "notifications"}

var metaKeys = []string{wire.MetaProgressToken, wire.MetaVersion, wire.MetaCapabilities, wire.MetaLogLevel, wire.MetaSubscriptionID}

// newExchange splits a request's parameters from its _meta.
func newExchange(m *wire.Message, buf *wire.Buffer) (*exchange, *wire.Error) {
	x := &exchange{id: m.ID, buf: buf}
	x.ID = m.ID
	x.Method, x.Params, x.Arguments = m.Method, m.Params.Without("_meta"), m.Arguments
	if meta := m.Params.Get("_meta"); !wire.IsNull(meta) {
		var err error
		if x.Meta, err = wire.ParseObject(meta); err != nil {
			return x, wire.Errorf(wire.CodeInvalidParams, `"_meta" must be an object`)
		}
	}
	if err := errors.Join(x.Params.CheckCase(routingKeys...), x.Meta.CheckCase(metaKeys...)); err != nil {
		return x, wire.Errorf(wire.CodeInvalidParams, "%v", err)
	}
	return x, nil
}

// isModern reports whether the request describes itself as modern ones do.
func (x *exchange) isModern() bool { return x.Meta.Get(wire.MetaVersion) != nil }

// response returns the message that answers a request, or nil if the request
// was cancelled and gets none.
func response(id wire.Value, reply gateway.Reply, err error) *wire.Message {
	if err == nil {
		return &wire.Message{ID: id, Result: reply.Result}
	}
	if answer, ok := errors.AsType[*wire.Error](err); ok {
		return &wire.Message{ID: id, Error: answer}
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return &wire.Message{ID: id, Error: wire.Errorf(wire.CodeInternal, "%v", err)}
}

// logs reports whether a notification gets past a least log severity.
func logs(method string, params wire.Object, least int) bool {
	return method != "notifications/message" || max(wire.Severity(params.Text("level")), 0) >= least
}
