package audit

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
)

// journalCalls appends rows of 32 calls, each with the outcomes of the row that came lag rows
// before. It returns how many calls there are. Those of the last lag rows are still running.
func journalCalls(t testing.TB, tables *store.Audit, serial *int64, size, lag int, record func(i int) *Record) (calls int) {
	const group = 32
	running, ended := appendEnding(nil, Running, "gone", 0, 0), appendEnding(nil, OK, "", time.Millisecond, 200)
	var ids []int64
	for size > 0 {
		var body []byte
		for i := calls; i < calls+group; i++ {
			if done := i - lag*group; done >= 0 {
				body = appendEntry(body, ids[done], record(done).Workspace, nil, ended)
			}
			body = appendEntry(body, 0, record(i).Workspace, appendHead(nil, record(i), epoch, ""), running)
		}
		*serial++
		last, err := tables.Append(t.Context(), *serial, group, body)
		must(t, err)
		for id := last - group + 1; id <= last; id++ {
			ids = append(ids, id)
		}
		calls, size = calls+group, size-len(body)
	}
	return calls
}

func TestOutcomesFindTheirCallsAcrossThePagesOfAFold(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		const lag = 3
		s := storetest.Open(t, at)
		tables := s.Audit()
		defer tables.Close()
		calls := journalCalls(t, tables, new(int64), 3*pageSize, lag, func(i int) *Record {
			return &Record{Workspace: fmt.Sprint("w", i%2), Tool: fmt.Sprintf("tool-%0100d", i%5)}
		})
		must(t, fold(t.Context(), tables))

		l := openOn(t, s)
		for _, w := range []string{"w0", "w1"} {
			for outcome, want := range map[Outcome]int{"": calls / 2, OK: calls/2 - lag*16, Unknown: lag * 16} {
				f := Filter{Outcome: outcome}
				terms := f.terms()
				posted, err := intersect(t.Context(), tables, w, terms.names(), 0, math.MaxInt64)
				must(t, err)
				if found, indexed := len(collect(t, l, w, f)), int(posted.at(0).GetCardinality()); found != want || indexed != want {
					t.Errorf("%s has %d records with the outcome %q, and %d in the index; want %d", w, found, outcome, indexed, want)
				}
			}
		}
	})
}

// BenchmarkFold reports by how much the live heap grows while a journal is folded.
func BenchmarkFold(b *testing.B) {
	for _, c := range []struct{ size, tools int }{{heavyJournal, 1}, {heavyJournal, 500}, {10 * heavyJournal, 1}} {
		b.Run(fmt.Sprintf("%d MB %d tools", c.size>>20, c.tools), func(b *testing.B) {
			tables := storetest.Open(b, storetest.SQLite(b)).Audit()
			defer tables.Close()
			defer debug.SetGCPercent(debug.SetGCPercent(10))
			var serial int64
			var peak uint64
			for b.Loop() {
				journalCalls(b, tables, &serial, c.size, 1, func(i int) *Record {
					return &Record{Workspace: "default", Action: "tools/call", Caller: "ann", Key: "abcdefghijkl", Server: "notes", Tool: fmt.Sprint("create_issue_", i%c.tools), Decision: "allow"}
				})
				peak = max(peak, liveHeapGrowth(func() { must(b, fold(b.Context(), tables)) }))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(peak)/1e6, "peak-live-MB")
		})
	}
}

// liveHeapGrowth returns the most by which a collection during work found the heap to have grown.
func liveHeapGrowth(work func()) uint64 {
	live := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before, done, peak := live(), make(chan struct{}), make(chan uint64)
	go func() {
		most := before
		for {
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(100 * time.Microsecond):
				most = max(most, live())
			}
		}
	}()
	work()
	close(done)
	return <-peak - before
}
