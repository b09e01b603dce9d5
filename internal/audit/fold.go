package audit

import (
	"context"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A fold reads the journal a page at a time, so that its memory stays small. What
// it has read goes into blocks once that is worth each workspace's statements.
const (
	pageSize         = 256 << 10
	stepPerWorkspace = 32 << 10
)

// fold moves the journal's records and outcomes into blocks, and indexes them.
func fold(ctx context.Context, tables *store.Audit) error {
	return write(ctx, tables, func(ctx context.Context, tx store.AuditTx) error {
		ends, err := tx.JournalPages(ctx, pageSize)
		switch {
		case err != nil || len(ends) == 1:
			return err
		case len(ends) == 0:
			return errDamaged
		}
		f := folding{tx, newJournal(ends[0]), map[string]*revision{}}
		for _, end := range ends[1:] {
			if err := f.readPage(ctx, end); err != nil {
				return err
			}
		}
		return f.finish(ctx)
	})
}

// A folding is a fold under way.
type folding struct {
	tx        store.AuditTx
	journal   *journal             // what has been read, and is not yet in blocks
	revisions map[string]*revision // by workspace
}

func (f *folding) readPage(ctx context.Context, end int64) error {
	if f.journal.size >= stepPerWorkspace*len(f.journal.workspaces) {
		if err := f.fillBlocks(ctx); err != nil {
			return err
		}
	}
	rows, err := f.tx.JournalRange(ctx, f.journal.lastID, end)
	if err != nil {
		return err
	}
	return f.journal.read(rows)
}

func (f *folding) fillBlocks(ctx context.Context) error {
	for workspace, t := range f.journal.workspaces {
		r := f.revisions[workspace]
		if r == nil {
			r = revise(f.tx, workspace)
			f.revisions[workspace] = r
		}
		if _, err := r.amend(ctx, t.late); err != nil {
			return err
		}
		if err := r.add(ctx, t.records); err != nil {
			return err
		}
	}
	f.journal.empty()
	return nil
}

// finish saves each posting once, however many pages have changed it.
func (f *folding) finish(ctx context.Context) error {
	if err := f.fillBlocks(ctx); err != nil {
		return err
	}
	for _, r := range f.revisions {
		if err := r.savePostings(ctx); err != nil {
			return err
		}
	}
	return f.tx.ClearJournal(ctx, f.journal.lastID)
}

// write waits only so long for the store's lock, but then lets change take its time.
func write(ctx context.Context, tables *store.Audit, change func(context.Context, store.AuditTx) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	waiting := time.AfterFunc(patience, func() { cancel(errLocked) })
	defer waiting.Stop()
	err := tables.Write(ctx, func(tx store.AuditTx) error {
		waiting.Stop()
		return change(context.WithoutCancel(ctx), tx) // watching it would cost a goroutine per statement
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
