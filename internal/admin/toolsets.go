package admin

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

const maxToolsets = 1000

// A NamedToolset describes a toolset.
type NamedToolset struct {
	Name string `json:"name"`
	policy.Toolset
	Declared bool `json:"declared" doc:"It comes from the config file, and is read-only here."`
	Count    int  `json:"tool_count" doc:"How many of the servers' tools it admits now."`
}

// Toolsets returns the workspace's, in order of name.
func (s *Scope) Toolsets(ctx context.Context) []NamedToolset {
	s.Gateway.Fleet.Settle(ctx, "")
	all := []NamedToolset{}
	for _, name := range s.ToolsetNames() {
		all = append(all, s.Toolset(name))
	}
	return all
}

// ToolsetNames returns those of Toolsets.
func (s *Scope) ToolsetNames() []string { return slices.Sorted(maps.Keys(s.Definition().Toolsets())) }

// Toolset returns one of ToolsetNames.
func (s *Scope) Toolset(name string) NamedToolset {
	d := s.Definition()
	t, isDeclared := d.Declared.Toolsets[name]
	if !isDeclared {
		t = d.Stored.Toolsets[name]
	}
	return NamedToolset{Name: name, Toolset: t, Declared: isDeclared, Count: s.countTools(t)}
}

func (s *Scope) countTools(t policy.Toolset) int {
	snapshot := s.Gateway.Fleet.Snapshot(&fleet.Client{})
	return snapshot.Count(describe(t), func() (n int) {
		for range toolsIn(snapshot, t) {
			n++
		}
		return n
	})
}

func (s *Scope) anyTool(t policy.Toolset) bool {
	snapshot := s.Gateway.Fleet.Snapshot(&fleet.Client{})
	return snapshot.Count("any "+describe(t), func() int {
		for range toolsIn(snapshot, t) {
			return 1
		}
		return 0
	}) > 0
}

func toolsIn(snapshot *catalog.Snapshot, t policy.Toolset) iter.Seq[*catalog.Item] {
	access := policy.New(nil, map[string]policy.Toolset{"it": t}).For(policy.Subject{Toolsets: []string{"it"}})
	return func(yield func(*catalog.Item) bool) {
		for _, l := range snapshot.Listings {
			if !access.MayUseServer(l.Server) {
				continue
			}
			for _, item := range l.Items(wire.Tools) {
				if access.May(gateway.TargetOf(l.Server, wire.Tools, item)) && !yield(item) {
					return
				}
			}
		}
	}
}

func checkToolset(d *workspace.Definition, name string) error {
	if _, exists := d.Toolsets()[name]; name != "" && !exists {
		return invalid.Field("toolset", "the workspace has no toolset %.64q", name)
	}
	return nil
}

// SetToolset adds or replaces a toolset.
func (s *Scope) SetToolset(ctx context.Context, name string, t policy.Toolset) (NamedToolset, error) {
	err := s.edit(ctx, "toolset.set", name, func(e *workspace.Edit, d *workspace.Definition) error {
		if _, isDeclared := d.Declared.Toolsets[name]; isDeclared {
			return declared("toolset", name)
		}
		err := cmp.Or(invalid.Within("name", config.CheckName(name)), t.Check())
		if _, had := d.Stored.Toolsets[name]; !had {
			err = cmp.Or(err, full("toolsets", len(d.Stored.Toolsets), maxToolsets))
		}
		if err != nil {
			return err
		}
		e.Record.Detail = describe(t)
		return e.SetToolset(s.Workspace, name, &t)
	})
	if err != nil {
		return NamedToolset{}, err
	}
	return NamedToolset{Name: name, Toolset: t, Count: s.countTools(t)}, nil
}

// RemoveToolset removes a toolset that nobody is bound to.
func (s *Scope) RemoveToolset(ctx context.Context, name string) error {
	return s.edit(ctx, "toolset.remove", name, func(e *workspace.Edit, d *workspace.Definition) error {
		if _, isDeclared := d.Declared.Toolsets[name]; isDeclared {
			return declared("toolset", name)
		} else if _, had := d.Stored.Toolsets[name]; !had {
			return notFound("toolset", name)
		}
		for member, m := range d.Members() {
			if m.Toolset == name {
				return conflict("the member %q is bound to this toolset; change the member first", member)
			}
		}
		for _, key := range s.Keys() {
			if key.Toolset == name {
				return conflict("the key %s (%s) is bound to this toolset; revoke the key first", key.ID, key.Name)
			}
		}
		return e.SetToolset(s.Workspace, name, nil)
	})
}
