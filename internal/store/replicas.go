package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"
)

// What follows is for a Shared store only.

func hashOf(name string) []byte {
	hash := sha256.Sum256([]byte(name))
	return hash[:]
}

// Home returns the replica that holds something, or "".
func (s *Store) Home(ctx context.Context, name string) (string, error) {
	replica, err := one[string](ctx, s.readers, `SELECT replica FROM homes WHERE name = $1`, hashOf(name))
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return replica, err
}

// ClaimHome makes this replica the one that holds something, if none does or the
// given one does. It returns the one that holds it then.
func (s *Store) ClaimHome(ctx context.Context, name, from string) (string, error) {
	return one[string](ctx, s.readers, `INSERT INTO homes (name, replica) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET replica = CASE homes.replica WHEN $3 THEN $2 ELSE homes.replica END
		RETURNING replica`, hashOf(name), s.Name, from)
}

// ReleaseHome gives up one thing that this replica holds.
func (s *Store) ReleaseHome(ctx context.Context, name string) error {
	_, err := s.readers.ExecContext(ctx, `DELETE FROM homes WHERE name = $1 AND replica = $2`, hashOf(name), s.Name)
	return err
}

// ReleaseHomes gives up all of them.
func (s *Store) ReleaseHomes(ctx context.Context) error {
	_, err := s.readers.ExecContext(ctx, `DELETE FROM homes WHERE replica = $1`, s.Name)
	return err
}

// Tidy deletes what dead replicas held or never read, and the full buckets.
func (p *Presence) Tidy(ctx context.Context) error {
	_, err := p.in.Exec(ctx, `WITH
		homes AS (DELETE FROM homes WHERE replica NOT IN (SELECT name FROM (`+presentReplicas+`) AS present)),
		rates AS (DELETE FROM rates WHERE due < extract(epoch FROM now()))
		DELETE FROM letters WHERE sent_at < now() - interval '5 minutes'`)
	return err
}

// Draw takes up to want tokens from a bucket that holds size, and fills in a period.
// If it is empty, wait says when it will have one.
func (s *Store) Draw(ctx context.Context, bucket string, size int, period time.Duration, want int) (got int, wait time.Duration, err error) {
	var ahead float64
	err = s.readers.QueryRowContext(ctx, `WITH
		t AS (SELECT extract(epoch FROM now())::numeric AS now, trunc($2::numeric / $3::bigint, 15) AS step)
		INSERT INTO rates (name, due, granted) SELECT $1, now + step * $4::bigint, $4 FROM t
		ON CONFLICT (name) DO UPDATE SET (due, granted) = (
			SELECT start + step * n, n FROM t, greatest(rates.due, now) AS start,
				greatest(least($4, floor((now + $2 - start) / step)), 0) AS n)
		RETURNING granted, (SELECT due + step - $2 - now FROM t)::float8`,
		hashOf(bucket), period.Seconds(), size, want).Scan(&got, &ahead)
	return got, time.Duration(ahead * float64(time.Second)), err
}
