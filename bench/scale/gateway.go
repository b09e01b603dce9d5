//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"strings"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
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

// serve starts the gateway anew, with a config.
func (g *gateway) serve(ctx context.Context, config string) (err error) {
	g.stop()
	cookies, _ := cookiejar.New(nil) // it has no error to give
	g.key, g.client = identity.NewSecret(), &http.Client{Jar: cookies}
	g.cmd, g.url, err = process.Serve(ctx, g.binary, g.data, config, g.key)
	return err
}

func (g *gateway) stop() {
	if g.cmd != nil {
		process.Stop(g.cmd)
	}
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

// export returns an export's size, and the most megabytes that the gateway had resident meanwhile.
func (g *gateway) export(ctx context.Context, format string) (got tally, peak float64, err error) {
	proc := fmt.Sprintf("/proc/%d/", g.cmd.Process.Pid)
	if err := os.WriteFile(proc+"clear_refs", []byte("5"), 0o600); err != nil { // resets the peak; see proc(5)
		return got, 0, err
	}
	if err := g.do(ctx, http.MethodGet, auditPath+"/export?format="+format, "", &got); err != nil {
		return got, 0, err
	}
	_, peak, err = process.Resident(g.cmd.Process.Pid)
	return got, peak, err
}
