package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5/pgconn"
)

// A JournalRow is one commit. It owns the IDs after the previous row's, up to LastID.
type JournalRow struct {
	LastID int64
	Body   string
}

// ErrInDoubt means that PostgreSQL did not answer, so that it may or may not have committed.
var ErrInDoubt = errors.New("the database did not answer")

const appendJournal = `INSERT INTO audit_journal (last_id, body) VALUES ((SELECT max(last_id) FROM audit_journal) + $1, $2)`

// Append commits a journal row that owns the next ids IDs, and returns the last of them.
// Each row has a higher serial than the one before. After ErrInDoubt the same
// call may be made again, and the row is still committed only once.
func (a *Audit) Append(ctx context.Context, serial int64, ids int, body []byte) (int64, error) {
	if a.store.Shared() {
		lastID, err := one[int64](ctx, a.store.appends, `SELECT append_audit_once($1, $2, $3, $4, $5)`, a.Writer, a.store.Name, serial, ids, body)
		if err != nil && !rolledBack(err) {
			err = fmt.Errorf("%w: %w", ErrInDoubt, err)
		}
		return lastID, err
	}
	statement, err := a.appends.statement(ctx, appendJournal)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(ctx, ids, body)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// rolledBack reports whether PostgreSQL has said that a statement had no effect.
func rolledBack(err error) bool {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refused.SeverityUnlocalized == "ERROR"
}

// AppendAudit adds a journal row that owns the next ID. Every call waits from then
// until the commit, so it should come last. If this replica freezes between the
// two, PostgreSQL ends the transaction before those calls give up.
func (t *Tx) AppendAudit(body []byte) error {
	if t.store.Shared() {
		return t.exec(`SELECT append_audit(1, $1), set_config('idle_in_transaction_session_timeout', '2s', true)`, body)
	}
	return t.exec(appendJournal, 1, body)
}

// Journal returns the whole journal in order. Its first row is an empty mark.
func (a auditQueries) Journal(ctx context.Context) ([]JournalRow, error) {
	return a.JournalRange(ctx, -1, math.MaxInt64)
}

// JournalRange returns, in order, the rows after one ID and up to another.
func (a auditQueries) JournalRange(ctx context.Context, after, last int64) ([]JournalRow, error) {
	return all(ctx, a.q, func(rows *sql.Rows) (r JournalRow, err error) {
		err = rows.Scan(&r.LastID, &r.Body)
		return r, err
	}, `SELECT last_id, body FROM audit_journal WHERE last_id > $1 AND last_id <= $2 ORDER BY last_id`, after, last)
}

// JournalPages divides the journal into pages of whole rows, each of which ends
// once it has size bytes. It returns the mark's ID, and then each page's last.
func (t AuditTx) JournalPages(ctx context.Context, size int) ([]int64, error) {
	var ends []int64
	var id int64
	var length, room int
	err := each(ctx, t.q, func(rows *sql.Rows) error {
		if err := rows.Scan(&id, &length); err != nil {
			return err
		}
		switch {
		case ends == nil:
			ends = []int64{id}
		case room <= 0:
			ends, room = append(ends, id), size-length
		default:
			ends[len(ends)-1], room = id, room-length
		}
		return nil
	}, `SELECT last_id, octet_length(body) FROM audit_journal ORDER BY last_id`)
	return ends, err
}

// ClearJournal removes the rows up to lastID, and leaves an empty one as their mark.
func (t AuditTx) ClearJournal(ctx context.Context, lastID int64) error {
	if err := t.q.exec(ctx, `DELETE FROM audit_journal WHERE last_id <= $1`, lastID); err != nil {
		return err
	}
	return t.q.exec(ctx, `INSERT INTO audit_journal (last_id, body) VALUES ($1, $2)`, lastID, []byte{})
}
