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
	// Writer tells this one from all others that append.
	Writer string

	store          *Store
	reads, appends *prepared
}

// An AuditTx rearranges the audit tables within a transaction.
type AuditTx struct{ auditQueries }

type auditQueries struct{ q statements }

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
	a := &Audit{Writer: newName(), store: s, reads: &prepared{on: s.readers}, appends: &prepared{on: s.appends}}
	a.q = a.reads
	if s.Shared() {
		a.q = &piped{on: s.readers}
	}
	return a
}

// Close frees the prepared statements.
func (a *Audit) Close() error { return errors.Join(a.reads.close(), a.appends.close()) }

// WritesAside reports whether appends go on during a Write.
func (a *Audit) WritesAside() bool { return a.store.Shared() }

// Write runs change in a transaction. Only one such runs at a time, in any process.
func (a *Audit) Write(ctx context.Context, change func(AuditTx) error) error {
	return a.store.write(ctx, a.store.folds, "audit_blocks", func(t *Tx) error {
		return t.inBulk(func(q statements) error { return change(AuditTx{auditQueries{q}}) })
	})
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
	err = a.scan(ctx, []any{&b.LastID, &b.Body}, `SELECT last_id, body FROM audit_blocks
		WHERE workspace = $1 AND last_id >= $2 ORDER BY last_id LIMIT 1`, workspace, id)
	return b, err
}

// LastBlock returns a workspace's last block, or else an empty one.
func (a auditQueries) LastBlock(ctx context.Context, workspace string) (b Block, err error) {
	err = a.scan(ctx, []any{&b.LastID, &b.Body}, `SELECT last_id, body FROM audit_blocks
		WHERE workspace = $1 ORDER BY last_id DESC LIMIT 1`, workspace)
	return b, err
}

// FirstSince returns an ID below which no block has a record from that time or later.
func (a auditQueries) FirstSince(ctx context.Context, workspace string, since int64) (int64, error) {
	id := int64(math.MaxInt64)
	err := a.scan(ctx, []any{&id}, `SELECT first_id FROM audit_blocks
		WHERE workspace = $1 AND latest >= $2 ORDER BY latest, first_id LIMIT 1`, workspace, since)
	return id, err
}

// LastBefore returns an ID above which no block has a record from before that time.
func (a auditQueries) LastBefore(ctx context.Context, workspace string, until int64) (id int64, err error) {
	err = a.scan(ctx, []any{&id}, `SELECT last_id FROM audit_blocks
		WHERE workspace = $1 AND earliest < $2 ORDER BY earliest DESC, last_id DESC LIMIT 1`, workspace, until)
	return id, err
}

// EachPosting visits the postings of some terms in a range of chunks, in any
// order. A bitmap is valid only during its visit.
func (a auditQueries) EachPosting(ctx context.Context, workspace string, terms []string, first, last int64, visit func(Posting) error) error {
	args, marks := []any{workspace, first, last}, []string{}
	for _, term := range terms {
		args = append(args, term)
		marks = append(marks, fmt.Sprint("$", len(args)))
	}
	var p Posting
	_, err := selectAll(ctx, a.q, func(rows *sql.Rows) (_ struct{}, err error) {
		if err = rows.Scan(&p.Term, &p.Chunk, (*sql.RawBytes)(&p.Bitmap)); err == nil {
			err = visit(p)
		}
		return struct{}{}, err
	}, `SELECT term, chunk, bitmap FROM audit_postings
		WHERE workspace = $1 AND chunk BETWEEN $2 AND $3 AND term IN (`+strings.Join(marks, ", ")+`)`, args...)
	return err
}

// ClearJournal removes the rows up to lastID, and leaves an empty one as their mark.
func (t AuditTx) ClearJournal(ctx context.Context, lastID int64) error {
	if err := t.q.exec(ctx, `DELETE FROM audit_journal WHERE last_id <= $1`, lastID); err != nil {
		return err
	}
	return t.q.exec(ctx, `INSERT INTO audit_journal (last_id, body) VALUES ($1, $2)`, lastID, []byte{})
}

// AddBlocks stores one or more blocks after all the workspace's others. It widens
// their time bounds, and those of the others, so that both rise with the IDs.
func (t AuditTx) AddBlocks(ctx context.Context, workspace string, blocks []NewBlock) error {
	for i := len(blocks) - 1; i > 0; i-- {
		blocks[i-1].Earliest = min(blocks[i-1].Earliest, blocks[i].Earliest)
	}
	if err := t.q.exec(ctx, `UPDATE audit_blocks SET earliest = $2 WHERE workspace = $1 AND earliest > $2`, workspace, blocks[0].Earliest); err != nil {
		return err
	}
	latest := int64(math.MinInt64)
	if err := t.scan(ctx, []any{&latest}, `SELECT latest FROM audit_blocks WHERE workspace = $1 ORDER BY latest DESC LIMIT 1`, workspace); err != nil {
		return err
	}
	for _, b := range blocks {
		latest = max(latest, b.Latest)
		if err := t.q.exec(ctx, `INSERT INTO audit_blocks (workspace, first_id, last_id, earliest, latest, body) VALUES ($1, $2, $3, $4, $5, $6)`,
			workspace, b.FirstID, b.LastID, b.Earliest, latest, b.Body); err != nil {
			return err
		}
	}
	return nil
}

// SetBlock replaces a block's body. An empty body deletes the block.
func (t AuditTx) SetBlock(ctx context.Context, workspace string, lastID int64, body []byte) (err error) {
	if len(body) == 0 {
		err = t.q.exec(ctx, `DELETE FROM audit_blocks WHERE workspace = $1 AND last_id = $2`, workspace, lastID)
	} else {
		err = t.q.exec(ctx, `UPDATE audit_blocks SET body = $3 WHERE workspace = $1 AND last_id = $2`, workspace, lastID, body)
	}
	return err
}

// SetPosting stores a posting. An empty bitmap deletes it, and with a term's
// last chunk goes its summary.
func (t AuditTx) SetPosting(ctx context.Context, workspace string, p Posting) (err error) {
	if len(p.Bitmap) == 0 {
		err = t.q.exec(ctx, `DELETE FROM audit_postings WHERE workspace = $1 AND term = $2 AND (chunk = $3 OR NOT EXISTS (
			SELECT 1 FROM audit_postings WHERE workspace = $1 AND term = $2 AND chunk >= 0 AND chunk <> $3))`, workspace, p.Term, p.Chunk)
	} else {
		err = t.q.exec(ctx, `INSERT INTO audit_postings (workspace, term, chunk, bitmap) VALUES ($1, $2, $3, $4)
			ON CONFLICT (workspace, term, chunk) DO UPDATE SET bitmap = excluded.bitmap`, workspace, p.Term, p.Chunk, p.Bitmap)
	}
	return err
}
