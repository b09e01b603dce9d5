package admin

import (
	"context"
	"errors"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// Backup copies the store, and says where its secret key is, which is not in the copy.
func (r *Root) Backup(ctx context.Context) (b *store.Backup, keySource string, err error) {
	if b, err = r.Registry.Store.Backup(ctx); err != nil {
		return nil, "", err
	}
	// No copy leaves without a trace.
	if err := r.Registry.Audit.Add(new(r.record("", "backup.create", ""))); err != nil {
		return nil, "", errors.Join(err, b.Close())
	}
	return b, r.Registry.Store.Vault.Source, nil
}
