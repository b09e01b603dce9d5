package endpoint

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/scope"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// inFlight lets a client cancel its requests by ID. The zero value is empty.
type inFlight struct {
	mu      sync.Mutex
	flights []*flight
}

// A flight is one request. Its ID must stay valid until it lands.
type flight struct {
	id     wire.Value
	ctx    scope.Scope
	detach func() bool
	place  int // in flights
}

// begin returns the context of a request, and the function that ends it.
func (f *inFlight) begin(ctx context.Context, id wire.Value) (context.Context, func()) {
	own := &flight{id: id}
	own.ctx.Init(ctx)
	own.detach = own.ctx.Follow(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	own.place = len(f.flights)
	f.flights = append(f.flights, own)
	return &own.ctx, func() { f.land(own) }
}

func (f *inFlight) land(own *flight) {
	own.detach()
	own.ctx.Cancel(nil)
	f.mu.Lock()
	defer f.mu.Unlock()
	last := len(f.flights) - 1
	moved := f.flights[last] // into the gap
	moved.place = own.place
	f.flights[own.place] = moved
	f.flights = slices.Delete(f.flights, last, last+1)
}

// cancel does nothing if several requests have the ID: it could hit the wrong one.
func (f *inFlight) cancel(id wire.Value) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var found []*flight
	for _, other := range f.flights {
		if bytes.Equal(other.id, id) || wire.IsString(id) && wire.IsString(other.id) && wire.Text(other.id) == wire.Text(id) {
			found = append(found, other)
		}
	}
	if len(found) == 1 {
		found[0].ctx.Cancel(nil)
	}
}
