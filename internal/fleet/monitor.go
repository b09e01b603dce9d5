package fleet

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// Fetching the lists is also the health check. A server's ttlMs sets the
// period, within these bounds.
const (
	minPeriod     = 5 * time.Second
	defaultPeriod = 30 * time.Second
	maxPeriod     = 5 * time.Minute

	minBackoff = 500 * time.Millisecond
	maxBackoff = 30 * time.Second
)

// monitor checks the server until it is replaced.
func (s *Server) monitor() {
	longest := maxBackoff
	if s.common != nil {
		longest = maxPeriod // or an outage would bring a retry for each person
	}
	var backoff, wait time.Duration
	check := func() {
		period, f := s.check()
		if f == nil {
			backoff, wait = 0, period
			return
		}
		backoff = min(max(2*backoff, minBackoff), longest)
		wait = max(backoff, min(f.RetryAfter*5/4, maxPeriod))
	}
	for {
		s.primary.refreshOnce(s.current, check)
		if !s.rest(wait) {
			return
		}
	}
}

// rest waits until the next check is due, and reports false if there is to be
// none. A process that sleeps is not woken just to be checked.
func (s *Server) rest(wait time.Duration) bool {
	s.sweep(time.Now())
	for {
		select {
		case <-s.current.Done():
			return false
		case <-s.primary.wanted:
			return true
		case <-time.After(wait - rand.N(wait/5+1)):
		}
		asleep := s.sweep(time.Now())
		if s.common != nil && s.unwanted(time.Now()) {
			s.retire()
			return false
		}
		s.refreshSiblings()
		if !asleep {
			return true
		}
	}
}

// restartIfUnused gives up a process or session that has stopped answering, since
// only a new one may ever answer again. It reports false if a call is in flight:
// many servers do one thing at a time.
func (sl *slot) restartIfUnused() bool {
	sl.server.mu.Lock()
	defer sl.server.mu.Unlock()
	if sl.leases == 0 {
		sl.conn.Suspend()
	}
	return sl.leases == 0
}

// check fetches the lists and reports the outcome. It returns the time until the
// next check, or else a failure to back off from.
func (s *Server) check() (time.Duration, *failure.Failure) {
	offer, ttl, err := s.primary.fetch(s.current, s.accept)
	if s.current.Err() != nil {
		return 0, nil //nolint:nilerr // it was replaced, and that is no failure
	}
	if err == nil {
		err = s.accept(offer)
	}
	if err == nil {
		if s.common != nil {
			ttl = maxPeriod // there is one for each person
		}
		return min(max(cmp.Or(ttl, defaultPeriod), minPeriod), maxPeriod), nil
	}
	f, needsLogin := s.diagnose(err)
	f.MayHaveRun = false // only lists were asked for
	if needsLogin {
		s.report(&health{state: NeedsLogin, failure: f})
		return maxPeriod, nil // a login replaces the server, so there is no hurry
	}
	s.checkFailed(err, f)
	return 0, f
}

// checkFailed reports what a failure to list says about the server.
func (s *Server) checkFailed(err error, f *failure.Failure) {
	if isOverload(f) && s.health.Load().state == Healthy {
		return // the gateway is at fault
	}
	primary, listed := s.primary, s.listing.Load() != nil
	_, answered := err.(*upstream.Error) //nolint:errorlint // inside a failure it is only the cause
	if answered && listed && primary.adopted.Load() && primary.conn.Connected() {
		// The process is one caller's, and its words may be about that caller.
		s.report(&health{state: Healthy, ownerFailure: f})
		return
	}
	// A process that is busy with one caller's call says nothing of the others'.
	busy := false
	if f.Reason == failure.Timeout {
		restarted := primary.restartIfUnused()
		busy = !restarted && s.config.Command != ""
	}
	outgrown := listed && errors.Is(err, budget.ErrFull)
	s.report(&health{state: Failing, failure: f, callable: (answered || busy || outgrown) && primary.conn.Connected()})
}

// accept puts an offer in place, unless there is no memory for it.
func (s *Server) accept(offer catalog.Offer) (err error) {
	primary := s.primary
	// What a child lists once it has served a caller may be about that caller.
	if primary.adopted.Load() && s.listing.Load() != nil {
		err = primary.keep(offer)
	} else if err = s.afford(&s.listed, offer); err == nil {
		s.remember(offer, primary.conn.Protocol())
	}
	if err == nil {
		s.report(&health{state: Healthy})
	}
	return err
}
