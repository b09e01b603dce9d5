package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
)

// An Account is one that has been connected on a server. Its tokens are never shown.
type Account struct {
	ID     string    `json:"id"`
	Server string    `json:"server"`
	Holder string    `json:"holder" doc:"Who connected it."`
	Shared bool      `json:"shared" doc:"It is the whole workspace's."`
	Since  time.Time `json:"since"`
}

func accountID(key fleet.LoginKey) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(key.Server+" "+key.Owner)))
}

// Accounts returns the workspace's, by server and holder.
func (s *Scope) Accounts() []Account {
	all := []Account{}
	for key, login := range s.Definition().Stored.Logins {
		all = append(all, Account{ID: accountID(key), Server: key.Server, Holder: login.Holder, Shared: key.Owner == "", Since: login.Since})
	}
	slices.SortFunc(all, func(a, b Account) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Holder, b.Holder))
	})
	return all
}

// RemoveAccount disconnects an account.
func (s *Scope) RemoveAccount(ctx context.Context, id string) error {
	for key, login := range s.Definition().Stored.Logins {
		if accountID(key) == id {
			record := s.record(s.Name, "account.disconnect", login.Holder)
			record.Server = key.Server
			return s.Registry.Disconnect(ctx, record, s.Workspace, key)
		}
	}
	return notFound("account", id)
}
