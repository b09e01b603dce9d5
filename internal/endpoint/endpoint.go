// Package endpoint is the side that faces clients. It speaks Streamable HTTP and
// stdio in both eras of the protocol, brings each request into the one form that
// package gateway takes, and answers in the client's own era.
package endpoint

import (
	"cmp"
	"context"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/mcpgateway/mcp-gateway/internal/cluster"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/scope"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An Endpoint holds what clients' connections share.
type Endpoint struct {
	vault   *vault.Vault
	log     *slog.Logger
	cluster *cluster.Cluster // nil without replicas

	open     context.Context // ends at Drain
	drain    context.CancelFunc
	alive    context.Context // ends at Close
	close    context.CancelFunc
	janitor  sync.WaitGroup
	maxSize  atomic.Int64
	clients  atomic.Int64 // numbers those that have no session
	sessions sessions
	waiting  waitingCalls
	delays   scope.Delays
	workers  workers

	takeovers  *semaphore.Weighted
	complaints rate.Sometimes // of overload
}

// New returns an endpoint, which serves all workspaces.
func New(s *store.Store, log *slog.Logger) *Endpoint {
	e := &Endpoint{vault: s.Vault, log: log, complaints: rate.Sometimes{Interval: 30 * time.Second}}
	e.alive, e.close = context.WithCancel(context.Background())
	e.open, e.drain = context.WithCancel(e.alive)
	e.takeovers = semaphore.NewWeighted(maxTakeovers)
	e.workers.jobs, e.workers.quit = make(chan func()), e.alive.Done()
	e.waiting.hold = func() func() { return func() {} }
	e.SetMaxMessageSize(wire.DefaultMaxSize)
	e.sessions = sessions{endpoint: e, store: s, live: map[string]*session{}, perCaller: map[string]int{}}
	e.janitor.Go(e.sessions.tidy)
	return e
}

// Join has requests relayed between replicas. It must come before any request.
func (e *Endpoint) Join(c *cluster.Cluster) { e.cluster, e.waiting.hold = c, c.Hold }

// answerable ends when a client's answer could no longer arrive. Another replica
// can relay one while this one drains.
func (e *Endpoint) answerable() context.Context {
	if e.cluster != nil {
		return e.alive
	}
	return e.open
}

// SetMaxMessageSize sets the limit on a client's message, in bytes.
func (e *Endpoint) SetMaxMessageSize(size int) { e.maxSize.Store(int64(size)) }

// Drain ends the streams that would never end by themselves. Calls carry on.
func (e *Endpoint) Drain() { e.drain() }

// Close cancels whatever is still running. Stored sessions stay valid.
func (e *Endpoint) Close() {
	e.close()
	e.janitor.Wait()
	e.waiting.await() // so that each has its record
}

// newClient returns a client that no other request is known to share.
func (e *Endpoint) newClient(guest gateway.Guest, server string) *gateway.Client {
	return guest.NewClient(strconv.FormatInt(e.clients.Add(1), 10), server)
}

// until returns a context that ends with either of two, or when it is stopped. In
// its first 10 ms it may be late to notice, since most calls need never look.
func (e *Endpoint) until(ctx, other context.Context) (context.Context, func()) {
	s := new(struct {
		scope.Scope
		following scope.Delay
	})
	s.Init(ctx)
	if ctx.Err() != nil || other.Err() != nil {
		s.Cancel(cmp.Or(context.Cause(ctx), context.Cause(other)))
	}
	e.delays.Add(&s.following, func() func() {
		stop, stopOther := s.Follow(ctx), s.Follow(other)
		return func() { stop(); stopOther() }
	})
	return &s.Scope, func() {
		s.following.Stop()
		s.Cancel(nil)
	}
}
