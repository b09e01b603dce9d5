package store

import (
	"context"
	"database/sql"
)

// A Tx is a transaction that writes. Only one runs at a time, in any process.
// After an error other than ErrNotFound, PostgreSQL will not commit it.
type Tx struct {
	ctx   context.Context
	conn  *sql.Conn
	tx    *sql.Tx
	store *Store
}

// Write runs change in a transaction, which is on disk when Write returns nil.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	return s.write(ctx, s.db, "documents", change)
}

// write holds SQLite's one lock, or in PostgreSQL the one with a table's number.
func (s *Store) write(ctx context.Context, db *sql.DB, lock string, change func(*Tx) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	if s.Shared() {
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock('`+lock+`'::regclass::oid::bigint)`); err != nil {
			return err
		}
	}
	if err := change(&Tx{ctx, conn, tx, s}); err != nil {
		return err
	}
	return tx.Commit()
}

// WriteInTurn is Write for work that every server may ask for at once. It queues
// apart, so that a call's audit record never waits behind more than one such write.
func (s *Store) WriteInTurn(ctx context.Context, change func(*Tx) error) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.Write(ctx, change)
}

func (t *Tx) exec(query string, args ...any) error {
	if !areText(args) {
		return errNotText
	}
	_, err := t.tx.ExecContext(t.ctx, query, args...)
	return err
}

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	if !areText(args) {
		return errNotText
	}
	_, err := s.db.ExecContext(ctx, query, args...)
	return err
}
