package signin

import (
	"context"
	"errors"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// A connection is one caller's account on one server, whether it exists or not.
type connection struct {
	caller    *identity.Caller
	workspace *workspace.Workspace
	server    *fleet.Server
	owner     string // "" if the account is the workspace's
}

var errChanged = bad("invalid_request", "the server or your access has changed since this login began; open your link again").as(http.StatusConflict)

var errAdminOwnsNone = bad("access_denied", "each person connects their own account on this server, so it needs your client key").as(http.StatusForbidden)

// connectionOf checks that a caller may have an account on a server, or, if it
// is the workspace's, may manage that.
func (s *Service) connectionOf(c *identity.Caller, in, name string) (*connection, error) {
	w := s.registry().Get(in)
	if w == nil {
		return nil, bad("not_found", "there is no workspace named %.64q", in).as(http.StatusNotFound)
	}
	server := w.Gateway.Fleet.Server(name)
	switch {
	case server == nil || c.Role == identity.Client && !w.Gateway.MayUse(c, name):
		return nil, bad("not_found", "there is no server named %.64q", name).as(http.StatusNotFound)
	case server.Config().Disabled || server.Config().Problem != "":
		return nil, bad("not_found", "%s", server.Unavailable()).as(http.StatusConflict)
	case !server.TakesLogins():
		return nil, bad("not_found", "server %q takes no login: it is a command, or has credentials of its own", name).as(http.StatusNotFound)
	}
	if !server.Config().OAuth.Shared {
		if c.Role == identity.Admin && c.Member == "" {
			return nil, errAdminOwnsNone
		}
		return &connection{caller: c, workspace: w, server: server, owner: c.Owner}, nil
	}
	if c.Role != identity.Admin && c.Owner != identity.LocalUser {
		return nil, bad("access_denied", "this server's account is the whole workspace's, so only an administrator can connect it, at %s", s.Base+accountPath(in, name)).as(http.StatusForbidden)
	}
	return &connection{caller: c, workspace: w, server: server}, nil
}

func (c *connection) login() (fleet.Login, bool) { return c.server.LoginOf(c.owner) }

// stands reports whether the server still takes the logins that it did.
func (c *connection) stands() bool {
	now := c.workspace.Gateway.Fleet.Server(c.server.Name)
	return now != nil && now.LoginAddress() == c.server.LoginAddress() && now.Config().OAuth.SameLogins(c.server.Config().OAuth)
}

func (c *connection) record(action string) audit.Record {
	r := audit.Record{Workspace: c.workspace.Name, Action: action, Caller: c.caller.Holder(), Key: c.caller.ID, Server: c.server.Name}
	if c.owner == "" {
		r.Detail = "The workspace's account."
	}
	return r
}

func (s *Service) disconnect(ctx context.Context, c *connection) error {
	if _, connected := c.login(); !connected {
		return nil
	}
	return s.registry().Disconnect(ctx, c.record("account.disconnect"), c.workspace, fleet.LoginKey{Owner: c.owner, Server: c.server.Name})
}

// explain passes on why a server or its authorization server refused.
func (c *connection) explain(err error) error {
	if errors.Is(err, account.ErrNotOAuth) {
		return bad("not_found", "server %q does not offer a login", c.server.Name).as(http.StatusNotFound)
	} else if _, ok := errors.AsType[*failure.Failure](err); ok {
		return bad("access_denied", "%s", c.server.Explain(err).Describe(c.server.Name)).as(http.StatusBadGateway)
	}
	return err
}
