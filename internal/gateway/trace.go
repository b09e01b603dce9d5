package gateway

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// Spans follow OpenTelemetry's conventions for MCP. They leave out what may hold
// data or a secret: resources' URIs, sessions' IDs, and the words of errors.

const (
	traceParent = "traceparent"
	traceState  = "tracestate"

	maxTraceState = 512 // what W3C Trace Context asks to be carried
	maxAttribute  = 128
)

// traced is Handle within a server span.
func (req *Request) traced(ctx context.Context, tracer trace.Tracer) (Reply, error) {
	method := req.Method
	if !slices.Contains(actions, method) {
		method = "_OTHER"
	}
	parent, links := remoteSpan(req.Meta.Text), []trace.Link(nil)
	if req.HTTP != nil {
		// The header's span is the transport's, and the parent only for want of a better.
		if outer := remoteSpan(req.HTTP.Header.Get); !parent.IsValid() {
			parent = outer
		} else if outer.IsValid() && outer.SpanID() != parent.SpanID() {
			links = []trace.Link{{SpanContext: outer}}
		}
	}
	_, req.span = tracer.Start(trace.ContextWithRemoteSpanContext(context.Background(), parent), method,
		trace.WithSpanKind(trace.SpanKindServer), trace.WithLinks(links...))
	if req.span.IsRecording() {
		req.span.SetAttributes(req.arrival(method)...)
	}
	reply, err := req.handle(ctx)
	endSpan(req.span, reply.Result, err)
	return reply, err
}

// remoteSpan reads a trace context, and is not valid if there is none.
func remoteSpan(get func(key string) string) trace.SpanContext {
	carrier := propagation.MapCarrier{traceParent: get(traceParent)}
	if state := get(traceState); len(state) <= maxTraceState {
		carrier[traceState] = state
	}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
}

func (req *Request) arrival(method string) []attribute.KeyValue {
	key, revision := req.Client.Key, req.Meta.Text(wire.MetaVersion)
	all := append(make([]attribute.KeyValue, 0, 10),
		attribute.String("mcp.method.name", method),
		attribute.String("mcp_gateway.workspace", key.Workspace), attribute.String("mcp_gateway.key", key.ID))
	if req.ID != nil {
		all = append(all, label("jsonrpc.request.id", cmp.Or(wire.Text(req.ID), string(req.ID))))
	}
	if r := req.HTTP; r != nil {
		address, _, _ := net.SplitHostPort(r.RemoteAddr)
		revision = cmp.Or(revision, r.Header.Get(wire.HeaderVersion))
		all = append(all, overTCP, overHTTP, attribute.String("client.address", address),
			attribute.String("network.protocol.version", strings.TrimSuffix(strings.TrimPrefix(r.Proto, "HTTP/"), ".0")))
	} else if req.ID != nil {
		all = append(all, overPipe)
	}
	if slices.Contains(wire.Versions, revision) {
		all = append(all, attribute.String("mcp.protocol.version", revision))
	}
	return all
}

var (
	overTCP  = attribute.String("network.transport", "tcp")
	overPipe = attribute.String("network.transport", "pipe")
	overHTTP = attribute.String("network.protocol.name", "http")
)

// traceDecision adds to the server span where the request leads, and what was decided.
func (p *passage) traceDecision() {
	if p.span == nil || !p.span.IsRecording() {
		return
	}
	p.span.SetAttributes(attribute.String("mcp_gateway.decision", p.record.Decision))
	if p.record.Rule != "" {
		p.span.SetAttributes(label("mcp_gateway.rule", p.record.Rule))
	}
	if p.server != nil {
		p.span.SetAttributes(attribute.String("mcp_gateway.server", p.server.Name))
	}
	if p.item != nil { // any other name is the caller's invention
		nameSpan(p.span, p.Method, p.Params.Text("name"))
	}
}

// call sends a request, within a client span that it names to the server if there is tracing.
func (p *passage) call(ctx context.Context, out *upstream.Request) (*upstream.Reply, error) {
	if p.span == nil {
		return p.lease.Call(ctx, &p.Client.Client, out)
	}
	within, span := p.Client.Gateway.Tracer.Start(trace.ContextWithSpan(context.Background(), p.span), p.Method, trace.WithSpanKind(trace.SpanKindClient))
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(within, carrier)
	out.Meta = out.Meta.Without(traceState)
	for key, value := range carrier {
		out.Meta = out.Meta.With(key, wire.String(value))
	}
	reply, err := p.lease.Call(ctx, &p.Client.Client, out)
	if span.IsRecording() {
		span.SetAttributes(p.departure()...)
		if p.item != nil {
			nameSpan(span, p.Method, p.item.Name)
		}
	}
	var result wire.Object
	if err == nil {
		result = reply.Result
	}
	endSpan(span, result, err)
	return reply, err
}

func (p *passage) departure() []attribute.KeyValue {
	all := append(make([]attribute.KeyValue, 0, 8), attribute.String("mcp.method.name", p.Method), attribute.String("mcp_gateway.server", p.server.Name))
	if revision := p.lease.Conn.Protocol().Version; revision != "" {
		all = append(all, label("mcp.protocol.version", revision))
	}
	u, err := url.Parse(upstream.Server{URL: p.server.Config().URL}.Origin())
	if err != nil || u.Host == "" {
		return append(all, overPipe)
	}
	port, _ := net.LookupPort("tcp", cmp.Or(u.Port(), u.Scheme))
	return append(all, overTCP, overHTTP, attribute.String("server.address", u.Hostname()), attribute.Int("server.port", port))
}

func nameSpan(span trace.Span, method, target string) {
	switch method {
	case "tools/call":
		span.SetAttributes(label("gen_ai.tool.name", target), attribute.String("gen_ai.operation.name", "execute_tool"))
	case "prompts/get":
		span.SetAttributes(label("gen_ai.prompt.name", target))
	default:
		return
	}
	span.SetName(method + " " + short(target))
}

func endSpan(span trace.Span, result wire.Object, err error) {
	defer span.End()
	answer, _ := errors.AsType[*wire.Error](err)
	fault, _ := errors.AsType[*failure.Failure](err)
	kind := "_OTHER"
	switch {
	case answer != nil:
		kind = strconv.FormatInt(answer.Code, 10)
		span.SetAttributes(attribute.String("rpc.response.status_code", kind))
	case fault != nil:
		kind = string(fault.Reason)
	case errors.Is(err, context.Canceled):
		kind = "cancelled"
	case err == nil && wire.IsTrue(result.Get("isError")):
		kind = "tool_error"
	case err == nil:
		return
	}
	span.SetAttributes(attribute.String("error.type", kind))
	span.SetStatus(codes.Error, "")
}

// label is an attribute whose value a client or a server chose.
func label(key, value string) attribute.KeyValue { return attribute.String(key, short(value)) }

// short lets go of a long text. It also mends its encoding, a fault in which would cost a whole batch of spans.
func short(text string) string {
	return strings.ToValidUTF8(strings.Clone(text[:min(len(text), maxAttribute)]), "?")
}
