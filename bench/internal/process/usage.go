//go:build linux

package process

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime returns a process's user and system time, as clock_getcpuclockid(3) would.
func CPUTime(pid int) (time.Duration, error) {
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|2), &t)
	return time.Duration(t.Nano()), err
}

// Resident returns the megabytes that a process has resident, and the most that it has had.
func Resident(pid int) (now, peak float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscanf(rest, "%f kB\nVmRSS: %f", &peak, &now)
	return now * 1024 / 1e6, peak * 1024 / 1e6, err
}
