// Package traffic counts each server's calls, in memory: by the minute for charts,
// and in total for metrics.
package traffic

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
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

// A Series is the calls of one server. The zero value is empty.
type Series struct {
	InFlight atomic.Int64

	mu      sync.Mutex
	buckets *[Minutes]bucket // by minute, round and round
	totals  []Total
}

type bucket struct {
	minute              int64
	calls, sent, errors int
	took                time.Duration
}

// Add counts a call that was sent at a time, and has just ended. There must be few methods.
func (s *Series) Add(method string, outcome audit.Outcome, began time.Time) {
	took := time.Since(began)
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.total(method, outcome)
	t.Calls++
	t.time(took)
	s.chart(began.Add(took), 1, took, outcome.IsFault())
}

// AddUnsent counts a call that was not sent. It is in the charts only if that is the server's fault.
func (s *Series) AddUnsent(method string, outcome audit.Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.total(method, outcome).Calls++; outcome.IsFault() {
		s.chart(time.Now(), 0, 0, true)
	}
}

// chart needs s.mu.
func (s *Series) chart(now time.Time, sent int, took time.Duration, failed bool) {
	minute := now.Unix() / 60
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
