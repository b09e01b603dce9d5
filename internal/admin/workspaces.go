package admin

import (
	"context"
	"errors"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

const maxWorkspaces = 1000

// A Workspace describes one.
type Workspace struct {
	Name     string    `json:"name"`
	Declared bool      `json:"declared" doc:"It is the default one, or the config file names it, so it cannot be deleted."`
	Created  time.Time `json:"created_at,omitzero"`
	Servers  int       `json:"servers"`
	Members  int       `json:"members"`
	Keys     int       `json:"keys"`
}

// Describe returns the scope's workspace.
func (s *Scope) Describe() Workspace {
	return Workspace{
		Name: s.Name, Declared: s.Definition().InFile, Created: s.Created.Truncate(time.Second),
		Servers: len(s.Gateway.Fleet.Servers()), Members: len(s.Definition().Members()), Keys: s.Registry.Keys.Count(s.Name),
	}
}

// Workspaces returns all of them, in order of name.
func (r *Root) Workspaces() (all []Workspace) {
	for _, w := range r.Registry.All() {
		all = append(all, (&Scope{r.actor, w}).Describe())
	}
	return all
}

// CreateWorkspace adds an empty workspace.
func (r *Root) CreateWorkspace(ctx context.Context, name string) (Workspace, error) {
	if err := invalid.Within("name", config.CheckName(name)); err != nil {
		return Workspace{}, err
	}
	err := r.change(ctx, r.record("", "workspace.create", name), func(e *workspace.Edit) error {
		if err := full("workspaces", len(r.Registry.All()), maxWorkspaces); err != nil {
			return err
		}
		return e.CreateWorkspace(name)
	})
	if errors.Is(err, workspace.ErrExists) {
		return Workspace{}, conflict("name: %v", err)
	} else if err != nil {
		return Workspace{}, err
	}
	s, err := r.in(name)
	if err != nil {
		return Workspace{}, err
	}
	return s.Describe(), nil
}

// DeleteWorkspace revokes a workspace's keys and removes all that it owns, but
// for its audit records. Those stay, for gateway administrators only.
func (r *Root) DeleteWorkspace(ctx context.Context, name string) error {
	return r.change(ctx, r.record("", "workspace.delete", name), func(e *workspace.Edit) error {
		s, err := r.in(name)
		switch {
		case err != nil:
			return err
		case name == identity.DefaultWorkspace:
			return conflict("the default workspace cannot be deleted")
		case s.Definition().InFile:
			return declared("workspace", name)
		}
		return e.DeleteWorkspace(s.Workspace)
	})
}
