package endpoint

import (
	"bytes"
	"context"
	"errors"
	"math"

	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/version"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// listTTL is the ttlMs of lists. They cost the gateway next to nothing, and a
// client that is not listening should still see a recovered server soon.
const listTTL = "5000"

// serveModern answers a request of revision 2026-07-28. x.Client is its own.
func (e *Endpoint) serveModern(ctx context.Context, x *exchange) (gateway.Reply, error) {
	if err := x.readModernMeta(); err != nil {
		return gateway.Reply{}, x.Refuse(err)
	}
	var reply gateway.Reply
	var err error
	switch {
	case x.Method == "server/discover":
		d := x.Client.Describe(ctx)
		reply.Result = describe(d).With("supportedVersions", wire.Strings(wire.Versions))
	case x.Method == "subscriptions/listen":
		reply.Result, err = e.listen(ctx, x)
	case wire.HasRounds(x.Method):
		reply, err = e.converse(ctx, x)
	default:
		x.Ask = refuseQuestions
		reply, err = x.Handle(ctx)
	}
	if answer, ok := errors.AsType[*wire.Error](err); ok && answer.Code == wire.CodeResourceNotFound {
		err = &wire.Error{Code: wire.CodeInvalidParams, Message: answer.Message, Data: answer.Data}
	}
	if err == nil {
		reply.Result = modernResult(x, reply.Result)
	}
	return reply, err
}

func describe(d gateway.Description) wire.Object {
	result := wire.Object{}.With("capabilities", d.Capabilities.JSON())
	if d.Instructions != "" {
		result = result.With("instructions", wire.String(d.Instructions))
	}
	return result
}

func (x *exchange) readModernMeta() *wire.Error {
	revision, capabilities := x.Meta.Get(wire.MetaVersion), x.Meta.Get(wire.MetaCapabilities)
	switch {
	case !wire.IsString(revision):
		return wire.Errorf(wire.CodeInvalidParams, "_meta must have the string %q", wire.MetaVersion)
	case !wire.Is(revision, wire.Modern):
		return unsupportedVersion(wire.Text(revision))
	case !wire.IsObject(capabilities):
		return wire.Errorf(wire.CodeInvalidParams, "_meta must have the object %q", wire.MetaCapabilities)
	}
	// A copy, because a server's question can come as the request ends and frees its bytes.
	x.Client.Capabilities, x.Relay = wire.Members(bytes.Clone(capabilities)), true

	least := math.MaxInt // no level, no log messages
	if level := x.Meta.Get(wire.MetaLogLevel); !wire.IsNull(level) {
		if least = wire.Severity(wire.Text(level)); least < 0 {
			return wire.Errorf(wire.CodeInvalidParams, "%.64s is not a log level", level)
		}
	}
	x.Notify = func(method string, params wire.Object) {
		if method == "notifications/progress" || method == "notifications/message" && logs(method, params, least) {
			x.out.send(&wire.Message{Method: method, Params: params})
		}
	}
	return nil
}

func unsupportedVersion(requested string) *wire.Error {
	return wire.Errorf(wire.CodeUnsupportedVersion, "the protocol revision %.64q is not supported here", requested).
		WithData(wire.Object{}.With("supported", wire.Strings(wire.Versions)).With("requested", wire.String(requested)))
}

func refuseQuestions(_ context.Context, method string, _ wire.Object) (wire.Object, error) {
	return nil, wire.Errorf(wire.CodeInvalidRequest, "the client cannot be asked %s during this request", method)
}

var (
	complete = wire.String("complete")
	private  = wire.String("private")
)

// modernResult adds what revision 2026-07-28 asks of a result.
func modernResult(x *exchange, result wire.Object) wire.Object {
	result = result.WithDefault("resultType", complete)
	_, isList := wire.ListedBy(x.Method)
	if isList || x.Method == "server/discover" {
		result = result.With("ttlMs", wire.Value(listTTL)).With("cacheScope", private)
	} else if x.Method == "resources/read" && result.Text("resultType") == "complete" {
		if ttl := result.Get("ttlMs"); !wire.IsNumber(ttl) || ttl[0] == '-' {
			result = result.With("ttlMs", wire.Int(0))
		}
		// The gateway's credentials fetched it, and its key guards it.
		result = result.With("cacheScope", private)
	}
	if x.Client.Server == "" && result.Get("_meta") == nil {
		return result.With("_meta", ownMeta)
	}
	return result.WithMeta(result.Object("_meta").With(wire.MetaServerInfo, x.Client.Identity()))
}

var ownMeta = wire.Object{}.With(wire.MetaServerInfo, version.Implementation()).JSON()
