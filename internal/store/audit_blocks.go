package store

import (
	"context"
	"math"
)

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
func (t AuditTx) SetBlock(ctx context.Context, workspace string, lastID int64, body []byte) error {
	if len(body) == 0 {
		return t.q.exec(ctx, `DELETE FROM audit_blocks WHERE workspace = $1 AND last_id = $2`, workspace, lastID)
	}
	return t.q.exec(ctx, `UPDATE audit_blocks SET body = $3 WHERE workspace = $1 AND last_id = $2`, workspace, lastID, body)
}
