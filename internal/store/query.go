package store

import (
	"cmp"
	"context"
	"database/sql"
	"strings"
)

// A querier is the pool of readers, a transaction, or statements on either.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// each visits the rows of a query. Strings that no row can hold match none.
func each(ctx context.Context, q querier, visit func(*sql.Rows) error, query string, args ...any) error {
	if !areText(args) {
		return nil
	}
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// all returns the rows of a query, as scan reads each.
func all[Row any](ctx context.Context, q querier, scan func(*sql.Rows) (Row, error), query string, args ...any) ([]Row, error) {
	var result []Row
	err := each(ctx, q, func(rows *sql.Rows) error {
		row, err := scan(rows)
		result = append(result, row)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return result, nil
}

// one returns the one column of a query's first row, or ErrNotFound.
func one[Column any](ctx context.Context, q querier, query string, args ...any) (column Column, err error) {
	found, err := all(ctx, q, scanColumn[Column], query, args...)
	if len(found) == 0 {
		return column, cmp.Or(err, ErrNotFound)
	}
	return found[0], nil
}

func scanColumn[Column any](rows *sql.Rows) (column Column, err error) {
	err = rows.Scan(&column)
	return column, err
}

func list(names []string) string { return strings.Join(names, ", ") }

// holders returns room for a row of any types, and the places that Scan needs.
func holders(columns int) (values, places []any) {
	values, places = make([]any, columns), make([]any, columns)
	for i := range values {
		places[i] = &values[i]
	}
	return values, places
}
