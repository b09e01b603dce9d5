package store

import (
	"context"
	"time"
)

// An Approval is a held call. Expired ones are never found.
type Approval struct {
	ID, Workspace, Key string
	Digest             []byte
	Expires            time.Time
	Body               []byte // JSON, which is stored sealed
}

func approvalBinding(workspace, id string) []byte { return []byte("approval " + workspace + " " + id) }

// AddApproval stores a held call, and deletes those that have expired.
func (t *Tx) AddApproval(a Approval) error {
	if err := t.exec(`DELETE FROM approvals WHERE expires_at <= $1`, time.Now().UnixMilli()); err != nil {
		return err
	}
	return t.exec(`INSERT INTO approvals (id, workspace, key_id, digest, expires_at, body) VALUES ($1, $2, $3, $4, $5, $6)`,
		a.ID, a.Workspace, a.Key, a.Digest, a.Expires.UnixMilli(), t.store.Vault.Seal(a.Body, approvalBinding(a.Workspace, a.ID)))
}

// DecideApproval replaces a held call's body and expiry.
func (t *Tx) DecideApproval(a Approval) error {
	return t.exec(`UPDATE approvals SET decided = 1, expires_at = $1, body = $2 WHERE workspace = $3 AND id = $4`,
		a.Expires.UnixMilli(), t.store.Vault.Seal(a.Body, approvalBinding(a.Workspace, a.ID)), a.Workspace, a.ID)
}

// DeleteApproval removes a held call.
func (t *Tx) DeleteApproval(id string) error {
	return t.exec(`DELETE FROM approvals WHERE id = $1`, id)
}

// DeleteApprovalsOf removes a key's held calls.
func (t *Tx) DeleteApprovalsOf(workspace, key string) error {
	return t.exec(`DELETE FROM approvals WHERE workspace = $1 AND key_id = $2`, workspace, key)
}

// ApprovalID returns the ID of the held call with a digest.
func (t *Tx) ApprovalID(digest []byte) (string, error) {
	return one[string](t.ctx, t.tx, `SELECT id FROM approvals WHERE digest = $1 AND expires_at > $2`, digest, time.Now().UnixMilli())
}

// CountApprovals returns how many calls of a key are held.
func (t *Tx) CountApprovals(workspace, key string) (int, error) {
	return one[int](t.ctx, t.tx, `SELECT count(*) FROM approvals WHERE workspace = $1 AND key_id = $2 AND expires_at > $3`,
		workspace, key, time.Now().UnixMilli())
}

// ApprovalIDs returns those of a workspace's held calls, the soonest to expire first.
func (s *Store) ApprovalIDs(ctx context.Context, workspace string) ([]string, error) {
	return s.approvalIDs(ctx, workspace, 1)
}

// PendingApprovalIDs returns those of ApprovalIDs that are undecided.
func (s *Store) PendingApprovalIDs(ctx context.Context, workspace string) ([]string, error) {
	return s.approvalIDs(ctx, workspace, 0)
}

func (s *Store) approvalIDs(ctx context.Context, workspace string, maxDecided int) ([]string, error) {
	return all(ctx, s.readers, scanColumn[string], `SELECT id FROM approvals WHERE workspace = $1 AND expires_at > $2 AND decided <= $3 ORDER BY expires_at, id`,
		workspace, time.Now().UnixMilli(), maxDecided)
}

// Approval returns the body of a held call.
func (s *Store) Approval(ctx context.Context, workspace, id string) ([]byte, error) {
	return s.approval(ctx, s.readers, workspace, id)
}

// Approval is Store.Approval within the transaction.
func (t *Tx) Approval(workspace, id string) ([]byte, error) {
	return t.store.approval(t.ctx, t.tx, workspace, id)
}

func (s *Store) approval(ctx context.Context, q querier, workspace, id string) ([]byte, error) {
	sealed, err := one[string](ctx, q, `SELECT body FROM approvals WHERE workspace = $1 AND id = $2 AND expires_at > $3`,
		workspace, id, time.Now().UnixMilli())
	if err != nil {
		return nil, err
	}
	return s.Unseal(sealed, approvalBinding(workspace, id))
}
