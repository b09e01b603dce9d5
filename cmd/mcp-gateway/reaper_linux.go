package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// In a container this may be process 1, which inherits every orphan, such as the
// workers of a stopped npx. Unless it reaps them, they use up the process IDs. It
// cannot do that beside os/exec, whose children it would reap too, so it runs the
// command line in a child and does nothing else.
func init() {
	if os.Getpid() != 1 {
		return
	}
	code, err := supervise()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mcp-gateway: as process 1:", err)
		code = 1
	}
	os.Exit(code)
}

// supervise returns the child's exit code, as a shell would.
func supervise() (int, error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	child, err := os.StartProcess(self, os.Args, &os.ProcAttr{
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
		Sys:   &syscall.SysProcAttr{Setsid: true}, // or Ctrl-C would reach it twice, and cut the drain short
	})
	if err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			_ = child.Signal(s) // it fails only once the child has gone
		}
	}()
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case err != nil && err != syscall.EINTR:
			return 0, err
		case pid != child.Pid:
		case status.Signaled():
			return 128 + int(status.Signal()), nil
		default:
			return status.ExitStatus(), nil
		}
	}
}
