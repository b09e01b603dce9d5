//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// A gateway is the binary, serving one of the stores.
type gateway struct {
	size
	binary, data string

	cmd      *exec.Cmd // nil until it serves
	url, key string
	client   *http.Client
}

var servesAt = regexp.MustCompile(` at (http://\S+)/mcp$`)

// serve starts the gateway anew, with a config.
func (g *gateway) serve(ctx context.Context, config string) error {
	g.stop()
	path := filepath.Join(g.data, "config.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		return err
	}
	cookies, _ := cookiejar.New(nil) // it has no error to give
	g.key, g.client = identity.NewSecret(), &http.Client{Jar: cookies}
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, g.binary, "serve", "--config", path, "--data", g.data, "--listen", "127.0.0.1:0")
	cmd.Env, cmd.Stderr = append(os.Environ(), "MCP_GATEWAY_ADMIN_KEY="+g.key), &log
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if found := servesAt.FindStringSubmatch(lines.Text()); found != nil {
			g.cmd, g.url = cmd, found[1]
			return nil
		}
	}
	return errors.Join(cmd.Wait(), fmt.Errorf("the gateway did not start: %s", &log))
}

func (g *gateway) stop() {
	if g.cmd != nil {
		_ = g.cmd.Process.Signal(syscall.SIGTERM)
		_ = g.cmd.Wait()
	}
}

// cpuTime reads the clock that clock_getcpuclockid(3) would name.
func (g *gateway) cpuTime() (time.Duration, error) {
	var t unix.Timespec
	err := unix.ClockGettime(int32(^g.cmd.Process.Pid<<3|2), &t)
	return time.Duration(t.Nano()), err
}

// do makes a request with the administrator's key, and the console's cookie once it has one.
func (g *gateway) do(ctx context.Context, method, path, body string, into io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, method, g.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	if strings.HasPrefix(path, "/api/") {
		req.Header.Set("Authorization", "Bearer "+g.key)
	} else {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		req.Header.Set("Sec-Fetch-Site", "same-origin")
	}
	resp, err := g.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", path, resp.Status)
	}
	_, err = io.Copy(into, resp.Body)
	return err
}

// A tally counts what is written to it.
type tally struct{ bytes, lines int }

func (t *tally) Write(p []byte) (int, error) {
	t.bytes, t.lines = t.bytes+len(p), t.lines+bytes.Count(p, []byte{'\n'})
	return len(p), nil
}

// export returns an export's size, and the most bytes that the gateway had resident meanwhile.
func (g *gateway) export(ctx context.Context, format string) (got tally, peak float64, err error) {
	proc := fmt.Sprintf("/proc/%d/", g.cmd.Process.Pid)
	if err := os.WriteFile(proc+"clear_refs", []byte("5"), 0o600); err != nil { // resets the peak; see proc(5)
		return got, 0, err
	}
	if err := g.do(ctx, http.MethodGet, auditPath+"/export?format="+format, "", &got); err != nil {
		return got, 0, err
	}
	status, err := os.ReadFile(proc + "status")
	if err != nil {
		return got, 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &peak)
	return got, peak * 1024, err
}
