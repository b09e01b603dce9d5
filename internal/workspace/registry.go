package workspace

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A Registry is all the workspaces, and their keys.
type Registry struct {
	Store *store.Store
	Audit *audit.Log
	Keys  identity.Keyring
	// Memory is shared among the workspaces.
	Memory budget.Budget

	log        *slog.Logger
	logins     gateway.Logins
	tracer     trace.Tracer
	all        atomic.Pointer[map[string]*Workspace]
	background sync.WaitGroup
	stop       context.CancelFunc
	pruneNow   chan struct{} // signals that a retention has changed
	syncNow    chan struct{}
	nextSync   atomic.Pointer[syncing]
	synced     atomic.Pointer[time.Time] // when the last look at the store that worked began

	mu       sync.Mutex // held to change anything
	version  int64      // of the last document applied
	config   *config.Config
	declared bool                        // config is the file's
	serves   func(workspace string) bool // whose servers run
	only     string                      // unless "", the one server of theirs that does
}

// Open reads the workspaces from the store. No server runs until Start.
func Open(ctx context.Context, s *store.Store, records *audit.Log, log *slog.Logger, logins gateway.Logins, tracer trace.Tracer) (*Registry, error) {
	r := &Registry{
		Store: s, Audit: records, log: log, logins: logins, tracer: tracer, config: config.Default(),
		stop: func() {}, pruneNow: make(chan struct{}, 1), syncNow: make(chan struct{}, 1), serves: func(string) bool { return false },
	}
	r.Memory.SetLimit(r.config.Memory)
	r.nextSync.Store(&syncing{done: make(chan struct{})})
	first := r.newWorkspace(identity.DefaultWorkspace, time.Time{})
	r.all.Store(&map[string]*Workspace{first.Name: first})
	r.redefine(first, first.Definition().Stored, everything)
	if err := r.catchUp(ctx); err != nil {
		return nil, fmt.Errorf("read the workspaces: %w", err)
	}
	return r, nil
}

// Start runs the servers of the chosen workspaces, or only the one that is named,
// and follows the store.
func (r *Registry) Start(ctx context.Context, cfg *config.Config, serves func(workspace string) bool, only string) error {
	r.serves, r.only = serves, only
	if err := r.Declare(ctx, cfg); err != nil {
		return err
	}
	ctx, r.stop = context.WithCancel(context.Background())
	r.background.Go(func() { r.follow(ctx) })
	r.background.Go(func() { r.retain(ctx) })
	if r.Store.Shared() {
		r.background.Go(func() { r.shareCharts(ctx) })
	}
	return nil
}

// Get returns the named workspace, or nil.
func (r *Registry) Get(name string) *Workspace { return (*r.all.Load())[name] }

// All returns the workspaces in order of name.
func (r *Registry) All() []*Workspace {
	return slices.SortedFunc(maps.Values(*r.all.Load()), func(a, b *Workspace) int { return strings.Compare(a.Name, b.Name) })
}

// Guest returns a client's way into its workspace.
func (r *Registry) Guest(c *identity.Caller) (gateway.Guest, error) {
	if w := r.Get(c.Workspace); w != nil {
		return gateway.Guest{Key: c, Gateway: w.Gateway}, nil
	}
	return gateway.Guest{}, errors.New("the key's workspace does not exist")
}

// Drain ends the waiting of held calls.
func (r *Registry) Drain() {
	for _, w := range r.All() {
		w.Gateway.Desk.Drain()
	}
}

// Close stops every server, and waits until their processes have gone. It may
// be called again.
func (r *Registry) Close() {
	r.stop()
	r.mu.Lock()
	r.serves = func(string) bool { return false }
	for _, w := range r.All() {
		r.background.Go(w.close)
	}
	r.mu.Unlock()
	r.background.Wait()
}
