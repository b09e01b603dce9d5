package cli

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// calmMonitor keeps the Go runtime's monitor thread from interrupting the others.
// Each wait for the disk makes it poll every 20 µs for a while, so with a commit
// every few milliseconds it never stops, and on a busy core that costs a quarter
// of the throughput. As a batch thread it runs when a core is free, or its turn
// comes. It is the first thread that the runtime starts; if that ever changes,
// this does no harm.
func calmMonitor() {
	dir, err := os.Open("/proc/self/task")
	if err != nil {
		return
	}
	defer dir.Close()
	if threads, _ := dir.Readdirnames(2); len(threads) == 2 { // in order of creation
		id, _ := strconv.Atoi(threads[1])
		if attr, err := unix.SchedGetAttr(id, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
			attr.Policy = unix.SCHED_BATCH
			_ = unix.SchedSetAttr(id, attr, 0) // a sandbox may forbid it
		}
	}
}
