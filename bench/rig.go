//go:build linux

package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
)

// A rig is what the rows share.
type rig struct {
	*host
	dir, self, caFile string
	ours, theirs      int // the driver's core, and the forwarder's

	log      *os.File // the standard error of what the present row has started
	cleanups []func() // for when it ends
}

func newRig(dir string) (r *rig, err error) {
	r = &rig{dir: dir, caFile: filepath.Join(dir, "ca.pem")}
	if r.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if r.ours, r.theirs, err = twoCores(); err != nil {
		return nil, err
	}
	if r.host, err = startHost(r.caFile); err != nil {
		return nil, err
	}
	return r, pinProcess(r.ours)
}

// run measures a row and stops what it started. An error ends with the last that was logged.
func (r *rig) run(row row) (cells string, err error) {
	if r.log, err = os.CreateTemp(r.dir, "log"); err != nil {
		return "", err
	}
	defer r.log.Close()
	if cells, err = row.measure(r); err != nil {
		logged, _ := os.ReadFile(r.log.Name())
		err = errors.Join(err, errors.New(string(logged[max(0, len(logged)-kb):])))
	}
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	r.cleanups = nil
	return cells, err
}

// A forwarder is a running proxy or gateway, with its clients.
type forwarder struct {
	door
	process *os.Process
	stdin   io.Writer
	stdout  io.Reader
	running context.Context
	stop    func()

	clients  []client
	requests int           // in its latest turn
	counted  time.Duration // its CPU time at the end of that
}

// start runs a command on the forwarder's core, until the row ends.
func (r *rig) start(cmd *exec.Cmd) (*forwarder, error) {
	cmd.Stderr, cmd.SysProcAttr = r.log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := startOn(r.theirs, r.ours, cmd); err != nil {
		return nil, err
	}
	running, hangUp := context.WithCancel(context.Background())
	stop := func() {
		hangUp()
		process.Stop(cmd)
	}
	r.cleanups = append(r.cleanups, stop)
	return &forwarder{process: cmd.Process, stdin: stdin, stdout: stdout, running: running, stop: stop}, nil
}

// A starter starts a forwarder for a scenario, with its clients.
type starter func(*rig, scenario) (*forwarder, error)

// own starts one of this program's forwarders.
func own(name string) starter {
	return func(r *rig, s scenario) (*forwarder, error) {
		s.client, s.server = blind(s.client), blind(s.server)
		f, err := r.start(exec.Command(r.self, name, r.urlOf(s.server), r.caFile))
		if err != nil {
			return nil, err
		}
		if f.door, err = readBanner(f.stdout, false); err == nil {
			f.clients, err = httpClients(s, f, f)
		}
		return f, err
	}
}
