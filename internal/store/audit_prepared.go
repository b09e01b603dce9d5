package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"
)

// prepared parses each statement once, since that costs more than running it.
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

func (p *prepared) exec(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

// scan reads a query's one row into columns, which stay as they are if it has none.
func (p *prepared) scan(ctx context.Context, columns []any, query string, args ...any) error {
	_, err := selectAll(ctx, p, func(rows *sql.Rows) (struct{}, error) { return struct{}{}, rows.Scan(columns...) }, query, args...)
	return err
}

// selectAll is like all, with a prepared statement.
func selectAll[Row any](ctx context.Context, p *prepared, scan func(*sql.Rows) (Row, error), query string, args ...any) ([]Row, error) {
	statement, err := p.statement(ctx, query)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	// These queries are short, and watching a context takes two goroutines each.
	rows, err := statement.Query(args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var result []Row
	for err == nil && rows.Next() {
		var row Row
		row, err = scan(rows)
		result = append(result, row)
	}
	return result, cmp.Or(err, rows.Err())
}
