package fleet

import (
	"errors"
	"time"

	"github.com/mcpgateway/mcp-gateway/upstream"
)

// ErrReplaced means that the configuration changed under a request that had
// not been sent. It should be routed again.
var ErrReplaced = errors.New("the server was reconfigured")

// A Lease is the use of a connection for one request.
type Lease struct {
	Conn *upstream.Conn
	slot *slot
}

// Acquire returns the connection that serves a client. The server must be Ready.
func (s *Server) Acquire(c *Client) (Lease, error) {
	o := s.ownerFor(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current.Err() != nil {
		return Lease{}, ErrReplaced
	}
	sl, err := s.slotFor(o, c)
	if err != nil {
		return Lease{}, err
	}
	s.leases++
	sl.leases++
	sl.asleep = false
	sl.served = true
	if c.Session != nil && !sl.sessions[c.Session] && c.Session.join(sl) {
		sl.sessions[c.Session] = true
	}
	return Lease{Conn: sl.conn, slot: sl}, nil
}

// Release ends the lease. It takes the request's error, and returns it in the
// form for the client: a failure becomes an *Unavailable.
func (l Lease) Release(err error) error {
	sl, s := l.slot, l.slot.server
	s.mu.Lock()
	sl.lastUsed = time.Now()
	sl.leases--
	if o := sl.owner; o.session != nil && !sl.sessions[o.session] && sl.leases == 0 && s.slots[o] == sl {
		s.remove(sl) // it was opened for a session that had just ended
	}
	s.leases--
	if s.leases == 0 && s.current.Err() != nil {
		trySend(s.idle, struct{}{})
	}
	s.mu.Unlock()
	return sl.noteCall(err)
}

// Hold ends the lease but keeps the connection from being closed as idle. A
// replaced server waits for leases, and not for holds.
func (l Lease) Hold() (release func()) {
	s := l.slot.server
	count := func(n int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		l.slot.holds += n
		l.slot.lastUsed = time.Now()
	}
	count(1)
	_ = l.Release(nil)
	return func() { count(-1) }
}

// Restarted reports, once for each time, that the process is not the one that
// served this owner before.
func (l Lease) Restarted() bool {
	s := l.slot.server
	if s.config.Command == "" {
		return false
	}
	_, replaced := s.lostProcess.LoadAndDelete(l.slot.owner.caller)
	return l.Conn.Restarted() || replaced
}

// succeed notes whose processes are lost with the server that s replaces, if any.
func (s *Server) succeed(old *Server) {
	if old == nil || old.primary == nil || old.config.Command == "" {
		return
	}
	for caller := range old.lostProcess.Range {
		s.lostProcess.Store(caller, true)
	}
	old.mu.Lock()
	defer old.mu.Unlock()
	for o := range old.slots {
		s.lostProcess.Store(o.caller, true)
	}
	if old.config.Shared && old.primary.served {
		s.lostProcess.Store("", true)
	}
}

func (s *Server) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leases > 0
}
