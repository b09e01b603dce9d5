package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// asProcess1 starts the binary as a container does: first in its namespace, and with no HOME.
func asProcess1(t *testing.T, args ...string) (*exec.Cmd, *gatewaytest.Output) {
	t.Helper()
	var output gatewaytest.Output
	cmd := exec.CommandContext(bounded(t), program("mcp-gateway"), args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH")}, &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: 65532, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: 65532, HostID: os.Getgid(), Size: 1}},
	}
	if err := cmd.Start(); err != nil {
		t.Skipf("this needs user namespaces: %v", err)
	}
	return cmd, &output
}

// children maps the ID of each child of a process, zombies included, to its name.
func children(parent int) map[int]string {
	found := map[int]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // empty if it has just gone
		end := bytes.LastIndexByte(stat, ')')
		if fields := strings.Fields(string(stat[end+1:])); len(fields) > 1 && fields[1] == strconv.Itoa(parent) {
			id, name, _ := strings.Cut(string(stat[:end]), " (")
			pid, _ := strconv.Atoi(id)
			found[pid] = name
		}
	}
	return found
}

func TestAsProcess1ItReapsOrphansAndDrainsOnSIGTERM(t *testing.T) {
	t.Parallel()
	config := writeConfig(t, map[string]entry{"launcher": {Command: "sh", Args: []string{"-c", "(sleep 600 &); exec cat >/dev/null"}}})
	data := t.TempDir()
	cmd, output := asProcess1(t, "serve", "--config", config, "--data", data, "--listen", "127.0.0.1:0")
	mcptest.Eventually(t, "it is ready", func() bool { return exec.Command(program("mcp-gateway"), "ready", "--data", data).Run() == nil })

	orphan := 0
	mcptest.Eventually(t, "it inherits the orphan", func() bool {
		for pid, name := range children(cmd.Process.Pid) {
			if name == "sleep" {
				orphan = pid
			}
		}
		return orphan != 0
	})
	if err := syscall.Kill(orphan, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	mcptest.Eventually(t, "the orphan is reaped", func() bool { return children(cmd.Process.Pid)[orphan] == "" })

	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil || !strings.Contains(output.String(), "shutting down") {
		t.Errorf("after SIGTERM: %v\n%s", err, output)
	}
}

func TestAsProcess1ItKeepsItsExitCode(t *testing.T) {
	t.Parallel()
	cmd, output := asProcess1(t, "serve", "--no-such-flag")
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("it ended with %v, want 2:\n%s", err, output)
	}
}
