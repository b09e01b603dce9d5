package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// A Document is one thing that an administrator has set up.
type Document struct {
	Workspace, Kind, Name string
	Version               int64  // above that of every earlier write
	Body                  []byte // JSON; nil once it is deleted
}

// DocumentBinding is that of a sealed document, whose body is the seal as a JSON string.
func DocumentBinding(workspace, kind, name string) []byte {
	return fmt.Appendf(nil, "document %q %q %q", workspace, kind, name)
}

// DocumentsAfter returns the documents written since a version, oldest first.
func (s *Store) DocumentsAfter(ctx context.Context, version int64) ([]Document, error) {
	return all(ctx, s.readers, func(rows *sql.Rows) (d Document, err error) {
		err = rows.Scan(&d.Workspace, &d.Kind, &d.Name, &d.Version, &d.Body)
		return d, err
	}, `SELECT workspace, kind, name, version, body FROM documents WHERE version > $1 ORDER BY version`, version)
}

// WorkspacesWithout returns those whose document of a kind has been deleted.
func (s *Store) WorkspacesWithout(ctx context.Context, kind string) ([]string, error) {
	return all(ctx, s.readers, scanColumn[string], `SELECT workspace FROM documents WHERE kind = $1 AND body IS NULL`, kind)
}

// Version returns that of the latest document.
func (t *Tx) Version() (int64, error) {
	return one[int64](t.ctx, t.tx, `SELECT coalesce(max(version), 0) FROM documents`)
}

// Put writes a document, or deletes it if body is nil.
func (t *Tx) Put(workspace, kind, name string, body []byte) error {
	if !CanBeWorkspace(workspace) || !isName(name) {
		return errNotText
	}
	return t.exec(`INSERT INTO documents (workspace, kind, name, version, body)
		VALUES ($1, $2, $3, (SELECT coalesce(max(version), 0) + 1 FROM documents), $4)
		ON CONFLICT (workspace, kind, name) DO UPDATE SET version = excluded.version, body = excluded.body`,
		workspace, kind, name, sql.NullString{String: string(body), Valid: body != nil})
}

// ForgetWorkspace deletes a workspace's servers' memory and pins, its held calls,
// and its documents but for those of one kind.
func (t *Tx) ForgetWorkspace(workspace, keep string) error {
	documents, err := all(t.ctx, t.tx, func(rows *sql.Rows) (d Document, err error) {
		err = rows.Scan(&d.Kind, &d.Name)
		return d, err
	}, `SELECT kind, name FROM documents WHERE workspace = $1 AND kind <> $2 AND body IS NOT NULL`, workspace, keep)
	for _, d := range documents {
		err = errors.Join(err, t.Put(workspace, d.Kind, d.Name, nil))
	}
	for _, table := range []string{"server_memory", "pins", "approvals", "secrets"} {
		err = errors.Join(err, t.exec(`DELETE FROM `+table+` WHERE workspace = $1`, workspace))
	}
	return err
}
