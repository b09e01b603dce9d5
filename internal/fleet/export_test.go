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

// UnwantedAfter is the monitor's question, as if some time had passed.
func (s *Server) UnwantedAfter(d time.Duration) bool { return s.unwanted(time.Now().Add(d)) }

// Fleet returns the server's.
func (s *Server) Fleet() *Fleet { return s.fleet }
