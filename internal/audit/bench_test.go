//go:build unix

package audit

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// traffic returns calls by so many callers, each with a key, to so many tools.
func traffic(callers, tools int) []Record {
	random := rand.New(rand.NewPCG(1, 2))
	calls := make([]Record, 10_007)
	for i := range calls {
		caller, tool := random.IntN(callers), random.IntN(tools)
		calls[i] = Record{
			Workspace: "default", Action: "tools/call", Decision: "allow", RequestBytes: 150,
			Caller: fmt.Sprint("member-", caller), Key: fmt.Sprintf("key_%012d", caller),
			Server: fmt.Sprint("server-", tool/25), Tool: fmt.Sprint("create_issue_", tool),
		}
	}
	return calls
}

// BenchmarkCall reports the whole process's CPU per call, with commits and indexing,
// and how long calls waited. With latency, the CPU of the link that adds it counts too.
func BenchmarkCall(b *testing.B) {
	postgres := func(latency time.Duration) func(testing.TB) store.Place {
		return func(b testing.TB) store.Place {
			url := pgtest.Start(b).Database()
			if latency > 0 {
				url = pgtest.Through(b, url, latency).URL
			}
			return store.Place{Database: url, Vault: vault.Random()}
		}
	}
	for _, db := range []struct {
		name      string
		place     func(testing.TB) store.Place
		processes int
	}{{"sqlite", storetest.SQLite, 1}, {"postgres", postgres(0), 1}, {"3 replicas", postgres(0), 3}, {"3 replicas 1ms away", postgres(time.Millisecond), 3}} {
		for _, c := range []struct {
			name                    string
			clients, callers, tools int
		}{{"32 clients", 32, 1, 1}, {"32 clients mixed", 32, 200, 500}, {"1 client", 1, 1, 1}} {
			b.Run(db.name+"/"+c.name, func(b *testing.B) {
				at, logs := db.place(b), make([]*Log, db.processes)
				for i := range logs {
					logs[i] = open(b, at)
				}
				measureCalls(b, logs, c.clients, traffic(c.callers, c.tools))
			})
		}
	}
}

func measureCalls(b *testing.B, logs []*Log, clients int, calls []Record) {
	waits := make([]time.Duration, b.N)
	b.ReportAllocs()
	b.ResetTimer()
	before := cpuTime(b)
	spread(b.N, clients, func(i int) {
		e, err := logs[i%len(logs)].Begin(&calls[i%len(calls)])
		if err != nil {
			b.Error(err)
		}
		waits[i] = time.Since(e.began)
		e.End(OK, "", 200)
	})
	for _, l := range logs {
		must(b, l.Close())
	}
	b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N), "cpu-ns/op")
	slices.Sort(waits)
	b.ReportMetric(waits[b.N/2].Seconds()*1000, "median-ms")
	b.ReportMetric(waits[b.N-1].Seconds()*1000, "longest-ms")
}

// filled returns a log of n records, one a second from epoch.
func filled(b *testing.B, n int) *Log {
	l, calls := open(b, storetest.SQLite(b)), traffic(100, 100)
	spread(n, 512, func(i int) {
		r := calls[i%len(calls)]
		r.Time, r.Outcome = epoch.Add(time.Duration(i)*time.Second), OK
		if r.Server < "server-2" { // half of the traffic
			r.Decision, r.Outcome = "deny", Refused
		}
		if i < 60 {
			r.Tool, r.Decision, r.Outcome = "retired", "allow", Refused
		}
		if i%(n/100) == 99 {
			r.Workspace = "small"
		}
		if err := l.Add(&r); err != nil {
			b.Error(err)
		}
	})
	must(b, fold(b.Context(), l.tables))
	return l
}

// BenchmarkRead compares a page of 50 from a million records with one from ten thousand.
func BenchmarkRead(b *testing.B) {
	small, large := filled(b, 10_000), filled(b, 1_000_000)
	for _, c := range []struct {
		name, workspace string
		filter          Filter
		before          int64
		want            int
	}{
		{"no filter", "default", Filter{}, 0, 50},
		{"action", "default", Filter{Action: "tools/call"}, 0, 50},
		{"caller", "default", Filter{Caller: "member-7"}, 0, 50},
		{"key", "default", Filter{Key: "key_000000000007"}, 0, 50},
		{"server", "default", Filter{Server: "server-1"}, 0, 50},
		{"tool", "default", Filter{Tool: "create_issue_7"}, 0, 50},
		{"decision", "default", Filter{Decision: "deny"}, 0, 50},
		{"outcome", "default", Filter{Outcome: Refused}, 0, 50},
		{"rare and old", "default", Filter{Tool: "retired"}, 0, 50},
		{"absent", "default", Filter{Tool: "absent"}, 0, 0},
		{"common and absent", "default", Filter{Decision: "deny", Tool: "absent"}, 0, 0},
		{"halves never together", "default", Filter{Decision: "deny", Outcome: OK}, 0, 0},
		{"server and tool never together", "default", Filter{Server: "server-1", Tool: "create_issue_7"}, 0, 0},
		{"tool and outcome never together", "default", Filter{Tool: "create_issue_7", Outcome: OK}, 0, 0},
		{"halves together", "default", Filter{Decision: "deny", Outcome: Refused}, 0, 50},
		{"halves together only at first", "default", Filter{Decision: "allow", Outcome: Refused}, 0, 50},
		{"since long ago", "default", Filter{Since: epoch.Add(time.Hour)}, 0, 50},
		{"until long ago", "default", Filter{Until: epoch.Add(time.Hour)}, 0, 50},
		{"a minute long ago", "default", Filter{Since: epoch.Add(time.Hour), Until: epoch.Add(61 * time.Minute)}, 0, 50},
		{"deep cursor", "default", Filter{}, 1000, 50},
		{"small workspace", "small", Filter{}, 0, 50},
	} {
		b.Run(c.name, func(b *testing.B) {
			var took [2]time.Duration
			for b.Loop() {
				for i, l := range []*Log{small, large} {
					before := cpuTime(b)
					for range 10 {
						if page, _, err := l.Search(b.Context(), c.workspace, c.filter, c.before, 50); err != nil || len(page) != c.want {
							b.Fatalf("%d records, %v", len(page), err)
						}
					}
					took[i] += cpuTime(b) - before
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(took[0].Microseconds())/float64(10*b.N), "µs/10k")
			b.ReportMetric(float64(took[1].Microseconds())/float64(10*b.N), "µs/1M")
			b.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
		})
	}
	for name, l := range map[string]*Log{"export 10k": small, "export 1M": large} {
		b.Run(name, func(b *testing.B) {
			var heap heapWatcher
			for b.Loop() {
				must(b, WriteJSONLines(&heap, l.Each(b.Context(), "default", Filter{})))
			}
			b.ReportMetric(float64(heap.peak)/1e6, "peak-heap-MB")
		})
	}
}

// A heapWatcher discards what is written, and notes the largest heap meanwhile.
type heapWatcher struct{ peak uint64 }

func (w *heapWatcher) Write(p []byte) (int, error) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	w.peak = max(w.peak, stats.HeapAlloc)
	return len(p), nil
}
