package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"

	"modernc.org/sqlite"
)

// Audit reads the audit tables and appends to the journal. No method holds a
// connection once it has returned.
type Audit struct {
	auditQueries
	store  *Store
	writer *prepared
}

// An AuditTx rearranges the audit tables within a transaction.
type AuditTx struct{ auditQueries }

type auditQueries struct{ q *prepared }

// A JournalRow is one commit. It owns the IDs after the previous row's, up to LastID.
type JournalRow struct {
	LastID int64
	Body   string
}

// A Block holds records of one workspace, none with an ID above LastID.
type Block struct {
	LastID int64
	Body   string
}

// A NewBlock has the records from FirstID to LastID, timed from Earliest to Latest.
type NewBlock struct {
	FirstID, LastID, Earliest, Latest int64
	Body                              []byte
}

// Summary is the chunk of a term's posting that speaks of all its chunks.
const Summary = -1

// A Posting says which records in a chunk of the IDs have a term.
type Posting struct {
	Term   string
	Chunk  int64
	Bitmap []byte
}

// Audit returns the audit tables. Close them before the store.
func (s *Store) Audit() *Audit {
	// As durable as fsync, and cheaper, since it leaves out the file's timestamps.
	sqlite.Fdatasync(true) //nolint:errcheck // a system without it keeps fsync
	return &Audit{auditQueries{&prepared{on: s.readers}}, s, &prepared{on: s.db}}
}

// Close frees the prepared statements.
func (a *Audit) Close() error { return errors.Join(a.q.close(), a.writer.close()) }

const appendJournal = `INSERT INTO audit_journal (last_id, body) VALUES ((SELECT max(last_id) FROM audit_journal) + $1, $2)`

// Append commits a journal row that owns the next ids IDs, and returns the last of them.
func (a *Audit) Append(ctx context.Context, ids int, body []byte) (int64, error) {
	if a.store.Shared() {
		return one[int64](ctx, a.store.db, `SELECT append_audit($1, $2)`, ids, body)
	}
	result, err := a.writer.exec(ctx, appendJournal, ids, body)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// AppendAudit adds a journal row that owns the next ID.
func (t *Tx) AppendAudit(body []byte) error { return t.exec(appendJournal, 1, body) }

// Write runs change in a transaction.
func (a *Audit) Write(ctx context.Context, change func(AuditTx) error) error {
	return a.store.Write(ctx, func(t *Tx) error { return change(AuditTx{auditQueries{&prepared{on: t.tx}}}) })
}

// Journal returns the whole journal in order. It has at least one row.
func (a auditQueries) Journal(ctx context.Context) ([]JournalRow, error) {
	return selectAll(ctx, a.q, func(rows *sql.Rows) (r JournalRow, err error) {
		err = rows.Scan(&r.LastID, &r.Body)
		return r, err
	}, `SELECT last_id, body FROM audit_journal ORDER BY last_id`)
}

// Block returns the first block that ends at or after an ID, or else an empty one.
func (a auditQueries) Block(ctx context.Context, workspace string, id int64) (b Block, err error) {
	err = a.q.scan(ctx, []any{&b.LastID, &b.Body}, `SELECT last_id, body FROM audit_blocks
		WHERE workspace = $1 AND last_id >= $2 ORDER BY last_id LIMIT 1`, workspace, id)
	return b, err
}

// LastBlock returns a workspace's last block, or else an empty one.
func (a auditQueries) LastBlock(ctx context.Context, workspace string) (b Block, err error) {
	err = a.q.scan(ctx, []any{&b.LastID, &b.Body}, `SELECT last_id, body FROM audit_blocks
		WHERE workspace = $1 ORDER BY last_id DESC LIMIT 1`, workspace)
	return b, err
}

// FirstSince returns an ID below which no block has a record from that time or later.
func (a auditQueries) FirstSince(ctx context.Context, workspace string, since int64) (int64, error) {
	id := int64(math.MaxInt64)
	err := a.q.scan(ctx, []any{&id}, `SELECT first_id FROM audit_blocks
		WHERE workspace = $1 AND latest >= $2 ORDER BY latest, first_id LIMIT 1`, workspace, since)
	return id, err
}

// LastBefore returns an ID above which no block has a record from before that time.
func (a auditQueries) LastBefore(ctx context.Context, workspace string, until int64) (id int64, err error) {
	err = a.q.scan(ctx, []any{&id}, `SELECT last_id FROM audit_blocks
		WHERE workspace = $1 AND earliest < $2 ORDER BY earliest DESC, last_id DESC LIMIT 1`, workspace, until)
	return id, err
}

// EachPosting visits the postings of some terms in a range of chunks, in any
// order. A bitmap is valid only during its visit.
func (a auditQueries) EachPosting(ctx context.Context, workspace string, terms []string, first, last int64, visit func(chunk int64, bitmap []byte) error) error {
	args, marks := []any{workspace, first, last}, []string{}
	for _, term := range terms {
		args = append(args, term)
		marks = append(marks, fmt.Sprint("$", len(args)))
	}
	var bitmap sql.RawBytes
	_, err := selectAll(ctx, a.q, func(rows *sql.Rows) (chunk int64, err error) {
		if err = rows.Scan(&chunk, &bitmap); err != nil {
			return 0, err
		}
		return chunk, visit(chunk, bitmap)
	}, `SELECT chunk, bitmap FROM audit_postings
		WHERE workspace = $1 AND chunk BETWEEN $2 AND $3 AND term IN (`+strings.Join(marks, ", ")+`)`, args...)
	return err
}

// ClearJournal empties the journal, and leaves the row of lastID as its mark.
func (t AuditTx) ClearJournal(ctx context.Context, lastID int64) error {
	if _, err := t.q.exec(ctx, `DELETE FROM audit_journal`); err != nil {
		return err
	}
	_, err := t.q.exec(ctx, `INSERT INTO audit_journal (last_id, body) VALUES ($1, $2)`, lastID, []byte{})
	return err
}

// AddBlocks stores one or more blocks after all the workspace's others. It widens
// their time bounds, and those of the others, so that both rise with the IDs.
func (t AuditTx) AddBlocks(ctx context.Context, workspace string, blocks []NewBlock) error {
	for i := len(blocks) - 1; i > 0; i-- {
		blocks[i-1].Earliest = min(blocks[i-1].Earliest, blocks[i].Earliest)
	}
	if _, err := t.q.exec(ctx, `UPDATE audit_blocks SET earliest = $2 WHERE workspace = $1 AND earliest > $2`, workspace, blocks[0].Earliest); err != nil {
		return err
	}
	latest := int64(math.MinInt64)
	if err := t.q.scan(ctx, []any{&latest}, `SELECT latest FROM audit_blocks WHERE workspace = $1 ORDER BY latest DESC LIMIT 1`, workspace); err != nil {
		return err
	}
	for _, b := range blocks {
		latest = max(latest, b.Latest)
		if _, err := t.q.exec(ctx, `INSERT INTO audit_blocks (workspace, first_id, last_id, earliest, latest, body) VALUES ($1, $2, $3, $4, $5, $6)`,
			workspace, b.FirstID, b.LastID, b.Earliest, latest, b.Body); err != nil {
			return err
		}
	}
	return nil
}

// SetBlock replaces a block's body. An empty body deletes the block.
func (t AuditTx) SetBlock(ctx context.Context, workspace string, lastID int64, body []byte) (err error) {
	if len(body) == 0 {
		_, err = t.q.exec(ctx, `DELETE FROM audit_blocks WHERE workspace = $1 AND last_id = $2`, workspace, lastID)
	} else {
		_, err = t.q.exec(ctx, `UPDATE audit_blocks SET body = $3 WHERE workspace = $1 AND last_id = $2`, workspace, lastID, body)
	}
	return err
}

// Bitmap returns a posting's bitmap, or nil.
func (t AuditTx) Bitmap(ctx context.Context, workspace, term string, chunk int64) (bitmap []byte, err error) {
	err = t.q.scan(ctx, []any{&bitmap}, `SELECT bitmap FROM audit_postings WHERE workspace = $1 AND term = $2 AND chunk = $3`, workspace, term, chunk)
	return bitmap, err
}

// SetPosting stores a posting. An empty bitmap deletes it, and with a term's
// last chunk goes its summary.
func (t AuditTx) SetPosting(ctx context.Context, workspace string, p Posting) (err error) {
	if len(p.Bitmap) == 0 {
		_, err = t.q.exec(ctx, `DELETE FROM audit_postings WHERE workspace = $1 AND term = $2 AND (chunk = $3 OR NOT EXISTS (
			SELECT 1 FROM audit_postings WHERE workspace = $1 AND term = $2 AND chunk >= 0 AND chunk <> $3))`, workspace, p.Term, p.Chunk)
	} else {
		_, err = t.q.exec(ctx, `INSERT INTO audit_postings (workspace, term, chunk, bitmap) VALUES ($1, $2, $3, $4)
			ON CONFLICT (workspace, term, chunk) DO UPDATE SET bitmap = excluded.bitmap`, workspace, p.Term, p.Chunk, p.Bitmap)
	}
	return err
}
