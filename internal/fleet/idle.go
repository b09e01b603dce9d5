package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
)

// Limits on each server's connections. At a limit, the idle one that was used
// longest ago makes way.
const (
	maxChildren = 256
	maxSessions = 2000
	idleTimeout = 30 * time.Minute
)

// closeAfter has a connection end with its owner, and not wait to be found idle.
func (sl *slot) closeAfter(lifetime context.Context) {
	s := sl.server
	stop := context.AfterFunc(lifetime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.slots[sl.owner] == sl {
			s.remove(sl)
		}
	})
	context.AfterFunc(sl.ctx, func() { stop() })
}

// makeRoom puts a connection away if the server is at its limit. A process is
// never taken from a live session. It needs s.mu.
func (s *Server) makeRoom() error {
	limit, what := maxSessions, "sessions"
	if s.config.Command != "" {
		limit, what = maxChildren, "processes"
	}
	if len(s.slots) < limit {
		return nil
	}
	var oldest *slot
	awake := 0
	for _, sl := range s.slots {
		if sl.asleep {
			continue
		}
		awake++
		spare := sl != s.primary && sl.leases+sl.holds == 0 && (s.config.Command == "" || len(sl.sessions) == 0)
		if spare && (oldest == nil || sl.lastUsed.Before(oldest.lastUsed)) {
			oldest = sl
		}
	}
	switch {
	case awake < limit:
	case oldest != nil:
		s.putAway(oldest)
	default:
		f := &failure.Failure{Reason: failure.RateLimited, Detail: fmt.Sprintf("all %d of its %s are in use", limit, what)}
		if s.config.Command != "" {
			f.Remedy = "Each caller has a process of its own until its client's session ends. If the server keeps nothing private, give its entry shared: true."
		}
		return &Unavailable{Server: s.Name, Failure: f, Sentence: f.Describe(s.Name)}
	}
	return nil
}

// putAway closes a connection that nobody is using, and with it go its own
// lists. A process keeps its slot, so that its next result can say that it
// restarted. It needs s.mu.
func (s *Server) putAway(sl *slot) {
	sl.show(nil)
	if s.config.Command == "" {
		s.remove(sl)
		return
	}
	sl.asleep = true
	sl.conn.Suspend()
}

// remove needs s.mu.
func (s *Server) remove(sl *slot) {
	delete(s.slots, sl.owner)
	s.closeLater(sl)
}

// sweep closes the idle connections, and reports whether the primary sleeps.
func (s *Server) sweep(now time.Time) (asleep bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := func(sl *slot) bool {
		return sl.leases+sl.holds+len(sl.sessions) == 0 && now.Sub(sl.lastUsed) >= idleTimeout
	}
	// One that sleeps is put away again, since fetching its lists may have woken it.
	for _, sl := range s.slots {
		if sl != s.primary && (sl.asleep || idle(sl)) {
			s.putAway(sl)
		}
	}
	switch {
	case s.config.Command == "":
	case s.health.Load().state != Healthy:
		s.primary.asleep = false // or nothing would notice its recovery
	case s.primary.asleep || idle(s.primary):
		s.putAway(s.primary)
	}
	return s.primary.asleep
}
