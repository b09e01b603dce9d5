//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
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

func start(ctx context.Context, dir string) (g *gateway, err error) {
	if *binary == "" {
		if *binary, err = process.Build(ctx, dir); err != nil {
			return nil, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	sample := func(f mcptest.Flavor) string { return httptest.NewServer(f.Handler(mcptest.Sample(f))).URL }
	text := fmt.Sprintf(config, sample(mcptest.ModernHTTP), sample(mcptest.LegacyHTTP), sample(mcptest.SSE), flapping(), self)
	g = &gateway{admin: identity.NewSecret()}
	g.cmd, g.url, err = process.Serve(ctx, *binary, dir, text, g.admin)
	return g, err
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
