package store

import (
	"context"
	"database/sql"
	"errors"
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

// A querier is the pool of readers, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// one returns the one column of the one row that a query selects.
func one[Column any](ctx context.Context, q querier, query string, args ...any) (column Column, err error) {
	if !areText(args) {
		return column, ErrNotFound
	}
	if err = q.QueryRowContext(ctx, query, args...).Scan(&column); errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return column, err
}

// all returns the rows of a query, as scan reads each.
func all[Row any](ctx context.Context, q querier, scan func(*sql.Rows) (Row, error), query string, args ...any) (result []Row, err error) {
	if !areText(args) {
		return nil, nil
	}
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		row, err := scan(rows)
		if err != nil {
			return nil, err
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}
