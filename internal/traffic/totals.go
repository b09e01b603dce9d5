package traffic

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
)

// Bounds are the upper ends of the classes that durations are counted in.
var Bounds = [...]time.Duration{
	10 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 10 * time.Second, time.Minute, 5 * time.Minute,
}

// A Total is all the calls of one method that ended in one way.
type Total struct {
	Method  string
	Outcome audit.Outcome
	Calls   uint64
	// Of those that were sent: their durations by class, with the rest last, and the sum.
	Durations [len(Bounds) + 1]uint64
	Took      time.Duration
}

func (t *Total) time(took time.Duration) {
	class, _ := slices.BinarySearch(Bounds[:], took)
	t.Durations[class]++
	t.Took += took
}

// total finds or adds one, and needs s.mu. A server has only a few, so a map would be slower.
func (s *Series) total(method string, outcome audit.Outcome) *Total {
	for i := range s.totals {
		if t := &s.totals[i]; t.Method == method && t.Outcome == outcome {
			return t
		}
	}
	s.totals = append(s.totals, Total{Method: method, Outcome: outcome})
	return &s.totals[len(s.totals)-1]
}

// Totals returns the calls that have ended since the process started.
func (s *Series) Totals() []Total {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.totals)
}

// A Tally counts events by a label, of which there must be few. The zero Tally is empty.
type Tally struct {
	mu     sync.Mutex
	counts map[string]uint64
}

// Add counts one event.
func (t *Tally) Add(label string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]uint64{}
	}
	t.counts[label]++
}

// Counts returns a copy of them.
func (t *Tally) Counts() map[string]uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}
