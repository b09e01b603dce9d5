package store

import (
	"context"
	"database/sql"
	"time"
)

// An AuditRow is one record.
type AuditRow struct {
	ID   int64
	Body []byte
}

// SaveAudit adds a record, or replaces the one with a given ID.
func (t *Tx) SaveAudit(id int64, workspace string, at time.Time, body []byte) (int64, error) {
	if id != 0 {
		return id, t.exec(`UPDATE audit SET body = $1 WHERE id = $2`, body, id)
	}
	return one[int64](t.ctx, t.tx, `INSERT INTO audit (workspace, at, body) VALUES ($1, $2, $3) RETURNING id`, workspace, at.UnixMicro(), body)
}

// Audit returns a workspace's records.
func (s *Store) Audit(ctx context.Context, workspace string) ([]AuditRow, error) {
	return all(ctx, s.readers, func(rows *sql.Rows) (r AuditRow, err error) {
		err = rows.Scan(&r.ID, &r.Body)
		return r, err
	}, `SELECT id, body FROM audit WHERE workspace = $1 ORDER BY id`, workspace)
}

// PruneAudit deletes old records.
func (s *Store) PruneAudit(ctx context.Context, workspace string, before time.Time) (int, error) {
	result, err := s.db.ExecContext(ctx, `DELETE FROM audit WHERE workspace = $1 AND at < $2`, workspace, before.UnixMicro())
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}
