package e2e

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// A process is a running program. When its test ends it is stopped, and the
// test fails if anything that it started is left.
type process struct {
	cmd    *exec.Cmd
	output gatewaytest.Output
	exited chan struct{}
	err    error // set before exited is closed
}

func start(t *testing.T, env []string, name string, args ...string) *process {
	t.Helper()
	p := &process{cmd: exec.Command(name, args...), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	p.cmd.SysProcAttr = ownSession()
	p.cmd.WaitDelay = 10 * time.Second
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		defer func() {
			for _, pid := range p.family() {
				if orphan, err := os.FindProcess(pid); err == nil {
					_ = orphan.Kill()
				}
			}
			if t.Failed() {
				t.Logf("the output of %s:\n%s", p.cmd, tail(p.output.String()))
			}
		}()
		_ = p.stop()
		mcptest.Eventually(t, "the children of "+name+" are gone", func() bool { return len(p.family()) == 0 })
	})
	return p
}

// family lists the process and its descendants, orphans included, that still run.
func (p *process) family() []int { return sessionMembers(p.cmd.Process.Pid) }

// wait returns how the process ended, and kills it if that takes too long.
func (p *process) wait() error {
	defer time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() }).Stop()
	<-p.exited
	return p.err
}

func (p *process) stop() error {
	if p.cmd.Process.Signal(syscall.SIGTERM) != nil {
		_ = p.cmd.Process.Kill()
	}
	return p.wait()
}

// await waits until a condition holds, and fails the test if the process exits first.
func (p *process) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	mcptest.Eventually(t, what, func() bool {
		select {
		case <-p.exited:
			t.Fatalf("%s exited before %s: %v", p.cmd, what, p.err)
		default:
		}
		return holds()
	})
}

func (p *process) awaitListening(t *testing.T, address string) {
	t.Helper()
	p.await(t, "it listens on "+address, func() bool {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
}

func tail(output string) string {
	lines := strings.SplitAfter(output, "\n")
	return strings.Join(lines[max(0, len(lines)-400):], "")
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// freeAddress is for servers that cannot report a port of their own choosing.
func freeAddress(t *testing.T) string {
	t.Helper()
	listener := listen(t)
	defer listener.Close()
	return listener.Addr().String()
}

// deadAddress refuses connections. It is the near end of an open connection,
// so no other server can take its port during the test.
func deadAddress(t *testing.T) string {
	t.Helper()
	conn, err := net.Dial("tcp", listen(t).Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}
