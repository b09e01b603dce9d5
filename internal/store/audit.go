package store

import (
	"context"
	"database/sql"
	"errors"

	"modernc.org/sqlite"
)

// Audit reads the audit tables and appends to the journal. No method holds a
// connection once it has returned.
type Audit struct {
	auditQueries
	// Writer tells this one from all others that append.
	Writer string

	store          *Store
	reads, appends *prepared
}

// An AuditTx rearranges the audit tables within a transaction.
type AuditTx struct{ auditQueries }

// auditQueries are the reads that work both within a transaction and outside one.
type auditQueries struct{ q statements }

// scan reads a query's one row into columns, which stay as they are if it has none.
func (a auditQueries) scan(ctx context.Context, columns []any, query string, args ...any) error {
	return each(ctx, a.q, func(rows *sql.Rows) error { return rows.Scan(columns...) }, query, args...)
}

// Audit returns the audit tables. Close them before the store.
func (s *Store) Audit() *Audit {
	// As durable as fsync, and cheaper, since it leaves out the file's timestamps.
	sqlite.Fdatasync(true) //nolint:errcheck // a system without it keeps fsync
	a := &Audit{Writer: newName(), store: s, reads: &prepared{on: s.readers}, appends: &prepared{on: s.appends}}
	if s.Shared() {
		a.q = &piped{on: s.readers}
	} else {
		a.q = a.reads
	}
	return a
}

// Close frees the prepared statements.
func (a *Audit) Close() error { return errors.Join(a.reads.close(), a.appends.close()) }

// WritesAside reports whether appends go on during a Write.
func (a *Audit) WritesAside() bool { return a.store.Shared() }

// Write runs change in a transaction. Only one such runs at a time, in any process.
func (a *Audit) Write(ctx context.Context, change func(AuditTx) error) error {
	return a.store.write(ctx, a.store.folds, "audit_blocks", func(t *Tx) error {
		return t.inBulk(func(q statements) error { return change(AuditTx{auditQueries{q}}) })
	})
}
