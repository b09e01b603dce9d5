package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// Limits on each server's connections. At a limit, the idle one that was used
// longest ago makes way.
const (
	maxChildren = 256
	maxSessions = 2000
	idleTimeout = 30 * time.Minute
)

// ErrReplaced means that the configuration changed under a request that had
// not been sent. It should be routed again.
var ErrReplaced = errors.New("the server was reconfigured")

// A Client is who a request is made for.
type Client struct {
	Caller       string
	Capabilities wire.Object
	Session      *Session // nil if the client has none
	// Lifetime, unless nil, ends when the caller can never come back.
	Lifetime context.Context
}

// An owner is whom a session or process belongs to. What one has done there,
// another must not see.
//
//   - A process belongs to a caller.
//   - A legacy session belongs to a client's session. For clients without one it
//     belongs to the caller, and there is one for each set of capabilities.
//   - A modern HTTP server keeps nothing, and a shared process is everyone's.
//     They have the zero owner.
type owner struct {
	caller       string
	session      *Session
	capabilities string
}

func (s *Server) ownerFor(c *Client) owner {
	switch {
	case s.config.Command != "" && s.config.Shared, s.config.Command == "" && s.IsModern():
		return owner{}
	case s.config.Command != "":
		return owner{caller: c.Caller}
	case c.Session != nil:
		return owner{caller: c.Caller, session: c.Session}
	}
	return owner{caller: c.Caller, capabilities: string(legacyCapabilities(c.Capabilities))}
}

// KeepsState reports whether the server may remember one request at the next.
func (s *Server) KeepsState() bool { return s.primary != nil && !s.primary.conn.Stateless() }

// includes reports whether the client is one of those that the owner stands for.
func (o *owner) includes(c *Client) bool {
	if o.capabilities != "" {
		return o.caller == c.Caller && c.Session == nil && o.capabilities == string(legacyCapabilities(c.Capabilities))
	}
	return o.caller == c.Caller && (o.session == nil || o.session == c.Session)
}

// A Lease is the use of a connection for one request.
type Lease struct {
	Conn *upstream.Conn
	slot *slot
}

// Acquire returns the connection that serves a client. The server must be Ready.
func (s *Server) Acquire(c *Client) (Lease, error) {
	o := s.ownerFor(c)
	s.mu.Lock()
	if s.current.Err() != nil {
		s.mu.Unlock()
		return Lease{}, ErrReplaced
	}
	sl, err := s.slotFor(o, c)
	if err != nil {
		s.mu.Unlock()
		return Lease{}, err
	}
	s.leases++
	sl.leases++
	sl.asleep = false
	sl.served = true
	if c.Session != nil && !sl.sessions[c.Session] && c.Session.join(sl) {
		sl.sessions[c.Session] = true
	}
	s.mu.Unlock()
	return Lease{sl.conn, sl}, nil
}

// slotFor needs s.mu.
func (s *Server) slotFor(o owner, c *Client) (*slot, error) {
	if o == (owner{}) {
		return s.primary, nil
	}
	sl := s.slots[o]
	if sl == nil && s.config.Command != "" && !s.primary.adopted.Load() {
		sl = s.primary // so that one user means one process
	}
	if sl == nil || sl.asleep {
		if err := s.makeRoom(); err != nil {
			return nil, err
		}
	}
	if sl == nil && s.config.Command != "" {
		sl = s.newSlot(s.primary, EveryCapability(s.TakesRoots()))
	} else if sl == nil {
		sl = s.newSlot(s.primary, legacyCapabilities(c.Capabilities))
	}
	if !sl.adopted.Load() {
		sl.owner, s.slots[o] = o, sl
		sl.adopted.Store(true)
		if sl != s.primary && o.session == nil && c.Lifetime != nil {
			sl.closeAfter(c.Lifetime)
		}
	}
	return sl, nil
}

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

// makeRoom needs s.mu. A process is never taken from a live session.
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
	if sl.show(nil); s.config.Command == "" {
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

// Release ends the lease. It takes the request's error, and returns it in the
// form for the client: a failure becomes an *Unavailable.
func (l Lease) Release(err error) error {
	s := l.slot.server
	s.mu.Lock()
	l.slot.lastUsed = time.Now()
	l.slot.leases--
	if o := l.slot.owner; o.session != nil && !l.slot.sessions[o.session] && l.slot.leases == 0 && s.slots[o] == l.slot {
		s.remove(l.slot) // it was opened for a session that had just ended
	}
	if s.leases--; s.leases == 0 && s.current.Err() != nil {
		trySend(s.idle, struct{}{})
	}
	s.mu.Unlock()
	return l.slot.noteCall(err)
}

// Restarted reports, once for each time, that the process is not the one that
// served this owner before.
func (l Lease) Restarted() bool {
	s := l.slot.server
	if s.config.Command == "" {
		return false
	}
	_, replaced := s.bereft.LoadAndDelete(l.slot.owner.caller)
	return l.Conn.Restarted() || replaced
}

// succeed notes whose processes are lost with the server that s replaces, if any.
func (s *Server) succeed(old *Server) {
	if old == nil || old.primary == nil || old.config.Command == "" {
		return
	}
	old.bereft.Range(func(caller, _ any) bool { s.bereft.Store(caller, true); return true })
	old.mu.Lock()
	defer old.mu.Unlock()
	for o := range old.slots {
		s.bereft.Store(o.caller, true)
	}
	if old.config.Shared && old.primary.served {
		s.bereft.Store("", true)
	}
}

func (s *Server) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leases > 0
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
