package account

import (
	"context"
	"time"
)

// Lease leaves the grant as a process would that died while it was refreshing.
func (a *Account) Lease(ctx context.Context, until time.Time) error {
	_, err := a.update(ctx, func(g *grant) bool { g.Lease = until; return true })
	return err
}
