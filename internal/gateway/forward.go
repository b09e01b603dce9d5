package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A passage is one request on its way to a server.
type passage struct {
	*Request
	target
	record  audit.Record
	cleared *clearance // if a person has allowed it
	permit  limit.Permit
	lease   fleet.Lease
}

// forward sends a request, once, after its record is on disk.
func (req *Request) forward(ctx context.Context) (Reply, error) {
	c := req.Client
	p := passage{Request: req, record: c.record(req.Method)}
	p.record.RequestBytes = req.Params.Size()
	err := p.admit(ctx)
	for err == errAgain || c.Gateway.shouldReroute(err) { //nolint:errorlint // it is never wrapped
		err = p.admit(ctx)
	}
	defer p.traceDecision()
	if err != nil {
		err = c.refuse(&p.record, c.OrKeyEnded(err))
		if p.server != nil {
			p.server.Traffic.AddUnsent(p.Method, p.record.Outcome)
		}
		return Reply{}, err
	}
	defer p.permit.Release()
	entry, err := c.Gateway.Audit.Begin(&p.record)
	if err != nil {
		p.record.Decision = unavailable
		p.server.Traffic.AddUnsent(p.Method, audit.Refused)
		return Reply{}, p.lease.Release(c.unrecorded())
	}
	p.server.Traffic.InFlight.Add(1)
	defer p.server.Traffic.InFlight.Add(-1)
	reply, err := p.send(ctx)
	err = c.OrKeyEnded(err)
	p.server.Traffic.Add(p.Method, end(entry, reply.Result, err), entry.Began())
	return reply, err
}

// errAgain means that a request has waited for a person, and that meanwhile its
// server or the rules may have changed.
var errAgain = errors.New("admit the request again")

// shouldReroute reports whether a request met a server that another has replaced.
func (g *Gateway) shouldReroute(err error) bool {
	return err != nil && errors.Is(err, fleet.ErrReplaced) && g.Fleet.Running()
}

// admit takes the request through every check. It then holds a permit and a lease.
func (p *passage) admit(ctx context.Context) (err error) {
	c := p.Client
	p.target, err = p.route(ctx)
	p.describe(&p.record)
	st := c.standing()
	switch {
	case err != nil:
		err = st.within(&p.target, err)
	case wire.HasRounds(p.Method):
		err = p.judge(ctx, st)
	default:
		err = p.judgeOther(st)
	}
	if err != nil {
		return err
	}
	if p.permit, err = c.take(st, p.server); err != nil {
		return err
	}
	if p.lease, err = p.server.Acquire(&c.Client); err == nil {
		if err = p.spend(ctx); err != nil {
			_ = p.lease.Release(err)
		}
	}
	if err != nil {
		p.permit.Release()
	}
	return err
}

// send makes the call, and gives up the lease.
func (p *passage) send(ctx context.Context) (Reply, error) {
	c := p.Client
	from := c.sourceOf(&p.target)
	out := &upstream.Request{
		Method: p.Method, Params: p.params, Meta: p.Meta, Client: c.ID,
		// A later round would be a new request, and a clearance is for one.
		Relay:  p.Relay && p.cleared == nil,
		Notify: from.notifying(p.Notify), Ask: from.asking(p.Ask),
	}
	if !p.server.TakesRoots() && c.Capabilities.Get("roots") != nil {
		out.Meta = out.Meta.With(wire.MetaCapabilities, c.Capabilities.Without("roots").JSON())
	}

	reply, err := p.call(ctx, out)
	if err = p.lease.Release(err); err != nil {
		if p.Method == "completion/complete" && c.namespaced() && isCode(err, wire.CodeMethodNotFound) {
			// Another server's completions made the gateway declare them.
			return Reply{Result: wire.Object{}.With("completion", wire.Value(`{"values":[]}`))}, nil
		}
		return Reply{}, from.error(err)
	}
	result, err := from.result(reply.Result)
	if content := result.Get("content"); p.Method == "tools/call" && wire.IsArray(content) && p.lease.Restarted() {
		note := fmt.Sprintf("Note from the gateway: server %q was restarted before this call, so whatever it held in memory is gone.", p.server.Name)
		result = result.With("content", wire.Array(append(wire.Elements(content), wire.TextContent(note))...))
	}
	return Reply{result, reply}, err
}
