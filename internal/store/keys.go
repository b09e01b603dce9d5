package store

import (
	"context"
	"time"
)

// A Key is what is kept of a bearer key. The key itself is not.
type Key struct {
	ID      string
	Name    string
	Role    string
	Hash    []byte
	Created time.Time
	Revoked bool
}

// AddKey stores a new key.
func (s *Store) AddKey(ctx context.Context, k Key) error {
	return s.exec(ctx, `INSERT INTO keys (id, name, role, hash, created_at) VALUES ($1, $2, $3, $4, $5)`,
		k.ID, k.Name, k.Role, k.Hash, k.Created.Unix())
}

// RevokeKey marks a key as revoked.
func (s *Store) RevokeKey(ctx context.Context, id string) error {
	return s.exec(ctx, `UPDATE keys SET revoked_at = $1 WHERE id = $2`, time.Now().Unix(), id)
}

// Keys returns every key, revoked ones included.
func (s *Store) Keys(ctx context.Context) ([]Key, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT id, name, role, hash, created_at, revoked_at IS NOT NULL FROM keys`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var keys []Key
	for rows.Next() {
		var k Key
		var created int64
		if err := rows.Scan(&k.ID, &k.Name, &k.Role, &k.Hash, &created, &k.Revoked); err != nil {
			return nil, err
		}
		k.Created = time.Unix(created, 0).UTC()
		keys = append(keys, k)
	}
	return keys, rows.Err()
}
