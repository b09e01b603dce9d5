package admin

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

const maxServers = 5000 // added to one workspace

// A ServerRequest adds a server.
type ServerRequest struct {
	Name    string            `json:"name" doc:"1 to 24 of a-z, 0-9 and -."`
	URL     string            `json:"url" doc:"Only its origin is ever returned."`
	Headers map[string]string `json:"headers,omitempty" doc:"Sent with each request. Their values are never returned."`
	Changes string            `json:"changes,omitempty" enum:"review,accept" doc:"Whether its later changes wait for review. The default is review."`
	Limit   limit.Limit       `json:"limit,omitzero"`
	OAuth   oauth.Settings    `json:"oauth,omitzero" doc:"Only for what cannot be discovered. Its secrets are never returned."`
}

// AddServer probes a server and adds it. One that fails is added all the same,
// and its status says why, unless its host is blocked.
func (s *Scope) AddServer(ctx context.Context, req ServerRequest) (ServerDetails, error) {
	added, err := req.added()
	if err != nil {
		return ServerDetails{}, err
	}
	return s.saveServer(ctx, "server.add", req.Name, added, req.fits)
}

func (req *ServerRequest) added() (config.Added, error) {
	added := config.Added{ID: identity.NewID(), URL: strings.TrimSpace(req.URL), Headers: req.Headers, Changes: req.Changes, Limit: req.Limit, OAuth: req.OAuth}
	return added, cmp.Or(invalid.Within("name", config.CheckName(req.Name)), added.Check())
}

func (req *ServerRequest) fits(d *workspace.Definition) error {
	if _, taken := d.Stored.Servers[req.Name]; taken || d.DeclaresServer(req.Name) {
		return conflict("name: there is a server %q already", req.Name)
	}
	return full("servers", len(d.Stored.Servers), maxServers)
}

// A ServerUpdate changes the fields that it gives.
type ServerUpdate struct {
	URL      *string           `json:"url,omitempty" doc:"Any other URL disconnects the accounts, and needs the OAuth secrets again. Another origin discards the stored headers, OAuth settings and pins."`
	Headers  map[string]string `json:"headers,omitzero" doc:"Replaces all of them."`
	Disabled *bool             `json:"disabled,omitempty"`
	Changes  string            `json:"changes,omitempty" enum:"review,accept"`
	Limit    *limit.Limit      `json:"limit,omitempty"`
	OAuth    *oauth.Settings   `json:"oauth,omitempty" doc:"Replaces all of them. Any change but of secrets or scopes disconnects the accounts."`
}

// UpdateServer changes an added server.
func (s *Scope) UpdateServer(ctx context.Context, name string, u ServerUpdate) (ServerDetails, error) {
	before, err := addedServer(s.Definition(), name)
	if err != nil {
		return ServerDetails{}, err
	}
	after := before
	if u.URL != nil {
		after.URL = strings.TrimSpace(*u.URL)
		// Credentials stay behind, or whoever may edit a server could have them sent anywhere.
		if origin(after) != origin(before) {
			after.ID, after.Headers, after.OAuth = identity.NewID(), nil, oauth.Settings{}
		} else if after.URL != before.URL && u.OAuth == nil && len(before.OAuth.Secrets()) > 0 {
			return ServerDetails{}, invalid.Field("oauth", "its secrets are for the present URL; give the OAuth settings again with the new one")
		}
	}
	if u.Headers != nil {
		after.Headers = u.Headers
	}
	after.Disabled, after.Limit = *cmp.Or(u.Disabled, &before.Disabled), *cmp.Or(u.Limit, &before.Limit)
	after.OAuth = *cmp.Or(u.OAuth, &after.OAuth)
	after.Changes = cmp.Or(u.Changes, before.Changes)
	if err := after.Check(); err != nil {
		return ServerDetails{}, err
	}
	return s.saveServer(ctx, "server.update", name, after, func(d *workspace.Definition) error {
		now, err := addedServer(d, name)
		if err == nil && !reflect.DeepEqual(now, before) {
			return conflict("the server was changed by someone else meanwhile; look at it again")
		}
		return err
	})
}

func origin(a config.Added) string { return upstream.Server{URL: a.URL}.Origin() }

// describeAdded returns a record's detail, which holds no secret.
func describeAdded(a config.Added) string {
	return describe(struct {
		Origin   string      `json:"origin"`
		Headers  []string    `json:"header_names"`
		Changes  string      `json:"changes"`
		Disabled bool        `json:"disabled"`
		Limit    limit.Limit `json:"limit"`
		Grant    string      `json:"oauth_grant"`
		Client   string      `json:"oauth_client_id"`
		Issuer   string      `json:"oauth_issuer"`
		Resource string      `json:"oauth_resource"`
		Shared   bool        `json:"oauth_shared"`
	}{
		Origin: origin(a), Headers: slices.Sorted(maps.Keys(a.Headers)), Changes: a.Changes, Disabled: a.Disabled, Limit: a.Limit,
		Grant: a.OAuth.Grant, Client: a.OAuth.ClientID, Issuer: a.OAuth.Issuer, Resource: a.OAuth.Resource, Shared: a.OAuth.Shared,
	})
}

func addedServer(d *workspace.Definition, name string) (config.Added, error) {
	if d.DeclaresServer(name) {
		return config.Added{}, declared("server", name)
	} else if stored, found := d.Stored.Servers[name]; found {
		return stored.Added, nil
	}
	return config.Added{}, notFound("server", name)
}

// saveServer checks that the change is possible both before the probe and after.
func (s *Scope) saveServer(ctx context.Context, action, name string, a config.Added, possible func(*workspace.Definition) error) (ServerDetails, error) {
	d := s.Definition()
	if err := possible(d); err != nil {
		return ServerDetails{}, err
	}
	var failed *failure.Failure
	if old := d.Stored.Servers[name]; old.URL != a.URL || !a.Disabled && (old.Disabled || !maps.Equal(old.Headers, a.Headers)) {
		_, failed = fleet.Probe(ctx, a.Server(name), d.Egress)
	}
	if ctx.Err() != nil {
		return ServerDetails{}, ctx.Err()
	} else if failed != nil && failed.Reason == failure.BlockedHost {
		record := s.record(s.Name, action, "")
		record.Server, record.Decision, record.Outcome, record.Detail = name, "deny", audit.Refused, failed.Describe(name)
		_ = s.Registry.Audit.Add(&record) // which logs a failure
		return ServerDetails{}, invalid.Field("url", "%s [%s]", failed.Describe(name), failed.Reason)
	}
	err := s.edit(ctx, action, "", func(e *workspace.Edit, d *workspace.Definition) error {
		if err := possible(d); err != nil {
			return err
		}
		e.Record.Server, e.Record.Detail = name, describeAdded(a)
		return e.SetServer(s.Workspace, name, &a)
	})
	if err != nil {
		return ServerDetails{}, err
	}
	if server := s.Gateway.Fleet.Server(name); server != nil && (failed == nil || failed.Reason == failure.AuthRequired) {
		_ = server.Ready(ctx) // whose error is in the status
	}
	details, err := s.Server(ctx, name)
	if details.State == fleet.Starting && failed != nil { // it hangs, as it did for the probe
		details.State, details.Reason, details.Detail, details.Message = fleet.Failing, failed.Reason, failed.Detail, failed.Describe(name)
	}
	return details, err
}

// RemoveServer removes an added server, with its credentials and pins.
func (s *Scope) RemoveServer(ctx context.Context, name string) error {
	return s.edit(ctx, "server.remove", "", func(e *workspace.Edit, d *workspace.Definition) error {
		if _, err := addedServer(d, name); err != nil {
			return err
		}
		e.Record.Server = name
		return e.SetServer(s.Workspace, name, nil)
	})
}
