package fleet

import (
	"time"
)

const (
	MaxChildren = maxChildren
	MaxSessions = maxSessions
)

// SweepLater sweeps as if the idle time had passed.
func (s *Server) SweepLater() (asleep bool) { return s.sweep(time.Now().Add(idleTimeout)) }

// Slots returns how many owners have a connection.
func (s *Server) Slots() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.slots)
}
