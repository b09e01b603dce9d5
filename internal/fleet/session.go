package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Session is a client that lasts beyond a request, and can be spoken to.
type Session struct {
	// Ask and Notify get what a server says outside any call. Notify must not block.
	Ask    func(ctx context.Context, from *Server, method string, params wire.Object) (wire.Object, error)
	Notify func(from *Server, method string, params wire.Object)

	mu    sync.Mutex
	slots map[*slot]bool
	ended bool
}

// join reports whether the session is still open.
func (s *Session) join(sl *slot) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slots == nil {
		s.slots = map[*slot]bool{}
	}
	maps.DeleteFunc(s.slots, func(old *slot, _ bool) bool { return old.ctx.Err() != nil })
	s.slots[sl] = true
	return !s.ended
}

func (s *Session) joined() []*slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.slots))
}

// End closes the upstream sessions that belong to this one.
func (s *Session) End() {
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	for _, sl := range s.joined() {
		sl.server.mu.Lock()
		delete(sl.sessions, s)
		sl.lastUsed = time.Now()
		if sl.owner.session == s && sl.server.slots[sl.owner] == sl {
			sl.server.remove(sl)
		}
		sl.server.mu.Unlock()
	}
}

// RootsChanged tells the servers that have the session's roots.
func (s *Session) RootsChanged() {
	for _, sl := range s.joined() {
		if sl.server.config.Command == "" || sl.roots.changedBy(s) {
			sl.conn.Notify("notifications/roots/list_changed", nil)
		}
	}
}

// SetLogLevel asks the servers that the session uses for their logs from a level up.
func (s *Session) SetLogLevel(ctx context.Context, level string) {
	var all sync.WaitGroup
	for _, sl := range s.joined() {
		all.Go(func() { sl.conn.SetLogLevel(ctx, level) })
	}
	all.Wait()
}
