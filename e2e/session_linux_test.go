package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// ownSession makes a process lead a session, which its descendants stay in even
// when they are orphaned. It is told to stop if the tests are interrupted.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

func sessionMembers(leader int) (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // empty if it has just exited
		// After the name come the state, parent, group and session; see proc(5).
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 3 && fields[0] != "Z" && fields[3] == strconv.Itoa(leader) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestAKilledGatewayLeavesNoChild(t *testing.T) {
	t.Parallel()
	p := serve(t, writeConfig(t, map[string]entry{"deaf": {Command: "sleep", Args: []string{"600"}}}))
	p.await(t, "the child runs", func() bool { return len(p.family()) == 2 })
	if err := p.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	mcptest.Eventually(t, "the child has gone", func() bool { return len(p.family()) == 0 })
}
