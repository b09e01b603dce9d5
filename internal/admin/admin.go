// Package admin has the operations by which people govern the gateway. The API,
// the console and the command line only carry them. They are reached through a Root
// or a Scope, which only a caller with the right role can get.
package admin

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// A Service is the administration of one gateway.
type Service struct {
	Registry *workspace.Registry
	// ConfigError says why the config file's latest edit was not applied, or is "".
	ConfigError func() string

	strangers strangers
}

// An actor is who makes a change.
type actor struct {
	*Service
	caller *identity.Caller
}

func (a actor) record(workspace, action, target string) audit.Record {
	return audit.Record{
		Workspace: workspace, Action: action, Target: target, Caller: a.caller.Holder(), Key: a.caller.ID,
		Decision: "allow", Outcome: audit.OK,
	}
}

// checkAccess says why the caller has lost their access since the request began, or is nil.
func (a actor) checkAccess() error {
	switch ended := context.Cause(a.caller.Valid()); {
	case ended == nil:
		return nil
	case a.caller.ID == "": // a person, who is still signed in
		return &Error{http.StatusForbidden, ended.Error()}
	default:
		return &Error{http.StatusUnauthorized, ended.Error()}
	}
}

func (a actor) change(ctx context.Context, record audit.Record, edit func(*workspace.Edit) error) error {
	var lost error
	err := a.Registry.Change(ctx, record, func(e *workspace.Edit) error {
		if lost = a.checkAccess(); lost != nil {
			return lost
		}
		return edit(e)
	})
	if lost != nil {
		a.RecordRefusal(a.caller, record.Action, lost)
	}
	return err
}

// A Root is a gateway administrator's access.
type Root struct{ actor }

// A Scope is an administrator's access to one workspace.
type Scope struct {
	actor
	*workspace.Workspace
}

func isRoot(c *identity.Caller) bool { return c.Role == identity.Admin && c.Workspace == "" }

// Root admits a gateway administrator. A refusal is recorded under the given action.
func (s *Service) Root(c *identity.Caller, action string) (*Root, error) {
	if !isRoot(c) {
		return nil, s.forbid(c, action, "this needs a gateway administrator's key")
	}
	return &Root{actor{s, c}}, nil
}

// In admits an administrator of the workspace, or of the gateway. Nobody else
// learns whether the workspace exists.
func (s *Service) In(c *identity.Caller, name, action string) (*Scope, error) {
	if !isRoot(c) && (c.Role != identity.Admin || c.Workspace != name) {
		return nil, s.forbid(c, action, fmt.Sprintf("this key administers only the workspace %q, not %.24q", c.Workspace, name))
	}
	return actor{s, c}.in(name)
}

// In returns the gateway administrator's access to a workspace.
func (r *Root) In(name string) (*Scope, error) { return r.in(name) }

func (a actor) in(name string) (*Scope, error) {
	if w := a.Registry.Get(name); w != nil {
		return &Scope{a, w}, nil
	}
	return nil, notFound("workspace", name)
}

func (s *Service) forbid(c *identity.Caller, action, why string) error {
	err := &Error{http.StatusForbidden, why}
	s.RecordRefusal(c, action, err)
	return err
}

// edit makes a change in the workspace, given its definition at that moment.
func (s *Scope) edit(ctx context.Context, action, target string, edit func(*workspace.Edit, *workspace.Definition) error) error {
	return s.change(ctx, s.record(s.Name, action, target), func(e *workspace.Edit) error {
		if s.Registry.Get(s.Name) != s.Workspace {
			return notFound("workspace", s.Name)
		}
		return edit(e, s.Definition())
	})
}

// describe returns a value that holds no secret as JSON, for a record's detail.
func describe[T any](value T) string {
	encoded, _ := json.Marshal(value, json.Deterministic(true), json.OmitZeroStructFields(true)) // it has just been decoded, or checked
	return string(encoded)
}
