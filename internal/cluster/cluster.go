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

// A Cluster is one replica's part in it.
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

// A life is one presence, and all that is known only while it lasts.
type life struct {
	*Cluster
	presence *store.Presence
	ctx      context.Context
	settled  time.Time // from when an absent replica counts as dead
	posts    chan post

	mu        sync.Mutex
	replicas  map[string]int64  // the life of each
	homes     map[string]string // as far as they are known
	forgotten int
	sent      map[uint64]*sent
	served    map[origin]*served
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
	l, end := c.begin(ctx, p, time.Now())
	c.running.Go(func() {
		for l != nil {
			if err := l.run(end); ctx.Err() == nil {
				c.log.Error("the connection to PostgreSQL was lost, so requests are refused", "error", err)
			}
			l, end = c.rejoin(ctx)
		}
	})
	return nil
}

func (c *Cluster) begin(ctx context.Context, p *store.Presence, settled time.Time) (*life, context.CancelCauseFunc) {
	ctx, end := context.WithCancelCause(ctx)
	l := &life{
		Cluster: c, presence: p, ctx: ctx, settled: settled, posts: make(chan post),
		homes: map[string]string{}, sent: map[uint64]*sent{}, served: map[origin]*served{},
	}
	c.life.Store(l)
	return l, end
}

// rejoin returns nil once ctx has ended.
func (c *Cluster) rejoin(ctx context.Context) (*life, context.CancelCauseFunc) {
	for pause(ctx, 200*time.Millisecond) == nil {
		attempt, cancel := context.WithTimeout(ctx, patience)
		p, err := c.store.Attend(attempt)
		if cancel(); err == nil {
			c.log.Info("PostgreSQL answers again")
			return c.begin(ctx, p, time.Now().Add(reunion))
		}
	}
	return nil, nil
}

// run lasts until either connection fails. The others then see this life end, and
// so learn that letters may have been lost.
func (l *life) run(end context.CancelCauseFunc) error {
	var both sync.WaitGroup
	both.Go(func() { end(l.deliver()) })
	both.Go(func() { end(l.receive()) })
	<-l.ctx.Done()
	l.life.Store(nil)
	both.Wait()
	l.presence.Close()
	return context.Cause(l.ctx)
}

// receive reads letters as they come, and notices who has gone.
func (l *life) receive() error {
	var called time.Time
	tidied := time.Now()
	for {
		ctx, cancel := context.WithTimeout(l.ctx, 2*patience)
		var replicas map[string]int64
		var err error
		if time.Since(called) >= rollCall {
			// Before the letters, so that a replica's last ones are read before it is missed.
			called = time.Now()
			replicas, err = l.presence.Replicas(ctx)
		}
		if err == nil && time.Since(tidied) >= time.Minute {
			tidied, err = time.Now(), l.presence.Tidy(ctx)
		}
		cancel()
		for more := true; more && err == nil; {
			more, err = l.read()
		}
		if err != nil {
			return err
		} else if replicas != nil {
			l.miss(replicas, called)
		}
		if err := l.presence.Await(l.ctx, rollCall-time.Since(called)); err != nil {
			return err
		}
	}
}

// miss ends the relaying to and from the lives that were over at a time.
func (l *life) miss(replicas map[string]int64, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replicas = replicas
	for number, s := range l.sent {
		if s.began.Before(at) && replicas[s.replica] != s.life {
			delete(l.sent, number)
			close(s.replies)
		}
	}
	for from, s := range l.served {
		if s.began.Before(at) && replicas[from.Replica] != from.Life {
			s.cancel()
		}
	}
}

// lifeOf returns a replica's, or 0 if it is absent.
func (l *life) lifeOf(ctx context.Context, replica string) (int64, error) {
	l.mu.Lock()
	known := l.replicas[replica]
	if l.mu.Unlock(); known != 0 {
		return known, nil
	}
	return l.store.LifeOf(ctx, replica) // it may just have come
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
