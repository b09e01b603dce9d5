package signin

import (
	"sync/atomic"
	"testing"
	"time"
)

var skipped atomic.Int64

func init() {
	now = func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) }
}

// Skip moves the package's clock until the end of a test, which must not be parallel.
func Skip(t *testing.T, d time.Duration) {
	skipped.Add(int64(d))
	t.Cleanup(func() { skipped.Store(0) })
}
