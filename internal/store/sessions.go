package store

import (
	"context"
	"time"
)

// Session returns the JSON state of a caller's session.
func (s *Store) Session(ctx context.Context, id, caller string) ([]byte, error) {
	return one[[]byte](ctx, s.readers, `SELECT state FROM sessions WHERE id_hash = $1 AND caller = $2`, hashOf(id), caller)
}

// SaveSession stores a session's JSON state, and counts as a use of it.
func (s *Store) SaveSession(ctx context.Context, id, caller string, state []byte) error {
	return s.exec(ctx, `INSERT INTO sessions (id_hash, caller, state, seen_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id_hash) DO UPDATE SET state = excluded.state, seen_at = excluded.seen_at`,
		hashOf(id), caller, state, time.Now().Unix())
}

// DeleteSession removes a session.
func (s *Store) DeleteSession(ctx context.Context, id string) error {
	return s.exec(ctx, `DELETE FROM sessions WHERE id_hash = $1`, hashOf(id))
}

// PruneSessions removes the sessions last used before a time, and all but each
// caller's most recent ones.
func (s *Store) PruneSessions(ctx context.Context, before time.Time, keepPerCaller int) error {
	return s.exec(ctx, `DELETE FROM sessions WHERE seen_at < $1 OR id_hash IN (
		SELECT id_hash FROM (
			SELECT id_hash, row_number() OVER (PARTITION BY caller ORDER BY seen_at DESC) AS place FROM sessions
		) AS ranked WHERE place > $2)`, before.Unix(), keepPerCaller)
}
