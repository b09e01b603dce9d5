//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// A gateway is the binary, serving one of the stores.
type gateway struct {
	cmd      *exec.Cmd
	url, key string
}

var servesAt = regexp.MustCompile(` at (http://\S+)/mcp$`)

func serve(ctx context.Context, binary, data string) (*gateway, error) {
	config := filepath.Join(data, "config.yaml")
	if err := os.WriteFile(config, []byte("mcpServers: {}\n"), 0o600); err != nil {
		return nil, err
	}
	g := &gateway{key: identity.NewSecret()}
	g.cmd = exec.CommandContext(ctx, binary, "serve", "--config", config, "--data", data, "--listen", "127.0.0.1:0")
	g.cmd.Env, g.cmd.Stderr = append(os.Environ(), "MCP_GATEWAY_ADMIN_KEY="+g.key), os.Stderr
	out, err := g.cmd.StdoutPipe()
	if err == nil {
		err = g.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if found := servesAt.FindStringSubmatch(lines.Text()); found != nil {
			g.url = found[1]
			return g, nil
		}
	}
	return nil, errors.Join(errors.New("the gateway did not start"), g.cmd.Wait())
}

func (g *gateway) stop() {
	_ = g.cmd.Process.Signal(syscall.SIGTERM)
	_ = g.cmd.Wait()
}

func (g *gateway) get(ctx context.Context, path string, into io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, g.url+"/api/v1/workspaces/default/audit"+path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+g.key)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", path, resp.Status)
	}
	_, err = io.Copy(into, resp.Body)
	return err
}

// page returns how many records a page has, and the time until its last byte.
func (g *gateway) page(ctx context.Context, query string) (found int, took time.Duration, err error) {
	var body bytes.Buffer
	began := time.Now()
	if err := g.get(ctx, fmt.Sprintf("?limit=%d&%s", pageSize, query), &body); err != nil {
		return 0, 0, err
	}
	took = time.Since(began)
	var page struct{ Records []struct{} }
	err = json.Unmarshal(body.Bytes(), &page)
	return len(page.Records), took, err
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
	if err := g.get(ctx, "/export?format="+format, &got); err != nil {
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
