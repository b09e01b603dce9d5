package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// A Resealer returns what a sealed value becomes under the new key.
type Resealer func(sealed string, binding []byte) string

// An AuditResealer reseals what is in the body of a workspace's block, or of a journal row.
type AuditResealer func(workspace, body string, reseal Resealer) (string, error)

// Rotated says what Rotate did.
type Rotated struct {
	// Unreadable values did not open under the old key either, and are as they were.
	Resealed, Unreadable int
	// KeySource is where the old key was. If that is a file, it now has the new
	// key, and Retired is the file that has the old one.
	KeySource, Retired string
}

// ErrNoNextKey means that the secret key is not in a file, so that Rotate cannot make up the next.
var ErrNoNextKey = errors.New("the new secret key must be given")

// Rotate seals all that is stored under the next key instead, in one transaction. If the
// key is in a file, next may be nil for a random one. No other process may have the store open.
func (p Place) Rotate(ctx context.Context, next *vault.Vault, audit AuditResealer) (done Rotated, err error) {
	p.MustExist = true
	s, err := p.Open(ctx)
	if err != nil {
		return done, err
	}
	defer s.Close()
	old := s.Vault
	done.KeySource = old.Source
	switch {
	case next == nil && !old.InFile():
		return done, ErrNoNextKey
	case next == nil:
		next = vault.Random()
	case opens(next, old.Seal(nil, checkBinding)):
		return done, errors.New("the new secret key is the one that the store has")
	}
	reseal := func(sealed string, binding []byte) string {
		data, ok := old.Unseal(sealed, binding)
		if !ok {
			done.Unreadable++
			return sealed
		}
		done.Resealed++
		return next.Seal(data, binding)
	}
	err = s.writeAlone(ctx, func(t *Tx) error {
		for _, column := range sealedColumns(reseal, audit) {
			if err := column.rewrite(t); err != nil {
				return fmt.Errorf("reseal %s: %w", column.table, err)
			}
		}
		if err := t.exec(`UPDATE secret_key_check SET sealed = $1`, next.Seal(nil, checkBinding)); err != nil || !old.InFile() {
			return err
		}
		return old.SetSuccessor(next) // on disk before the commit, for openVault to find after a crash
	})
	if err == nil && old.InFile() {
		done.Retired, err = old.Retire()
	}
	return done, err
}

// A sealedColumn has values that change with the secret key.
type sealedColumn struct {
	table, column string
	key           []string // the primary key
	also          []string // other columns that reseal is given, after the key's
	reseal        func(row []string, value string) (string, error)
}

func sealedColumns(reseal Resealer, audit AuditResealer) []sealedColumn {
	bound := func(binding func(row []string) []byte) func([]string, string) (string, error) {
		return func(row []string, value string) (string, error) { return reseal(value, binding(row)), nil }
	}
	return []sealedColumn{
		{"documents", "body", []string{"workspace", "kind", "name"}, nil, func(r []string, body string) (string, error) {
			if !strings.HasPrefix(body, `"`) {
				return body, nil
			}
			return `"` + reseal(strings.Trim(body, `"`), DocumentBinding(r[0], r[1], r[2])) + `"`, nil
		}},
		{"server_memory", "memory", []string{"fingerprint"}, nil, bound(func(r []string) []byte { return memoryBinding(r[0]) })},
		{"pins", "body", []string{"workspace", "server", "address"}, nil, bound(func(r []string) []byte { return PinsKey{r[0], r[1], r[2]}.binding() })},
		{"approvals", "body", []string{"id"}, []string{"workspace"}, bound(func(r []string) []byte { return approvalBinding(r[1], r[0]) })},
		{"secrets", "body", []string{"workspace", "server", "kind", "name"}, nil, bound(func(r []string) []byte { return secretBinding(r[0], r[1], r[2], r[3]) })},
		{"audit_journal", "body", []string{"last_id"}, nil, func(_ []string, body string) (string, error) { return audit("", body, reseal) }},
		{"audit_blocks", "body", []string{"workspace", "last_id"}, nil, func(r []string, body string) (string, error) { return audit(r[0], body, reseal) }},
	}
}

// rewrite goes through the table a few rows at a time, since one may be megabytes.
func (c sealedColumn) rewrite(t *Tx) error {
	const page = 32
	var marks []string
	for i := range c.key {
		marks = append(marks, fmt.Sprint("$", i+1))
	}
	columns := slices.Concat(c.key, c.also, []string{c.column})
	selection, key, given := `SELECT `+list(columns)+` FROM `+c.table, `(`+list(c.key)+`)`, `(`+list(marks)+`)`
	update := fmt.Sprintf(`UPDATE %s SET %s = $%d WHERE %s = %s`, c.table, c.column, len(c.key)+1, key, given)
	scan := func(rows *sql.Rows) ([]any, error) {
		values, places := holders(len(columns))
		return values, rows.Scan(places...)
	}
	return t.inBulk(func(q statements) error {
		for after, rest := []any(nil), ""; ; rest = ` WHERE ` + key + ` > ` + given {
			rows, err := all(t.ctx, q, scan, fmt.Sprint(selection, rest, ` ORDER BY `, list(c.key), ` LIMIT `, page), after...)
			if err != nil || len(rows) == 0 {
				return err
			}
			for _, row := range rows {
				after = slices.Clip(row[:len(c.key)])
				value, err := c.resealed(row)
				if err == nil && value != nil {
					err = q.exec(t.ctx, update, append(after, value)...)
				}
				if err != nil {
					return err
				}
			}
		}
	})
}

// resealed returns a row's new value, of the type that it has, or nil if it stays.
func (c sealedColumn) resealed(row []any) (any, error) {
	names := make([]string, len(row)-1)
	for i := range names {
		names[i], _ = row[i].(string) // no binding has a number
	}
	text, _ := row[len(names)].(string)
	bytes, isBytes := row[len(names)].([]byte)
	if isBytes {
		text = string(bytes)
	}
	switch value, err := c.reseal(names, text); {
	case err != nil || value == text:
		return nil, err
	case isBytes:
		return []byte(value), nil
	default:
		return value, nil
	}
}
