package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A life lasts from connecting to PostgreSQL until that connection is lost. It
// has all that cannot be trusted afterwards.
type life struct {
	*Cluster
	presence *store.Presence
	ctx      context.Context
	end      context.CancelCauseFunc
	settled  time.Time // from when an absent replica counts as dead
	posts    chan post

	mu        sync.Mutex
	replicas  map[string]int64  // the life of each
	homes     map[string]string // as far as they are known
	forgotten int               // how often a home has been forgotten
	sent      map[uint64]*sent
	served    map[origin]*served
}

func (c *Cluster) begin(ctx context.Context, p *store.Presence, settled time.Time) *life {
	ctx, end := context.WithCancelCause(ctx)
	l := &life{
		Cluster: c, presence: p, ctx: ctx, end: end, settled: settled, posts: make(chan post),
		homes: map[string]string{}, sent: map[uint64]*sent{}, served: map[origin]*served{},
	}
	c.life.Store(l)
	return l
}

// rejoin returns nil once ctx has ended.
func (c *Cluster) rejoin(ctx context.Context) *life {
	for pause(ctx, 200*time.Millisecond) == nil {
		attempt, cancel := context.WithTimeout(ctx, patience)
		p, err := c.store.Attend(attempt)
		cancel()
		if err == nil {
			c.log.Info("PostgreSQL answers again")
			return c.begin(ctx, p, time.Now().Add(reunion))
		}
	}
	return nil
}

// run lasts until either connection fails. The others then see this life end, and
// so learn that letters may have been lost.
func (l *life) run() error {
	var both sync.WaitGroup
	both.Go(func() { l.end(l.deliver()) })
	both.Go(func() { l.end(l.receive()) })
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

// lifeOf returns the number of a replica's life, or 0 if it is absent.
func (l *life) lifeOf(ctx context.Context, replica string) (int64, error) {
	l.mu.Lock()
	known := l.replicas[replica]
	l.mu.Unlock()
	if known != 0 {
		return known, nil
	}
	return l.store.LifeOf(ctx, replica) // it may just have come
}
