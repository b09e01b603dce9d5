package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// Moved says what Move did.
type Moved struct {
	Rows int64
	// KeySource is where the secret key is, which the new store needs too.
	KeySource string
}

// Move copies the SQLite store of a place into its PostgreSQL, which must be empty,
// in one transaction. No other process may have either open.
func (p Place) Move(ctx context.Context) (moved Moved, err error) {
	if _, err := parseURL(p.Database); err != nil {
		return moved, err
	}
	from, err := Place{Dir: p.Dir, Vault: p.Vault, MustExist: true}.Open(ctx)
	if err != nil {
		return moved, err
	}
	defer from.Close()
	if err := from.haveFileAlone(); err != nil {
		return moved, fmt.Errorf("%s: %w", from.dir, err)
	}
	// SQLite's own list, so that no table can be forgotten.
	tables, err := all(ctx, from.readers, scanColumn[string], `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> $1`, sqliteDialect.versions)
	if err != nil {
		return moved, err
	}
	to, err := Place{Database: p.Database, Vault: from.Vault}.Open(ctx)
	if err != nil {
		return moved, err
	}
	defer to.Close()
	moved.KeySource = from.Vault.Source
	err = to.writeAlone(ctx, func(t *Tx) error {
		// These two rows are all that a new store has.
		if err := t.exec(`DELETE FROM secret_key_check; DELETE FROM audit_journal WHERE last_id = 0`); err != nil {
			return err
		}
		for _, table := range tables {
			if used, err := one[bool](t.ctx, t.tx, `SELECT EXISTS (SELECT FROM `+table+`)`); err != nil {
				return err
			} else if used {
				return fmt.Errorf("it is not empty, but has rows in %s; name a new database or schema", table)
			}
		}
		for _, table := range tables {
			err := t.raw(func(conn *pgx.Conn) error {
				n, err := copyTable(t.ctx, from.readers, conn, table)
				moved.Rows += n
				return err
			})
			if err != nil {
				return fmt.Errorf("copy %s: %w", table, err)
			}
		}
		return nil
	})
	if err != nil {
		return Moved{}, fmt.Errorf("the database %q: %w", to.postgres.Database, err)
	}
	return moved, nil
}

// copyTable streams a table's rows.
func copyTable(ctx context.Context, from *sql.DB, to *pgx.Conn, table string) (int64, error) {
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	target, err := to.Prepare(ctx, "", `SELECT `+list(columns)+` FROM `+table)
	if err != nil {
		return 0, err
	}
	values, places := holders(len(columns))
	n, err := to.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(places...)
		for i, value := range values {
			if text, ok := value.(string); ok && target.Fields[i].DataTypeOID == pgtype.ByteaOID {
				values[i] = []byte(text)
			} else if bytes, ok := value.([]byte); ok && bytes == nil { // which would be NULL
				values[i] = []byte{}
			}
		}
		return slices.Clone(values), err
	}))
	if err == nil {
		_, err = to.Exec(ctx, `ANALYZE `+table) // or the first searches would be planned for an empty one
	}
	return n, err
}
