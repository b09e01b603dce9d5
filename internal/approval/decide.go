package approval

import (
	"context"
	"errors"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// Get returns a request.
func (d *Desk) Get(ctx context.Context, id string) (*Request, error) {
	return decode(d.store.Approval(ctx, d.workspace, id))
}

// List returns the requests, the soonest to expire first.
func (d *Desk) List(ctx context.Context) ([]*Request, error) {
	ids, err := d.store.ApprovalIDs(ctx, d.workspace)
	if err != nil {
		return nil, err
	}
	requests := []*Request{}
	for _, id := range ids {
		r, err := d.Get(ctx, id)
		if errors.Is(err, ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		if r.Size > 4<<10 {
			r.Arguments = nil
		}
		requests = append(requests, r)
	}
	return requests, nil
}

// Decide approves or denies a request. A decision can be reversed until the
// call is made, and then starts a new lifetime. Wake must follow the commit.
func (d *Desk) Decide(tx *store.Tx, id string, state State, by *identity.Caller, reason string) (*Request, error) {
	r, err := decode(tx.Approval(d.workspace, id))
	if err != nil {
		return nil, err
	}
	if state == Approved && (r.Key == by.ID || r.Member != "" && r.Member == by.Member) {
		return nil, ErrOwnCall
	}
	r.State, r.DecidedBy, r.Reason, r.Expires = state, by.Holder(), reason, r.expiry()
	stored, err := r.stored(nil)
	if err != nil {
		return nil, err
	}
	return r, tx.DecideApproval(stored)
}
