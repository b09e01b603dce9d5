package scope_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/scope"
)

func TestOnlyWorkThatIsNotStoppedInTimeBegins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all scope.Delays
		var d scope.Delay
		var begun, undone atomic.Int32
		begin := func() func() {
			begun.Add(1)
			return func() { undone.Add(1) }
		}
		want := func(wantBegun, wantUndone int32) {
			t.Helper()
			synctest.Wait()
			if begun.Load() != wantBegun || undone.Load() != wantUndone {
				t.Fatalf("begun %d times and undone %d, want %d and %d", begun.Load(), undone.Load(), wantBegun, wantUndone)
			}
		}
		d.Stop()
		for range 20 {
			all.Add(&d, begin)
			time.Sleep(4 * time.Millisecond)
			d.Stop()
		}
		want(0, 0)

		all.Add(&d, begin)
		time.Sleep(10 * time.Millisecond)
		want(1, 0)
		time.Sleep(time.Second)
		d.Stop()
		d.Stop()
		want(1, 1)
	})
}
