package audit

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openOn(t testing.TB, s *store.Store) *Log {
	l := Open(s, slog.New(slog.NewTextHandler(t.Output(), nil)))
	t.Cleanup(func() { l.Close() })
	return l
}

// open returns a log with its own connections to the store, as a process has.
func open(t testing.TB, at store.Place) *Log {
	t.Helper()
	return openOn(t, storetest.Open(t, at))
}

func begin(t *testing.T, l *Log, r Record) Entry {
	t.Helper()
	e, err := l.Begin(&r)
	must(t, err)
	return e
}

func collect(t *testing.T, l *Log, workspace string, f Filter) (records []Record) {
	t.Helper()
	for r, err := range l.Each(t.Context(), workspace, f) {
		must(t, err)
		records = append(records, *r)
	}
	return records
}

// expect compares the tools and outcomes of the gateway's own records that match a filter.
func expect(t *testing.T, l *Log, f Filter, want string) {
	t.Helper()
	var got string
	for _, r := range collect(t, l, "", f) {
		got += r.Tool + ":" + string(r.Outcome) + " "
	}
	if got != want {
		t.Errorf("with %+v the records are %q, want %q", f, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

// spread does the jobs 0 to n-1 from so many goroutines.
func spread(n, goroutines int, job func(i int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				job(i - 1)
			}
		})
	}
	wg.Wait()
}
