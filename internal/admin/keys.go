package admin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

const maxKeys = 10_000 // in a workspace

// A RootKeyRequest asks for a gateway administrator's key.
type RootKeyRequest struct {
	Name      string          `json:"name" doc:"Says who or what uses it."`
	Expires   *time.Time      `json:"expires_at,omitzero" nullable:"false"`
	ExpiresIn config.Duration `json:"expires_in,omitzero" doc:"Instead of expires_at, such as 30d."`
}

// A KeyRequest asks for a key of a workspace.
type KeyRequest struct {
	RootKeyRequest
	Role    identity.Role `json:"role,omitempty" enum:"client,admin" doc:"A client's key works on /mcp, and an admin's on this workspace's API. The default is client."`
	Member  string        `json:"member,omitempty" doc:"The person whose key it is. It works only while they are a member."`
	Groups  []string      `json:"groups,omitempty" doc:"In addition to the member's."`
	Toolset string        `json:"toolset,omitempty" doc:"Narrows what the member may use."`
	Limit   limit.Limit   `json:"limit,omitzero"`
}

// A NewKey is a key and its secret, which is shown only this once.
type NewKey struct {
	identity.Key
	Secret string `json:"key" doc:"The bearer token. It cannot be had again."`
}

func (req *RootKeyRequest) key() (identity.Key, error) {
	k := identity.Key{Name: strings.TrimSpace(req.Name), Role: identity.Admin}
	switch {
	case req.ExpiresIn != 0 && req.Expires != nil:
		return k, invalid.Field("expires_in", "give it or expires_at, not both")
	case req.ExpiresIn != 0:
		k.Expires = time.Now().Add(time.Duration(req.ExpiresIn)).UTC().Truncate(time.Millisecond)
	case req.Expires != nil:
		k.Expires = req.Expires.UTC()
		if !k.Expires.After(time.Now()) || k.Expires.Year() > 9999 {
			return k, invalid.Field("expires_at", "it must be in the future")
		}
	}
	return k, invalid.Within("name", identity.CheckHolder(k.Name))
}

func (req *KeyRequest) key(in string, d *workspace.Definition) (identity.Key, error) {
	k, err := req.RootKeyRequest.key()
	k.Workspace, k.Role, k.Member = in, cmp.Or(req.Role, identity.Client), req.Member
	k.Groups, k.Toolset, k.Limit = req.Groups, req.Toolset, req.Limit
	member, isMember := d.Member(k.Member)
	switch {
	case k.Role != identity.Client && k.Role != identity.Admin:
		return k, invalid.Field("role", "it must be client or admin")
	case k.Member != "" && !isMember:
		return k, invalid.Field("member", "the workspace has no member %.64q; add the member first", k.Member)
	case k.Role == identity.Admin && k.Member != "" && !member.IsAdmin():
		return k, invalid.Field("role", "the member %q is not an admin", k.Member)
	case k.Role == identity.Admin && (len(k.Groups) > 0 || k.Toolset != "" || k.Limit != limit.Limit{}):
		return k, invalid.Field("role", "groups, toolset and limit apply only to a client's key")
	}
	return k, cmp.Or(err, identity.CheckGroups(k.Groups), checkToolset(d, k.Toolset), invalid.Within("limit", k.Limit.Check()))
}

// CreateKey issues a key of the workspace.
func (s *Scope) CreateKey(ctx context.Context, req KeyRequest) (issued NewKey, err error) {
	err = s.edit(ctx, "key.create", "", func(e *workspace.Edit, d *workspace.Definition) error {
		k, err := req.key(s.Name, d)
		if err == nil {
			issued, err = s.issue(e, k)
		}
		return err
	})
	return issued, err
}

// CreateKey issues a gateway administrator's key.
func (r *Root) CreateKey(ctx context.Context, req RootKeyRequest) (issued NewKey, err error) {
	err = r.change(ctx, r.record("", "key.create", ""), func(e *workspace.Edit) error {
		k, err := req.key()
		if err == nil {
			issued, err = r.issue(e, k)
		}
		return err
	})
	return issued, err
}

func (a actor) issue(e *workspace.Edit, k identity.Key) (NewKey, error) {
	if err := full("keys", a.Registry.Keys.Count(k.Workspace), maxKeys); err != nil {
		return NewKey{}, err
	}
	stored, secret := identity.Issue(k)
	e.Record.Target, e.Record.Detail = stored.ID, describeKey(stored.Key)
	return NewKey{stored.Key, secret}, e.AddKey(stored)
}

// Keys returns the workspace's keys that have not been revoked, oldest first.
func (s *Scope) Keys() []identity.Key { return s.keys(s.Name) }

// Keys returns the gateway administrators' stored keys.
func (r *Root) Keys() []identity.Key { return r.keys("") }

func (a actor) keys(workspace string) []identity.Key {
	keys := []identity.Key{}
	for _, stored := range a.Registry.Keys.List(workspace) {
		keys = append(keys, stored.Key)
	}
	return keys
}

// RevokeKey ends a key of the workspace at once, with its calls and streams.
func (s *Scope) RevokeKey(ctx context.Context, id string) error { return s.revoke(ctx, s.Name, id) }

// RevokeKey ends a gateway administrator's key.
func (r *Root) RevokeKey(ctx context.Context, id string) error { return r.revoke(ctx, "", id) }

func (a actor) revoke(ctx context.Context, in, id string) error {
	return a.change(ctx, a.record(in, "key.revoke", id), func(e *workspace.Edit) error {
		key, found := a.Registry.Keys.Find(in, id)
		if !found {
			// Not quoted, since people paste the key itself.
			return &Error{http.StatusNotFound, "this workspace has no key with that id; `mcp-gateway keys list` shows the ids"}
		}
		id, e.Record.Target, e.Record.Detail = key.ID, key.ID, describeKey(key.Key)
		err := e.Revoke(key)
		for _, signIn := range a.Registry.Keys.SignIns(in, key.Owner()) {
			if signIn.Parent == id {
				err = errors.Join(err, e.Revoke(signIn))
				e.Record.Detail += " It ends the sign-in " + signIn.ID + "."
			}
		}
		if w := a.Registry.Get(in); w != nil {
			err = errors.Join(err, e.ForgetLogins(w, func(k fleet.LoginKey) bool { return k.Owner == id }))
		}
		return err
	})
}

// describeKey leaves out what the record says already.
func describeKey(k identity.Key) string {
	k.ID, k.Workspace, k.Created = "", "", time.Time{}
	return describe(k)
}
