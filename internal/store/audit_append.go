package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrInDoubt means that PostgreSQL did not answer, so that it may or may not have committed.
var ErrInDoubt = errors.New("the database did not answer")

const appendJournal = `INSERT INTO audit_journal (last_id, body) VALUES ((SELECT max(last_id) FROM audit_journal) + $1, $2)`

// Append commits a journal row that owns the next ids IDs, and returns the last of them.
// Each row has a higher serial than the one before. After ErrInDoubt the same
// call may be made again, and the row is still committed only once.
func (a *Audit) Append(ctx context.Context, serial int64, ids int, body []byte) (int64, error) {
	if s := a.store; s.Shared() {
		lastID, err := one[int64](ctx, s.appends, `SELECT append_audit_once($1, $2, $3, $4, $5)`, a.Writer, s.Name, serial, ids, body)
		if refused, ok := errors.AsType[*pgconn.PgError](err); err != nil && (!ok || refused.SeverityUnlocalized != "ERROR") {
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

// AppendAudit adds a journal row that owns the next ID. Every call waits from then
// until the commit, so it should come last. If this replica freezes between the
// two, PostgreSQL ends the transaction before those calls give up.
func (t *Tx) AppendAudit(body []byte) error {
	if t.store.Shared() {
		return t.exec(`SELECT append_audit(1, $1), set_config('idle_in_transaction_session_timeout', '2s', true)`, body)
	}
	return t.exec(appendJournal, 1, body)
}
