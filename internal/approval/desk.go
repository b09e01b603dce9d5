package approval

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A Desk takes one workspace's held calls.
type Desk struct {
	workspace string
	store     *store.Store
	log       *slog.Logger
	options   atomic.Pointer[Options]
	decided   atomic.Pointer[chan struct{}] // closed and replaced by Wake

	open       context.Context
	close      context.CancelFunc
	announcing sync.WaitGroup
}

// Options say how calls are held.
type Options struct {
	Wait     time.Duration // by the call itself
	Lifetime time.Duration // of a request, and again of its decision
	Webhook  *Webhook      // or nil
}

// NewDesk returns a desk, which must be given its options before use.
func NewDesk(workspace string, s *store.Store, log *slog.Logger) *Desk {
	d := &Desk{workspace: workspace, store: s, log: log}
	d.open, d.close = context.WithCancel(context.Background())
	d.decided.Store(new(make(chan struct{})))
	return d
}

// Configure sets the options for the calls to come.
func (d *Desk) Configure(o Options) { d.options.Store(&o) }

// Wake has the waiting calls look for their decisions.
func (d *Desk) Wake() { close(*d.decided.Swap(new(make(chan struct{})))) }

// Drain ends all waiting, now and from now on. The requests stay.
func (d *Desk) Drain() { d.close() }

// Close drains the desk, and waits for the webhook's deliveries to give up.
func (d *Desk) Close() {
	d.Drain()
	d.announcing.Wait()
}

// Await files a call, unless the same one is on file, and waits for its
// decision. What it returns is still Pending if the wait ran out.
func (d *Desk) Await(ctx context.Context, call Request, digest []byte) (*Request, error) {
	decided := *d.decided.Load()
	r, err := d.file(ctx, call, digest)
	timer := time.NewTimer(d.options.Load().Wait)
	defer timer.Stop()
	for err == nil && r.State == Pending {
		select {
		case <-decided:
			decided = *d.decided.Load()
			if r, err = d.Get(ctx, r.ID); errors.Is(err, ErrNotFound) {
				r, err = d.file(ctx, call, digest) // it has expired, or a twin of this call has used it
			}
		case <-timer.C:
			return r, nil
		case <-d.open.Done():
			return r, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return r, d.forCaller(ctx, err)
}

// forCaller logs a failure of the store, whose details are not for callers.
func (d *Desk) forCaller(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, ErrNotFound) || errors.Is(err, errTooMany) || errors.Is(err, errTooLarge) {
		return err
	}
	d.log.Error("cannot use the store for an approval", "error", err)
	return errors.New("the gateway's store failed, and its log says why")
}

func (d *Desk) file(ctx context.Context, call Request, digest []byte) (r *Request, err error) {
	if len(call.Arguments) > maxArguments {
		return nil, errTooLarge
	}
	call.ID, call.State, call.Size = identity.NewID(), Pending, len(call.Arguments)
	call.Lifetime = max(int(d.options.Load().Lifetime.Seconds()), 1)
	call.Created, call.Expires = time.Now().UTC().Truncate(time.Second), call.expiry()
	err = d.store.Write(ctx, func(tx *store.Tx) error {
		id, err := tx.ApprovalID(digest)
		if err == nil {
			r, err = decode(tx.Approval(d.workspace, id))
		}
		if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, ErrNotFound) {
			return err
		}
		if held, err := tx.CountApprovals(d.workspace, call.Key); err != nil {
			return err
		} else if held >= maxPerKey {
			return errTooMany
		}
		r = &call
		stored, err := r.stored(digest)
		if err != nil {
			return err
		}
		return tx.AddApproval(stored)
	})
	if err == nil && r == &call {
		d.announce(call)
	}
	return r, err
}

// Use spends an approval. It returns ErrNotFound unless the request is approved.
func (d *Desk) Use(ctx context.Context, id string) error {
	return d.forCaller(ctx, d.store.Write(ctx, func(tx *store.Tx) error {
		if r, err := decode(tx.Approval(d.workspace, id)); err != nil {
			return err
		} else if r.State != Approved {
			return ErrNotFound
		}
		return tx.DeleteApproval(id)
	}))
}
