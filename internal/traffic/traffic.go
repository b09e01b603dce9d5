// Package traffic counts each server's calls, in memory: by the minute for charts,
// and in total for metrics.
package traffic

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// Minutes is how far back a series goes.
const Minutes = 30

// A Minute counts the calls that ended in one minute.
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
	buckets *[Minutes]store.Minute // a ring, by the minute's number
	changed int64                  // the first minute with a call since Changed, or 0
	totals  []Total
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
	s.total(method, outcome).Calls++
	if outcome.IsFault() {
		s.chart(time.Now(), 0, 0, true)
	}
}

// chart counts a call in its minute. It needs s.mu.
func (s *Series) chart(now time.Time, sent int, took time.Duration, failed bool) {
	minute := now.Unix() / 60
	if s.buckets == nil {
		s.buckets = new([Minutes]store.Minute)
	}
	b := &s.buckets[minute%Minutes]
	if b.Minute != minute {
		*b = store.Minute{Minute: minute}
	}
	b.Calls, b.Sent, b.Took = b.Calls+1, b.Sent+sent, b.Took+took
	if failed {
		b.Errors++
	}
	s.changed = cmp.Or(s.changed, minute)
}

// from returns copies of the buckets from a minute on. It needs s.mu.
func (s *Series) from(first int64) []store.Minute {
	if s.buckets == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.buckets[:]), func(b store.Minute) bool { return b.Minute < first })
}

// Changed returns the minutes that have changed since it was last called.
func (s *Series) Changed() (minutes []store.Minute) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed != 0 {
		minutes, s.changed = s.from(s.changed), 0
	}
	return minutes
}

// Recent returns the minutes up to and including the present one, with calls that
// were counted elsewhere, or nil if they had no call.
func (s *Series) Recent(elsewhere ...store.Minute) (minutes []Minute) {
	first := time.Now().Unix()/60 - Minutes + 1
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range append(s.from(first), elsewhere...) {
		if i := b.Minute - first; i >= 0 && i < Minutes {
			if minutes == nil {
				minutes = make([]Minute, Minutes)
			}
			m := &minutes[i]
			m.LatencyMS = (m.LatencyMS*float64(m.Sent) + b.Took.Seconds()*1000) / float64(max(m.Sent+b.Sent, 1))
			m.Calls, m.Sent, m.Errors = m.Calls+b.Calls, m.Sent+b.Sent, m.Errors+b.Errors
		}
	}
	return minutes
}
