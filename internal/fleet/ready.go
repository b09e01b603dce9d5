package fleet

import (
	"context"
	"time"
)

// How long a request waits for a server that is not ready.
const (
	firstListWait  = 5 * time.Second // for a list, if none is stored
	freshListWait  = time.Second     // for a list, if one is
	retryWait      = 2 * time.Second // for one more try of a failing server
	minRetryPeriod = time.Second     // between the tries that requests cause
)

// await waits for done, for at most wait.
func (s *Server) await(ctx context.Context, done <-chan struct{}, wait time.Duration) {
	if wait <= 0 {
		return
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-done:
	case <-timer.C:
	case <-ctx.Done():
	case <-s.current.Done():
	}
}

// Settle gives the server a moment for its first answer.
func (s *Server) Settle(ctx context.Context) {
	if s.health.Load().state != Starting {
		return
	}
	if s.listing.Load() == nil {
		s.await(ctx, s.answered, firstListWait)
	} else {
		s.await(ctx, s.answered, time.Until(s.settleBy))
	}
}

// Ready returns nil if the server is worth calling, and otherwise why it is
// not. It waits for the very first answer, and briefly for a failing server to
// be tried again.
func (s *Server) Ready(ctx context.Context) error {
	switch h := s.health.Load(); h.state {
	case Healthy:
		return nil
	case Starting:
		s.await(ctx, s.answered, s.config.StartTimeout+listTimeout)
	case Failing, NeedsLogin:
		if time.Since(h.checked) >= h.failure.RetryAfter && (h.state == Failing || s.account != nil) {
			s.await(ctx, s.primary.requestRefresh(), retryWait)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if s.current.Err() != nil {
		return ErrReplaced // the edit may be the very one that mends it
	}
	if h := s.health.Load(); h.state != Healthy && !h.callable {
		return s.unavailable(h)
	}
	return nil
}
