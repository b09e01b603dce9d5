package cli

import (
	"os"
	"runtime/debug"
)

// tuneRuntime lets the heap grow a little further between collections. The
// gateway keeps almost nothing alive, so by default it would collect every few
// hundred calls.
func tuneRuntime() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}
