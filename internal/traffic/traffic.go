// Package traffic counts each server's recent calls, in memory, for charts.
package traffic

import (
	"sync"
	"time"
)

// Minutes is how far back a series goes.
const Minutes = 30

// A Minute is the calls that ended in one.
type Minute struct {
	Calls     int     `json:"calls"`
	Sent      int     `json:"sent" doc:"The calls that got as far as being sent. The latency is theirs."`
	Errors    int     `json:"errors"`
	LatencyMS float64 `json:"mean_latency_ms"`
}

// A Series is the last minutes of one server. The zero value is empty.
type Series struct {
	mu      sync.Mutex
	buckets *[Minutes]bucket // by minute, round and round
}

type bucket struct {
	minute              int64
	calls, sent, errors int
	took                time.Duration
}

// Add counts a call that was sent at a time, and has just ended.
func (s *Series) Add(began time.Time, failed bool) {
	took := time.Since(began)
	s.add(began.Add(took), 1, took, failed)
}

// AddUnsent counts a call for which the server was not available.
func (s *Series) AddUnsent() { s.add(time.Now(), 0, 0, true) }

func (s *Series) add(now time.Time, sent int, took time.Duration, failed bool) {
	minute := now.Unix() / 60
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets == nil {
		s.buckets = new([Minutes]bucket)
	}
	b := &s.buckets[minute%Minutes]
	if b.minute != minute {
		*b = bucket{minute: minute}
	}
	if b.calls, b.sent, b.took = b.calls+1, b.sent+sent, b.took+took; failed {
		b.errors++
	}
}

// Recent returns the minutes up to and including the present one, or nil if they had no call.
func (s *Series) Recent() (minutes []Minute) {
	first := time.Now().Unix()/60 - Minutes + 1
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets == nil {
		return nil
	}
	for _, b := range s.buckets {
		if i := b.minute - first; i >= 0 && i < Minutes {
			if minutes == nil {
				minutes = make([]Minute, Minutes)
			}
			minutes[i] = Minute{b.calls, b.sent, b.errors, b.took.Seconds() * 1000 / float64(max(b.sent, 1))}
		}
	}
	return minutes
}
