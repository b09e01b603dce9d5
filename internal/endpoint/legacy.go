package endpoint

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// maxCapabilities bounds what a session keeps of a client's handshake.
const maxCapabilities = 16 << 10

// handshake reads initialize into the state of a new session.
func handshake(x *exchange, server string) (sessionState, *wire.Error) {
	state := sessionState{Server: server, Version: x.Params.Text("protocolVersion")}
	if state.Version == "" {
		return state, wire.Errorf(wire.CodeInvalidParams, `initialize needs a "protocolVersion"`)
	} else if !wire.IsLegacy(state.Version) {
		state.Version = wire.LatestLegacy
	}
	// Legacy revisions have no Tasks extension, and their own tasks are not carried.
	declared := x.Params.Object("capabilities").Without("tasks")
	if extensions := declared.Object("extensions"); extensions != nil {
		declared = declared.With("extensions", extensions.Without(wire.ExtensionTasks).JSON())
	}
	state.Capabilities = declared.JSON()
	if len(state.Capabilities) > maxCapabilities {
		return state, wire.Errorf(wire.CodeInvalidParams, "the capabilities are larger than %d bytes", maxCapabilities)
	}
	return state, nil
}

// welcome returns the result of initialize.
func welcome(ctx context.Context, c *gateway.Client, version string) gateway.Reply {
	d := c.Describe(ctx)
	d.Capabilities = d.Capabilities.With("extensions", appsOnly(d.Capabilities))
	return gateway.Reply{Result: describe(d).With("protocolVersion", wire.String(version)).With("serverInfo", c.Identity())}
}

func appsOnly(capabilities wire.Object) wire.Value {
	if settings := capabilities.At("extensions", wire.ExtensionApps); settings != nil {
		return wire.Object{}.With(wire.ExtensionApps, settings).JSON()
	}
	return nil
}

// serve answers a legacy request. A dropped connection does not cancel it, so
// ctx is not the connection's.
func (s *session) serve(ctx context.Context, x *exchange) (reply gateway.Reply, err error) {
	x.Client = s.client
	switch x.Method {
	case "ping":
		return reply, nil
	case "logging/setLevel":
		return reply, s.setLevel(ctx, x)
	case "resources/subscribe":
		return reply, legacyError(x, s.subscribe(x))
	case "resources/unsubscribe":
		return reply, s.unsubscribe(x.Params.Text("uri"))
	case "tasks/get", "tasks/update", "tasks/cancel":
		return reply, x.Refuse(wire.Errorf(wire.CodeMethodNotFound, "the gateway carries tasks only in revision %s", wire.Modern))
	}
	if !wire.IsNull(x.Params.Get("requestState")) {
		// A server must get only what the gateway has sealed, and so bound to a caller.
		return reply, x.Refuse(wire.Errorf(wire.CodeInvalidParams, "revision %s has no requestState", s.version))
	}
	level := s.level()
	x.Meta = x.Meta.With(wire.MetaCapabilities, s.capabilities).Without(wire.MetaLogLevel)
	if level != "" {
		x.Meta = x.Meta.With(wire.MetaLogLevel, wire.String(level))
	}
	x.Notify = func(method string, params wire.Object) {
		if m := (&wire.Message{Method: method, Params: params}); logs(method, params, wire.Severity(level)) && !x.out.send(m) {
			s.notify(method, params)
		}
	}
	x.Ask = func(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
		return s.ask(ctx, x.out, method, params)
	}
	reply, err = x.Handle(ctx)
	reply.Result = legacyResult(s.version, reply.Result)
	return reply, legacyError(x, err)
}

func legacyError(x *exchange, err error) error {
	answer, ok := errors.AsType[*wire.Error](err)
	if ok && answer.Code == wire.CodeInvalidParams && x.Params.Get("uri") != nil && wire.Members(answer.Data).Get("uri") != nil {
		return &wire.Error{Code: wire.CodeResourceNotFound, Message: answer.Message, Data: answer.Data}
	}
	return err
}

// legacyResult takes out of a result what the client's revision does not allow.
func legacyResult(version string, result wire.Object) wire.Object {
	if result.Get("resultType") != nil {
		result = result.Without("resultType", "ttlMs", "cacheScope").WithMeta(result.Object("_meta").Without(wire.MetaServerInfo))
	}
	if structured := result.Get("structuredContent"); structured != nil && !wire.IsObject(structured) {
		result = result.Without("structuredContent")
		if !wire.IsNull(structured) && !wire.LongerThan(result.Get("content"), 0) {
			result = result.With("content", wire.Array(wire.TextContent(string(structured))))
		}
	}
	if version > wire.LastBatching {
		return result
	}
	if blocks := wire.Elements(result.Get("content")); blocks != nil {
		for i, block := range blocks {
			blocks[i] = olderContent(version, block)
		}
		result = result.With("content", wire.Array(blocks...))
	}
	if messages := wire.Elements(result.Get("messages")); messages != nil {
		for i, message := range messages {
			o := wire.Members(message)
			messages[i] = o.With("content", olderContent(version, o.Get("content"))).JSON()
		}
		result = result.With("messages", wire.Array(messages...))
	}
	return result
}

// olderContent describes in text a type of content that is newer than the client.
func olderContent(version string, block wire.Value) wire.Value {
	switch o := wire.Members(block); {
	case o.Text("type") == "resource_link":
		return wire.TextContent(fmt.Sprintf("Resource %q: %s", o.Text("name"), o.Text("uri")))
	case o.Text("type") == "audio" && version < wire.LastBatching:
		return wire.TextContent(fmt.Sprintf("[Audio (%s), which protocol revision %s cannot carry.]", o.Text("mimeType"), version))
	}
	return block
}
