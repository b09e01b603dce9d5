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
		r.tidyWorkspaces(ctx)
		r.pruneDeleted(ctx)
		select {
		case <-ticker.C:
		case <-r.pruneNow:
		case <-ctx.Done():
			return
		}
	}
}

func (r *Registry) tidyWorkspaces(ctx context.Context) {
	for _, w := range r.All() {
		r.mu.Lock()
		served := r.serves(w.Name)
		r.mu.Unlock()
		if !served {
			continue
		}
		r.forgetSignIns(ctx, w)
		keep := w.Definition().retention()
		r.prune(ctx, w.Name, keep, audit.Record{Workspace: w.Name})
		if w.Name == identity.DefaultWorkspace {
			r.prune(ctx, "", keep, audit.Record{}) // the gateway's own
		}
	}
}

// pruneDeleted holds the records that deleted workspaces have left to the retention
// at the file's top level, which they would have inherited. A note in their own logs
// would keep those from ever being empty, so it goes in the gateway's.
func (r *Registry) pruneDeleted(ctx context.Context) {
	names, err := r.Store.WorkspacesWithout(ctx, kindWorkspace)
	if err != nil && ctx.Err() == nil {
		r.log.Error("cannot find the deleted workspaces", "error", err)
	}
	for _, name := range names {
		r.mu.Lock()
		served, d := r.serves(name), Definition{Declared: r.config.Declared(name)}
		r.mu.Unlock()
		if served {
			r.prune(ctx, name, d.retention(), audit.Record{Target: name})
		}
	}
}

// prune deletes a workspace's records that are older than keep, unless that is 0.
// If there were any, it completes the note and records it.
func (r *Registry) prune(ctx context.Context, workspace string, keep config.Duration, note audit.Record) {
	if keep == 0 {
		return
	}
	deleted, err := r.Audit.Prune(ctx, workspace, time.Now().Add(-time.Duration(keep)))
	if err != nil && ctx.Err() == nil {
		r.log.Error("cannot delete old audit records", "workspace", workspace, "error", err)
	}
	if deleted > 0 {
		note.Action, note.Decision, note.Outcome = "audit.prune", allowed, audit.OK
		note.Detail = fmt.Sprintf("Records older than %v were deleted: %d.", keep, deleted)
		_ = r.Audit.Add(&note) // which logs a failure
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
