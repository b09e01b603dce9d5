package workspace

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

const (
	// followPeriod is how soon another process's change is noticed.
	followPeriod = 250 * time.Millisecond
	// maxLag is how old what a replica knows may be, for it to act on that.
	maxLag = 900 * time.Millisecond
	// syncPatience is how long a request waits for the store's latest changes.
	syncPatience = 3 * time.Second
)

// ErrOutOfTouch means that the store's latest changes, such as a revocation, are unknown.
var ErrOutOfTouch = errors.New("the gateway cannot reach its database, so the request did not run; try again")

// follow asks the store for changes, so no notification can be missed.
func (r *Registry) follow(ctx context.Context) {
	ticker := time.NewTicker(followPeriod)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ticker.C:
		case <-r.syncNow:
		case <-ctx.Done():
			return
		}
		r.mu.Lock()
		began, waiting := time.Now(), r.nextSync.Swap(&syncing{done: make(chan struct{})})
		limited, cancel := context.WithTimeout(ctx, 10*syncPatience)
		waiting.err = r.catchUp(limited)
		cancel()
		r.mu.Unlock()
		if waiting.err == nil {
			r.synced.Store(&began)
		} else if !failing && ctx.Err() == nil {
			r.log.Error("cannot read other processes' changes from the store", "error", waiting.err)
		}
		failing = waiting.err != nil
		close(waiting.done)
	}
}

// A syncing is one look at the store, which all who wait for it share.
type syncing struct {
	done chan struct{}
	err  error
}

// Sync returns once all that was stored before it was called is in force. It needs Start.
func (r *Registry) Sync(ctx context.Context) error {
	next := r.nextSync.Load()
	select {
	case r.syncNow <- struct{}{}:
	default:
	}
	select {
	case <-next.done:
		if next.err == nil {
			return nil
		}
	case <-time.After(syncPatience):
	case <-ctx.Done():
	}
	return ErrOutOfTouch
}

// InTouch is Sync, but content with what was stored up to a second ago. It seldom waits.
func (r *Registry) InTouch(ctx context.Context) error {
	if at := r.synced.Load(); at != nil && time.Since(*at) < maxLag {
		return nil
	}
	return r.Sync(ctx)
}

// Authenticate is that of Keys, but knows a key that another replica has only just made.
func (r *Registry) Authenticate(req *http.Request, role identity.Role) (*identity.Caller, error) {
	c, err := r.Keys.Authenticate(req, role)
	if err != nil && c == nil && r.Store.Shared() && r.synced.Load() != nil && req.Header["Authorization"] != nil && r.Sync(req.Context()) == nil {
		return r.Keys.Authenticate(req, role)
	}
	return c, err
}
