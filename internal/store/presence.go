package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A Presence is a replica's place among the others. It lasts as long as its two
// connections, one for reading letters and one for posting them, each of which
// serves one goroutine. After any error it must be closed.
type Presence struct {
	// Life is different each time that a replica attends.
	Life int64

	name    string
	in, out *pgx.Conn
}

// A Letter is for one replica. A label that is not "" lets it be recalled.
type Letter struct {
	To, Label string
	Body      []byte
}

const presentReplicas = `SELECT split_part(application_name, ' ', 2) AS name, pid FROM pg_stat_activity
	WHERE datname = current_database() AND application_name LIKE '` + application + `% present'`

// Attend makes this replica known to the others. The store must be Shared.
func (s *Store) Attend(ctx context.Context) (p *Presence, err error) {
	p = &Presence{name: s.Name}
	if p.out, err = pgx.ConnectConfig(ctx, s.postgres); err != nil {
		return nil, err
	}
	if p.in, err = pgx.ConnectConfig(ctx, s.postgres); err != nil {
		return nil, errors.Join(err, p.out.Close(ctx))
	}
	// A life that PostgreSQL has not yet seen end must not be taken for this one.
	// Every connection's keepalives end it if the machine vanishes, and this timeout does if the process freezes.
	// Only a plain index scan learns which letters are gone. Any other reads them all again until the next vacuum.
	_, err = p.in.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM (`+presentReplicas+`) AS present WHERE name = '`+s.Name+`';
		SET idle_session_timeout = '15s';
		SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
		LISTEN "`+s.Name+`"; SET application_name = '`+application+s.Name+` present'`)
	if err == nil {
		err = p.in.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&p.Life)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close ends the presence.
func (p *Presence) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = p.in.Close(ctx), p.out.Close(ctx) // each closes its socket whatever happens
}

// Replicas returns the Life of each that is present, by name. It uses the
// connection for reading, so that no other query can hold it up.
func (p *Presence) Replicas(ctx context.Context) (map[string]int64, error) {
	var name string
	var life int64
	lives := map[string]int64{}
	rows, _ := p.in.Query(ctx, presentReplicas) // its error is that of the rows
	_, err := pgx.ForEachRow(rows, []any{&name, &life}, func() error {
		lives[name] = life
		return nil
	})
	return lives, err
}

// LifeOf returns a replica's, or 0 if it is absent.
func (s *Store) LifeOf(ctx context.Context, replica string) (int64, error) {
	if !isName(replica) { // a client can make one up
		return 0, nil
	}
	return one[int64](ctx, s.readers, `SELECT coalesce(max(pid), 0) FROM (`+presentReplicas+`) AS present WHERE name = $1`, replica)
}

// Await returns when a letter may have come, or after a time.
func (p *Presence) Await(ctx context.Context, most time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, most)
	defer cancel()
	if _, err := p.in.WaitForNotification(limited); err != nil {
		if pgconn.Timeout(err) && ctx.Err() == nil {
			return nil
		}
		return err
	}
	cancel() // so that it takes only those that have come already, which need no turn of their own
	for {
		if n, _ := p.in.WaitForNotification(limited); n == nil {
			return nil
		}
	}
}

// Take returns the letters that have come, in order, and deletes them. It stops
// once it has so many bytes, and then reports that there may be more.
func (p *Presence) Take(ctx context.Context, bytes int) (letters [][]byte, more bool, err error) {
	rows, _ := p.in.Query(ctx, `WITH
		waiting AS (SELECT ctid, sum(length(body)) OVER (ORDER BY id) - length(body) AS ahead FROM letters WHERE recipient = $1),
		taken AS (DELETE FROM letters WHERE ctid = ANY(ARRAY(SELECT ctid FROM waiting WHERE ahead < $2)) RETURNING id, body)
		SELECT body FROM taken ORDER BY id`, p.name, bytes) // its error is that of the rows
	letters, err = pgx.CollectRows(rows, pgx.RowTo[[]byte])
	for _, body := range letters {
		bytes -= len(body)
	}
	return letters, bytes <= 0, err
}

// Post sends letters, in order.
func (p *Presence) Post(ctx context.Context, letters []Letter) error {
	var to, labels []string
	var bodies [][]byte
	for _, l := range letters {
		to, labels, bodies = append(to, l.To), append(labels, l.Label), append(bodies, l.Body)
	}
	_, err := p.out.Exec(ctx, `WITH posted AS (
		INSERT INTO letters (recipient, label, body) SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[]) RETURNING recipient)
		SELECT pg_notify(recipient, '') FROM posted GROUP BY recipient`, to, labels, bodies)
	return err
}

// Recall takes a letter back, and reports whether it did, which proves that it was
// never read. After an error it may have done either.
func (s *Store) Recall(ctx context.Context, to, label string) (bool, error) {
	return one[bool](ctx, s.readers, `WITH recalled AS (DELETE FROM letters WHERE recipient = $1 AND label = $2 RETURNING id)
		SELECT count(*) > 0 FROM recalled`, to, label)
}
