package traffic

import (
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
)

func TestADurationOnABoundCountsBelowIt(t *testing.T) {
	var total Total
	for _, took := range []time.Duration{0, Bounds[0], Bounds[0] + 1, time.Hour} {
		total.time(took)
	}
	if want := [len(Bounds) + 1]uint64{0: 2, 1: 1, len(Bounds): 1}; total.Durations != want {
		t.Errorf("the classes have %v, want %v", total.Durations, want)
	}
}

func count(s *Series, began time.Time) {
	s.InFlight.Add(1)
	s.Add("tools/call", audit.OK, began)
	s.InFlight.Add(-1)
}

func TestCountingACallAllocatesNothing(t *testing.T) {
	var s Series
	if n := testing.AllocsPerRun(100, func() { count(&s, time.Now()) }); n != 0 {
		t.Errorf("it makes %v allocations", n)
	}
}

func BenchmarkCount(b *testing.B) {
	s, began := new(Series), time.Now()
	for b.Loop() {
		count(s, began)
	}
}
