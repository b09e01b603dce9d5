//go:build unix

package upstream_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

func TestCloseEndsAStubbornCommandAndItsWorkers(t *testing.T) {
	t.Parallel()
	var stderr journal
	conn := connect(t, child(t, "launcher"), upstream.Options{Stderr: &stderr})
	stderr.await(t, ";")
	var worker int
	_, after, _ := strings.Cut(stderr.String(), "worker")
	_, err := fmt.Sscanf(after, "%d;", &worker)
	must(t, err)
	launcher, err := syscall.Getpgid(worker)
	must(t, err)

	conn.Close()
	equal(t, "the launcher is reaped", syscall.Kill(launcher, 0), error(syscall.ESRCH))
	mcptest.Eventually(t, "the worker ends", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", worker)) // a container may leave orphans as zombies
		return syscall.Kill(worker, 0) != nil || strings.Contains(string(stat), ") Z")
	})
}
