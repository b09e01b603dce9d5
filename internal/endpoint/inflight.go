package endpoint

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// inFlight lets a client cancel its requests by ID. The zero value is empty.
type inFlight struct {
	mu    sync.Mutex
	calls map[string][]*context.CancelFunc
}

// idKey is the same for two spellings of one string, and differs for 1 and "1".
func idKey(id wire.Value) string {
	if wire.IsString(id) {
		return strconv.Quote(wire.Text(id))
	}
	return string(id)
}

// begin returns the context of a request, and the function that ends it.
func (f *inFlight) begin(ctx context.Context, id wire.Value) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	key := idKey(id)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls == nil {
		f.calls = map[string][]*context.CancelFunc{}
	}
	f.calls[key] = append(f.calls[key], &cancel)
	return ctx, func() {
		cancel()
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.calls[key] = slices.DeleteFunc(f.calls[key], func(c *context.CancelFunc) bool { return c == &cancel }); len(f.calls[key]) == 0 {
			delete(f.calls, key)
		}
	}
}

// cancel does nothing if several requests have the ID: it could hit the wrong one.
func (f *inFlight) cancel(id wire.Value) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if calls := f.calls[idKey(id)]; len(calls) == 1 {
		(*calls[0])()
	}
}
