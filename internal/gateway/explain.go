package gateway

import (
	"context"
	"fmt"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An Explanation is what would become of a request.
type Explanation struct {
	policy.Decision
	Server string        `json:"server"`
	Name   string        `json:"name" doc:"The server's own name or URI for it."`
	Listed bool          `json:"listed" doc:"Whether the policy lets the caller see it."`
	Notes  []string      `json:"notes,omitempty" doc:"What else would stand in the way."`
	Steps  []policy.Step `json:"steps" doc:"The toolsets and rules that were considered, in order."`
}

// Explain decides on a request as if a key made it, and sends nothing. The name
// is as on /mcp if server is "". It reports false if that names no server.
func (g *Gateway) Explain(ctx context.Context, key *identity.Key, kind wire.Kind, server, name string, arguments wire.Value) (e Explanation, ok bool) {
	t, namespaced := policy.Target{Kind: kind, Server: server, Name: name}, server == ""
	if namespaced && kind == wire.Resources {
		t.Server, t.Name = catalog.Unwrap(name)
	} else if namespaced {
		t.Server = catalog.Suspect(name)
	}
	s := g.Fleet.ServerFor(key.Owner(), t.Server)
	if s == nil {
		return e, false
	}
	s.Settle(ctx)
	if kind != wire.Resources {
		var item *catalog.Item
		if l := s.Listing(&fleet.Client{}); l != nil {
			item = l.Find(kind, name, namespaced)
		}
		if item == nil {
			item = catalog.Unlisted(s.Name, name, namespaced)
			e.Notes = append(e.Notes, fmt.Sprintf("Server %q lists no %s of that name, so this takes it to have no annotations.", s.Name, nouns[kind]))
		}
		t = TargetOf(s.Name, kind, item)
		if err := (&target{Target: t, server: s, item: item}).checkHold(); err != nil {
			e.Notes = append(e.Notes, err.Error())
		}
	}
	params := catalog.Namespace{Server: s.Name}.UnwrapArguments(wire.Object{}.With("arguments", arguments))
	rules := g.Rules()
	access := rules.Policy.For(rules.Subject(key))
	e.Server, e.Name, e.Listed = t.Server, t.Name, access.May(t)
	e.Decision, e.Steps = access.Explain(t, params.Get("arguments"))
	return e, true
}
