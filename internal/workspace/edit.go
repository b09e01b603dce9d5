package workspace

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// The kinds of document. Those of servers and settings are sealed. The last two
// hold nothing: they tell other processes that the pins or the approvals have changed.
const (
	kindWorkspace = "workspace"
	kindKey       = "key"
	kindServer    = "server"
	kindMember    = "member"
	kindToolset   = "toolset"
	kindRules     = "rules"
	kindSettings  = "settings"
	kindPerson    = "person"
	kindLogin     = "login"
	kindReviewed  = "reviewed"
	kindDecided   = "decided"
)

func isSealed(kind string) bool { return kind == kindServer || kind == kindSettings }

type workspaceDocument struct {
	Created time.Time `json:"created_at"`
}

const allowed = string(policy.Allow)

// An Edit is one administrative change in the making. It is stored whole, with
// its record, or not at all. While it is made, every Definition is up to date.
type Edit struct {
	*store.Tx
	Record   audit.Record
	registry *Registry
}

var errBehind = errors.New("another process keeps changing the store")

// Change makes an edit, and puts it in force before it returns. The function
// may be run again, if another process has changed the store meanwhile.
func (r *Registry) Change(ctx context.Context, record audit.Record, edit func(*Edit) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.change(ctx, record, edit)
}

func (r *Registry) change(ctx context.Context, record audit.Record, edit func(*Edit) error) error {
	record.Decision, record.Outcome = allowed, audit.OK
	ctx = context.WithoutCancel(ctx) // what is stored must be put in force
	for range 20 {
		err := r.Store.Write(ctx, func(tx *store.Tx) error {
			if version, err := tx.Version(); err != nil || version != r.version {
				return cmp.Or(err, errBehind)
			}
			e := &Edit{tx, record, r}
			if err := edit(e); err != nil {
				return err
			}
			return r.Audit.AddWithin(tx, &e.Record)
		})
		if err != nil && !errors.Is(err, errBehind) {
			return err
		}
		stored := err == nil
		if err := r.catchUp(ctx); err != nil || stored {
			return err
		}
	}
	return errBehind
}

// put writes a document, or deletes it if value is nil.
func put[T any](e *Edit, workspace, kind, name string, value *T) error {
	if value == nil {
		return e.Put(workspace, kind, name, nil)
	}
	body, err := json.Marshal(value)
	if err == nil && isSealed(kind) {
		body, err = json.Marshal(e.registry.Store.Vault.Seal(body, store.DocumentBinding(workspace, kind, name)))
	}
	if err != nil {
		return err
	}
	return e.Put(workspace, kind, name, body)
}

// ErrExists means that a workspace's name is taken.
var ErrExists = errors.New("a workspace of that name exists already")

// CreateWorkspace adds an empty workspace.
func (e *Edit) CreateWorkspace(name string) error {
	if e.registry.Get(name) != nil {
		return ErrExists
	}
	return put(e, name, kindWorkspace, "", &workspaceDocument{time.Now().UTC()})
}

// DeleteWorkspace removes a workspace and all that it owns, but for its records.
func (e *Edit) DeleteWorkspace(w *Workspace) error {
	for _, key := range e.registry.Keys.List(w.Name) {
		if err := e.Revoke(key); err != nil {
			return err
		}
	}
	return e.ForgetWorkspace(w.Name, kindKey)
}

// AddKey stores a new key.
func (e *Edit) AddKey(key identity.StoredKey) error {
	return put(e, key.Workspace, kindKey, key.ID, &key)
}

// Revoke ends a key, and drops its held calls.
func (e *Edit) Revoke(key identity.StoredKey) error {
	key.Revoked = time.Now().UTC()
	return errors.Join(e.AddKey(key), e.DeleteApprovalsOf(key.Workspace, key.ID))
}

// SetServer stores a server, or with nil removes it. Accounts last only while
// their tokens come from, and go to, the same place.
func (e *Edit) SetServer(w *Workspace, name string, s *config.Added) (err error) {
	old, had := w.Definition().Stored.Servers[name]
	gone := had && (s == nil || s.ID != old.ID)
	if gone {
		err = e.ForgetServer(w.Name, name)
	}
	if gone || had && (s.URL != old.URL || !s.OAuth.SameLogins(old.OAuth)) {
		err = errors.Join(err, e.ForgetLogins(w, func(k fleet.LoginKey) bool { return k.Server == name }))
	}
	return errors.Join(err, put(e, w.Name, kindServer, name, s))
}

// SetMember stores a member, or with nil removes it.
func (e *Edit) SetMember(w *Workspace, name string, m *identity.Member) error {
	return put(e, w.Name, kindMember, name, m)
}

// SetToolset stores a toolset, or with nil removes it.
func (e *Edit) SetToolset(w *Workspace, name string, t *policy.Toolset) error {
	return put(e, w.Name, kindToolset, name, t)
}

// SetRules replaces the stored rules.
func (e *Edit) SetRules(w *Workspace, rules []policy.Rule) error {
	return put(e, w.Name, kindRules, "", &rules)
}

// SetSettings replaces the stored settings.
func (e *Edit) SetSettings(w *Workspace, s config.Settings) error {
	return put(e, w.Name, kindSettings, "", &s)
}

// Reviewed announces that a server's changes were approved.
func (e *Edit) Reviewed(w *Workspace, server string) error {
	return put(e, w.Name, kindReviewed, server, &struct{}{})
}

// Decided announces that a held call was decided.
func (e *Edit) Decided(w *Workspace) error { return put(e, w.Name, kindDecided, "", &struct{}{}) }
