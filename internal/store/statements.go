package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/jackc/pgx/v5"
)

// statements runs a long series of them in the way that is cheapest for the database.
type statements interface {
	querier
	exec(ctx context.Context, query string, args ...any) error
}

// inBulk runs work that has many statements.
func (t *Tx) inBulk(work func(statements) error) error {
	if !t.store.Shared() {
		return work(&prepared{on: t.tx})
	}
	pipe := &piped{on: t.tx, tx: t}
	if err := work(pipe); err != nil {
		return err
	}
	return pipe.flush(t.ctx)
}

// prepared is for SQLite. It parses each statement once, since that costs more than running it.
type prepared struct {
	on interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	statements sync.Map // of *sql.Stmt, by query
}

func (p *prepared) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := p.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	fresh, err := p.on.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	known, raced := p.statements.LoadOrStore(query, fresh)
	if raced {
		fresh.Close()
	}
	return known.(*sql.Stmt), nil
}

func (p *prepared) close() (err error) {
	for _, statement := range p.statements.Range {
		err = errors.Join(err, statement.(*sql.Stmt).Close())
	}
	return err
}

func (p *prepared) exec(ctx context.Context, query string, args ...any) error {
	statement, err := p.statement(ctx, query)
	if err == nil {
		_, err = statement.ExecContext(ctx, args...)
	}
	return err
}

func (p *prepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := p.statement(ctx, query)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	// These queries are short, and watching a context takes two goroutines each.
	return statement.Query(args...)
}

// piped is for PostgreSQL, where the round trip is what costs. It holds writes
// back, and sends them together before the next read. So their errors come late.
type piped struct {
	on   querier
	tx   *Tx // nil if it only reads
	held pgx.Batch
}

func (p *piped) exec(ctx context.Context, query string, args ...any) error {
	p.held.Queue(query, args...)
	if p.held.Len() < 256 {
		return nil
	}
	return p.flush(ctx)
}

func (p *piped) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := p.flush(ctx); err != nil {
		return nil, err
	}
	return p.on.QueryContext(ctx, query, args...)
}

func (p *piped) flush(ctx context.Context) error {
	if p.held.Len() == 0 {
		return nil
	}
	batch := p.held
	p.held = pgx.Batch{}
	ctx = deadlines{}.start(ctx)
	defer deadlines{}.end(ctx)
	return p.tx.raw(func(conn *pgx.Conn) error { return conn.SendBatch(ctx, &batch).Close() })
}
