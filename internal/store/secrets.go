package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// A Secret is the place of one value of type T, which is stored as sealed JSON.
// Once it has expired it is not found.
type Secret[T any] struct{ Workspace, Server, Kind, Name string }

// name returns the name as it is stored. Clients and servers choose some, so any string must do.
func (at Secret[T]) name() string {
	const hashed = "sha256:"
	if isName(at.Name) && !strings.HasPrefix(at.Name, hashed) {
		return at.Name
	}
	return fmt.Sprintf("%s%x", hashed, sha256.Sum256([]byte(at.Name)))
}

func (at Secret[T]) binding() []byte {
	return secretBinding(at.Workspace, at.Server, at.Kind, at.name())
}

func secretBinding(workspace, server, kind, name string) []byte {
	return fmt.Appendf(nil, "secret %q %q %q %q", workspace, server, kind, name)
}

// Read returns the value, or ErrNotFound.
func (at Secret[T]) Read(ctx context.Context, s *Store) (T, error) { return at.read(ctx, s, s.readers) }

// Get is Read within a transaction.
func (at Secret[T]) Get(t *Tx) (T, error) { return at.read(t.ctx, t.store, t.tx) }

func (at Secret[T]) read(ctx context.Context, s *Store, q querier) (value T, err error) {
	sealed, err := one[string](ctx, q, `SELECT body FROM secrets
		WHERE workspace = $1 AND server = $2 AND kind = $3 AND name = $4 AND (expires_at IS NULL OR expires_at > $5)`,
		at.Workspace, at.Server, at.Kind, at.name(), time.Now().UnixMilli())
	if err != nil {
		return value, err
	}
	body, err := s.Unseal(sealed, at.binding())
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}

// Put stores the value until a time, or with the zero time for good. It also
// deletes whatever has expired.
func (at Secret[T]) Put(t *Tx, value T, expires time.Time) error {
	body, err := json.Marshal(value)
	if err == nil {
		err = t.exec(`DELETE FROM secrets WHERE expires_at <= $1`, time.Now().UnixMilli())
	}
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO secrets (workspace, server, kind, name, expires_at, body) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (workspace, server, kind, name) DO UPDATE SET expires_at = excluded.expires_at, body = excluded.body`,
		at.Workspace, at.Server, at.Kind, at.name(), sql.NullInt64{Int64: expires.UnixMilli(), Valid: !expires.IsZero()},
		t.store.Vault.Seal(body, at.binding()))
}

// Spend deletes the value, or returns ErrNotFound. Of several who try at once, one succeeds.
func (at Secret[T]) Spend(ctx context.Context, s *Store) error {
	return s.Write(ctx, func(t *Tx) error {
		if _, err := at.Get(t); err != nil {
			return err
		}
		return at.Delete(t)
	})
}

// Delete removes the value, if there is one.
func (at Secret[T]) Delete(t *Tx) error {
	return t.exec(`DELETE FROM secrets WHERE workspace = $1 AND server = $2 AND kind = $3 AND name = $4`, at.Workspace, at.Server, at.Kind, at.name())
}
