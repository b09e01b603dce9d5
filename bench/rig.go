//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
)

// A rig is what the scenarios share.
type rig struct {
	dir, self, upstream string
	ours, theirs        int // the driver's core, and the forwarder's
}

func newRig(dir string) (r *rig, err error) {
	r = &rig{dir: dir}
	if r.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if r.ours, r.theirs, err = twoCores(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go serveUpstream(listener)
	r.upstream = "http://" + listener.Addr().String() + "/"
	return r, pinProcess(r.ours)
}

// A forwarder is a running proxy or gateway, with its clients.
type forwarder struct {
	cmd     *exec.Cmd
	clients []client
}

func (f *forwarder) stop() {
	_ = f.cmd.Process.Signal(syscall.SIGTERM)
	_ = f.cmd.Wait()
}

func (r *rig) startProxy(s scenario) (*forwarder, error) {
	if s.client == modernStdio || s.client == signedIn {
		s.client = modern
	}
	return r.start(s, exec.Command(r.self, "proxy", r.upstream+s.server))
}

// startGateway runs the gateway as it ships: default settings, a key and 20 rules.
func (r *rig) startGateway(s scenario) (*forwarder, error) {
	dir, err := os.MkdirTemp(r.dir, "")
	if err != nil {
		return nil, err
	}
	entry := fmt.Sprintf(`{url: %q, headers: {Authorization: Bearer upstream-token}}`, r.upstream+s.server)
	if s.server == modernStdio {
		entry = fmt.Sprintf(`{command: %q, args: [child, %q]}`, r.self, strconv.Itoa(r.ours))
	}
	path := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(path, []byte("mcpServers:\n  bench: "+entry+"\n"+rules()+oauthClient), 0o600); err != nil {
		return nil, err
	}
	args := []string{"serve", "--listen", "127.0.0.1:0"}
	if s.client == modernStdio {
		args = []string{"stdio"}
	}
	return r.start(s, exec.Command(*binary, append(args, "--config", path, "--data", dir)...))
}

func (r *rig) start(s scenario, cmd *exec.Cmd) (*forwarder, error) {
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := startOn(r.theirs, r.ours, cmd); err != nil {
		return nil, err
	}
	f := &forwarder{cmd: cmd}
	var err error
	if s.client == modernStdio {
		f.clients = pipeClients(s, stdin, stdout)
	} else {
		d := readBanner(stdout, cmd.Path != r.self)
		if s.client == signedIn {
			err = d.signIn()
		}
		if err == nil {
			f.clients, err = httpClients(s, d)
		}
	}
	if err != nil {
		f.stop()
	}
	return f, err
}

// A door is where a forwarder listens, and the key for it.
type door struct{ address, key string }

var (
	addressLine = regexp.MustCompile(`at http://(\S+)/mcp`)
	keyLine     = regexp.MustCompile(`Bearer (\w+)`)
)

func readBanner(stdout io.Reader, hasKey bool) door {
	d := door{key: "mcpg_abcdefghijklmnopqrstuvwxyz"} // so that the proxy's requests are as long
	for lines := bufio.NewScanner(stdout); (d.address == "" || hasKey) && lines.Scan(); {
		if m := addressLine.FindStringSubmatch(lines.Text()); m != nil {
			d.address = m[1]
		} else if m := keyLine.FindStringSubmatch(lines.Text()); m != nil {
			d.key, hasKey = m[1], false
		}
	}
	return d
}

const oauthClient = "sign_in: {clients: {bench: {redirect_uris: ['" + browsertest.Callback + "']}}}\n"

// signIn trades the door's key for an access token.
func (d *door) signIn() error {
	token, err := browsertest.New().SignIn(context.Background(), "http://"+d.address, "bench", d.key)
	if err == nil {
		d.key = token.AccessToken
	}
	return err
}
