package admin

import (
	"fmt"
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
	return Tool{
		Server: l.Server, Name: item.Name, Exposed: item.Exposed, Description: item.Description(),
		ReadOnly: item.Hints.ReadOnly, Frozen: item.Hold == catalog.Frozen,
	}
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
	Allowed    []string   `json:"allowed" doc:"The members, and keys without one, who may call it. A member's key is named too where it fares otherwise. A rule may still refuse some arguments."`
	Held       []string   `json:"held" doc:"Those whose calls may need confirmation or approval."`
	Denied     []string   `json:"denied" doc:"Those who may never call it."`
}

// Tool returns the one with a name on /mcp. Unlisted are callers that have no stored key.
func (s *Scope) Tool(exposed string, unlisted ...identity.Key) (ToolDetails, error) {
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
	d := ToolDetails{Tool: toolOf(l, item), Definition: item.Definition(), Allowed: []string{}, Held: []string{}, Denied: []string{}}
	rules, target := s.Gateway.Rules(), gateway.TargetOf(l.Server, wire.Tools, item)
	listOf := func(k identity.Key) *[]string {
		switch access := rules.Policy.For(rules.Subject(&k)); {
		case !access.May(target):
			return &d.Denied
		case access.MayHold(target):
			return &d.Held
		}
		return &d.Allowed
	}
	members := map[string]*[]string{}
	for _, name := range slices.Sorted(maps.Keys(rules.Members)) {
		list := listOf(identity.Key{Member: name})
		*list = append(*list, name)
		members[name] = list
	}
	for _, k := range append(s.Keys(), unlisted...) {
		if k.Role != identity.Client || k.ClientID != "" || k.Expired() {
			continue
		}
		list := listOf(k)
		if k.Member == "" {
			*list = append(*list, k.Name)
		} else if own := members[k.Member]; own != nil && own != list {
			*list = append(*list, fmt.Sprintf("%s with the key %s", k.Member, k.Name))
		}
	}
	return d, nil
}
