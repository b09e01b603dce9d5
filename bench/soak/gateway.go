//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// servers are those that must always answer.
var servers = []string{"modern", "legacy", "sse", "child"}

const config = `mcpServers:
  modern: {url: %q}
  legacy: {url: %q}
  sse: {url: %q}
  flapping: {url: %q}
  child: {command: %q, args: [child]}
rules:
  - {name: no-growth, tools: ["*/grow"], action: deny}
`

// A gateway is the running binary.
type gateway struct {
	cmd        *exec.Cmd
	url, admin string
}

var servesAt = regexp.MustCompile(` at (http://\S+)/mcp$`)

func start(ctx context.Context, dir string) (*gateway, error) {
	if *binary == "" {
		*binary = filepath.Join(dir, "mcp-gateway")
		if out, err := exec.CommandContext(ctx, "go", "build", "-o", *binary, "github.com/mcpgateway/mcp-gateway/cmd/mcp-gateway").CombinedOutput(); err != nil {
			return nil, fmt.Errorf("build: %w\n%s", err, out)
		}
	}
	sample := func(f mcptest.Flavor) string { return httptest.NewServer(f.Handler(mcptest.Sample(f))).URL }
	self, err := os.Executable()
	path := filepath.Join(dir, "config.yaml")
	text := fmt.Appendf(nil, config, sample(mcptest.ModernHTTP), sample(mcptest.LegacyHTTP), sample(mcptest.SSE), flapping(), self)
	if err = errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		return nil, err
	}
	g := &gateway{admin: identity.NewSecret(), cmd: exec.Command(*binary, "serve", "--config", path, "--data", dir, "--listen", "127.0.0.1:0")}
	g.cmd.Env = append(os.Environ(), "MCP_GATEWAY_ADMIN_KEY="+g.admin)
	var complaints strings.Builder
	g.cmd.Stderr = &complaints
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
	err = g.cmd.Wait()
	return nil, fmt.Errorf("the gateway did not start: %w\n%s", err, &complaints)
}

// flapping returns the URL of a server that drops its connections for two seconds in six.
func flapping() string {
	sample := mcptest.ModernHTTP.Handler(mcptest.Sample(mcptest.ModernHTTP))
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if time.Now().Unix()%6 < 2 {
			panic(http.ErrAbortHandler)
		}
		sample.ServeHTTP(w, r)
	})).URL
}

func (g *gateway) stop() {
	_ = g.cmd.Process.Signal(syscall.SIGTERM)
	_ = g.cmd.Wait()
}

// ask makes a request as the administrator.
func (g *gateway) ask(method, path, body string) ([]byte, error) {
	req, err := http.NewRequest(method, g.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+g.admin)
	resp, err := (&http.Client{Timeout: time.Minute}).Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s %s: %s %s", method, path, resp.Status, answer)
	}
	return answer, err
}
