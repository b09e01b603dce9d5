package workspace

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

func (d *Definition) retention() config.Duration { return d.Settings().Audit.Retention }

// retain deletes old records where a retention is set: at the start, when one
// changes, and each hour.
func (r *Registry) retain(ctx context.Context) {
	ticker := time.NewTicker(time.Hour)
	defer ticker.Stop()
	for {
		for _, w := range r.All() {
			r.mu.Lock()
			served := r.serves(w.Name)
			r.mu.Unlock()
			if !served {
				continue
			}
			r.forgetSignIns(ctx, w)
			keep := w.Definition().retention()
			if keep == 0 {
				continue
			}
			r.prune(ctx, w.Name, keep)
			if w.Name == identity.DefaultWorkspace {
				r.prune(ctx, "", keep) // the gateway's own
			}
		}
		select {
		case <-ticker.C:
		case <-r.pruneNow:
		case <-ctx.Done():
			return
		}
	}
}

func (r *Registry) prune(ctx context.Context, workspace string, keep config.Duration) {
	deleted, err := r.Audit.Prune(ctx, workspace, time.Now().Add(-time.Duration(keep)))
	if err != nil && ctx.Err() == nil {
		r.log.Error("cannot delete old audit records", "workspace", workspace, "error", err)
	}
	if deleted > 0 {
		_ = r.Audit.Add(&audit.Record{ // which logs a failure
			Workspace: workspace, Action: "audit.prune", Decision: allowed, Outcome: audit.OK,
			Detail: fmt.Sprintf("Records older than %v were deleted: %d.", keep, deleted),
		})
	}
}

// forgetSignIns deletes those that ended over a day ago, since people make them all the time.
func (r *Registry) forgetSignIns(ctx context.Context, w *Workspace) {
	spent := r.Keys.Spent(w.Name, time.Now().Add(-24*time.Hour))
	if spent == nil {
		return
	}
	record := audit.Record{Workspace: w.Name, Action: "signin.prune", Detail: fmt.Sprintf("Sign-ins that had ended were forgotten: %d.", len(spent))}
	err := r.Change(ctx, record, func(e *Edit) (err error) {
		for _, id := range spent {
			err = errors.Join(err, e.Put(w.Name, kindKey, id, nil))
		}
		return err
	})
	if err != nil {
		r.log.Error("cannot forget ended sign-ins", "workspace", w.Name, "error", err)
	}
}
