package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// Summary is the chunk of a term's posting that speaks of all its chunks.
const Summary = -1

// A Posting says which records in a chunk of the IDs have a term.
type Posting struct {
	Term   string
	Chunk  int64
	Bitmap []byte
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
	return each(ctx, a.q, func(rows *sql.Rows) error {
		if err := rows.Scan(&p.Term, &p.Chunk, (*sql.RawBytes)(&p.Bitmap)); err != nil {
			return err
		}
		return visit(p)
	}, `SELECT term, chunk, bitmap FROM audit_postings
		WHERE workspace = $1 AND chunk BETWEEN $2 AND $3 AND term IN (`+strings.Join(marks, ", ")+`)`, args...)
}

// SetPosting stores a posting. An empty bitmap deletes it, and with a term's
// last chunk goes its summary.
func (t AuditTx) SetPosting(ctx context.Context, workspace string, p Posting) error {
	if len(p.Bitmap) == 0 {
		return t.q.exec(ctx, `DELETE FROM audit_postings WHERE workspace = $1 AND term = $2 AND (chunk = $3 OR NOT EXISTS (
			SELECT 1 FROM audit_postings WHERE workspace = $1 AND term = $2 AND chunk >= 0 AND chunk <> $3))`, workspace, p.Term, p.Chunk)
	}
	return t.q.exec(ctx, `INSERT INTO audit_postings (workspace, term, chunk, bitmap) VALUES ($1, $2, $3, $4)
		ON CONFLICT (workspace, term, chunk) DO UPDATE SET bitmap = excluded.bitmap`, workspace, p.Term, p.Chunk, p.Bitmap)
}
