package workspace

import (
	"context"
	"errors"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
)

// A login's document is named by its server, which has no space, and its owner.
func loginName(key fleet.LoginKey) string { return key.Server + " " + key.Owner }

func loginKey(name string) fleet.LoginKey {
	server, owner, _ := strings.Cut(name, " ")
	return fleet.LoginKey{Owner: owner, Server: server}
}

// SetLogin notes that an account was connected. With nil it forgets the account, with its tokens and lists.
func (e *Edit) SetLogin(w *Workspace, key fleet.LoginKey, login *fleet.Login) error {
	if login == nil {
		if err := fleet.ForgetLogin(e.Tx, w.Name, key); err != nil {
			return err
		}
	}
	return put(e, w.Name, kindLogin, loginName(key), login)
}

// ForgetLogins forgets those of a workspace's accounts that match.
func (e *Edit) ForgetLogins(w *Workspace, match func(fleet.LoginKey) bool) (err error) {
	for key := range w.Definition().Stored.Logins {
		if match(key) {
			err = errors.Join(err, e.SetLogin(w, key, nil))
		}
	}
	return err
}

// Disconnect forgets an account, after asking its authorization server to end it.
func (r *Registry) Disconnect(ctx context.Context, record audit.Record, w *Workspace, key fleet.LoginKey) error {
	if s := w.Gateway.Fleet.Server(key.Server); s != nil && s.TakesLogins() {
		s.Logins().Account(key.Owner).Revoke(ctx)
	}
	return r.Change(ctx, record, func(e *Edit) error { return e.SetLogin(w, key, nil) })
}
