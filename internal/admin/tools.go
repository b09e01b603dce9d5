package admin

import (
	"maps"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Tool is one that a server lists.
type Tool struct {
	Server      string `json:"server"`
	Name        string `json:"name"`
	Exposed     string `json:"exposed_name" doc:"Its name on /mcp."`
	Description string `json:"description,omitempty"`
	ReadOnly    bool   `json:"read_only"`
	Frozen      bool   `json:"frozen,omitempty" doc:"It refuses calls until its change is approved."`
}

func toolOf(l *catalog.Listing, item *catalog.Item) Tool {
	return Tool{l.Server, item.Name, item.Exposed, item.Description(), item.Hints.ReadOnly, item.Hold == catalog.Frozen}
}

// toolsOf takes nil for no tools.
func toolsOf(l *catalog.Listing) []Tool {
	tools := []Tool{}
	if l != nil {
		for _, item := range l.Items(wire.Tools) {
			tools = append(tools, toolOf(l, item))
		}
	}
	return tools
}

// snapshot has the lists that everyone gets, and those of the administrator's own accounts.
func (s *Scope) snapshot() *catalog.Snapshot {
	return s.Gateway.Fleet.Snapshot(&fleet.Client{Caller: s.caller.Owner})
}

// Tools returns a window of all servers' tools.
func (s *Scope) Tools(w Window) (tools []Tool, more bool) {
	found, more := Cut(s.snapshot().Search(w.Query), w)
	tools = []Tool{}
	for _, f := range found {
		tools = append(tools, toolOf(f.Listing, f.Item))
	}
	return tools, more
}

// ToolDetails add a tool's definition, and who may use it.
type ToolDetails struct {
	Tool
	Definition wire.Value `json:"definition"`
	Allowed    []string   `json:"allowed" doc:"The members, and keys without one, who may call it. A rule may still refuse some arguments."`
	Held       []string   `json:"held" doc:"Those whose calls may need confirmation or approval."`
	Denied     []string   `json:"denied" doc:"Those who may never call it."`
}

// Tool returns the one with a name on /mcp.
func (s *Scope) Tool(exposed string) (ToolDetails, error) {
	var l *catalog.Listing
	var item *catalog.Item
	if server := s.Gateway.Fleet.ServerFor(s.caller.Owner, catalog.Suspect(exposed)); server != nil {
		l = server.Listing(&fleet.Client{Caller: s.caller.Owner})
	}
	if l != nil {
		item = l.Find(wire.Tools, exposed, true)
	}
	if item == nil || item.Hold == catalog.Withheld {
		return ToolDetails{}, notFound("tool", exposed)
	}
	d := ToolDetails{toolOf(l, item), item.Definition(), []string{}, []string{}, []string{}}
	rules, target := s.Gateway.Rules(), gateway.TargetOf(l.Server, wire.Tools, item)
	var callers []identity.Key
	for _, name := range slices.Sorted(maps.Keys(rules.Members)) {
		callers = append(callers, identity.Key{Member: name})
	}
	callers = append(callers, slices.DeleteFunc(s.Keys(), func(k identity.Key) bool {
		return k.Role != identity.Client || k.Member != "" || k.Parent != "" || k.Expired()
	})...)
	for _, k := range callers {
		switch access := rules.Policy.For(rules.Subject(&k)); {
		case !access.May(target):
			d.Denied = append(d.Denied, k.Holder())
		case access.MayHold(target):
			d.Held = append(d.Held, k.Holder())
		default:
			d.Allowed = append(d.Allowed, k.Holder())
		}
	}
	return d, nil
}
