// Package cluster lets any replica serve any request. Some things live in one
// process: a client's session, a server's process, a call that waits for an
// answer. Each has a home, and the other replicas relay its requests there, as
// sealed letters in PostgreSQL. Nothing else passes between replicas, and
// PostgreSQL alone says which of them are alive.
package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const (
	// rollCall is how often a replica asks which others are present.
	rollCall = 500 * time.Millisecond
	// patience is how long PostgreSQL may take, beside the time for a large letter.
	patience = 5 * time.Second
	// reunion is how long the others get to come back after this replica has, before what they held is taken.
	reunion = 2 * time.Second
)

// A Cluster is one replica's view of all the replicas.
type Cluster struct {
	store   *store.Store
	log     *slog.Logger
	handler http.Handler
	stop    context.CancelFunc
	running sync.WaitGroup

	life       atomic.Pointer[life] // nil while PostgreSQL is away
	busy       atomic.Int64         // requests being served for others, and Holds
	numbers    atomic.Uint64
	complaints rate.Sometimes

	claiming sync.RWMutex // so that no home is claimed as all are given up
	draining bool
	reading  sync.Mutex // so that no letter is taken that will not be answered
	closed   bool
}

// New returns a cluster on a shared store, which does nothing until it is joined.
func New(s *store.Store, log *slog.Logger) *Cluster {
	return &Cluster{store: s, log: log, complaints: rate.Sometimes{Interval: 30 * time.Second}}
}

// Name is this replica's.
func (c *Cluster) Name() string { return c.store.Name }

// Join makes the replica present, and serves others' requests with a handler until Close.
func (c *Cluster) Join(ctx context.Context, handler http.Handler) error {
	p, err := c.store.Attend(ctx)
	if err != nil {
		return fmt.Errorf("join the other replicas: %w", err)
	}
	ctx, c.stop = context.WithCancel(context.Background())
	c.handler = handler
	l := c.begin(ctx, p, time.Now())
	c.running.Go(func() {
		for l != nil {
			if err := l.run(); ctx.Err() == nil {
				c.log.Error("the connection to PostgreSQL was lost, so requests are refused", "error", err)
			}
			l = c.rejoin(ctx)
		}
	})
	return nil
}

// Present reports whether the replica is in touch with PostgreSQL.
func (c *Cluster) Present() bool { return c.life.Load() != nil }

// Hold keeps Settle waiting until it is released.
func (c *Cluster) Hold() (release func()) {
	c.busy.Add(1)
	return func() { c.busy.Add(-1) }
}

// Settle waits until nothing holds the replica, and reports whether that was before ctx ended.
func (c *Cluster) Settle(ctx context.Context) bool {
	for c.busy.Load() > 0 {
		if pause(ctx, 10*time.Millisecond) != nil {
			return false
		}
	}
	return true
}

// Close leaves the cluster. A letter that has not been read is recalled by its sender.
func (c *Cluster) Close() {
	if c.stop == nil {
		return
	}
	c.reading.Lock()
	c.closed = true
	c.reading.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	c.Settle(ctx)
	c.stop()
	c.running.Wait()
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
