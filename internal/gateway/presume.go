package gateway

import (
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// presumedTarget says at once, from what is known already, where a call, prompt
// or read would go. It checks nothing, so nothing may be sent on its word.
func (req *Request) presumedTarget() (t target) {
	c := req.Client
	t.Server, t.Name = c.Server, req.Params.Text(wire.SubjectKey(req.Method))
	switch req.Method {
	case "prompts/get":
		t.Kind = wire.Prompts
	case "resources/read":
		t.Kind = wire.Resources
	}
	if c.namespaced() && t.Kind == wire.Resources {
		t.Server, t.Name = catalog.Unwrap(t.Name)
	} else if c.namespaced() {
		t.Server = catalog.Suspect(t.Name)
	}
	t.server = c.Gateway.Fleet.ServerFor(c.Caller, t.Server)
	return t
}

// lookUp puts a presumed tool or prompt in its server's terms, and reports
// whether the target now is.
func (t *target) lookUp(c *Client) bool {
	if t.server == nil || t.Kind == wire.Resources {
		return t.server != nil
	}
	if l := t.server.Listing(&c.Client); l != nil {
		if t.item = l.Find(t.Kind, t.Name, c.namespaced()); t.item != nil {
			t.Target = TargetOf(t.Server, t.Kind, t.item)
		}
	}
	return t.item != nil
}

// MayInterrupt reports whether a call, prompt or read might bring a question for
// the client while it is in flight: a legacy server's, a rule's, or that for a login.
func (req *Request) MayInterrupt() bool {
	t := req.presumedTarget()
	if t.server == nil {
		return t.Name == loginToolName
	} else if !t.server.IsModern() || t.server.MayAskForLogin() && req.Client.opensLinks() {
		return true
	}
	reach := req.Client.standing().Reach
	return reach.HoldsAnything() && (!t.lookUp(req.Client) || reach.MayHold(t.Target))
}

// NeedsState reports whether a request may concern a server that keeps something
// between a caller's requests. Such a server can give the caller lists of its own.
func (req *Request) NeedsState() bool {
	c := req.Client
	keeps := func(s *fleet.Server) bool { return s != nil && s.KeepsState() }
	switch req.Method {
	case "tools/call", "prompts/get", "resources/read":
		return keeps(req.presumedTarget().server)
	case "tasks/get", "tasks/update", "tasks/cancel":
		s, _, err := c.unmark("taskId", req.Params.Get("taskId"))
		return err == nil && keeps(s)
	case "ping", "server/discover":
		return false
	}
	if !c.namespaced() {
		return keeps(c.Gateway.Fleet.ServerFor(c.Caller, c.Server))
	}
	return slices.ContainsFunc(c.Gateway.Fleet.Servers(), keeps)
}
