//go:build linux

// Package process builds, runs and measures the programs that the benchmarks compare.
package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Build builds the gateway in a directory, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "mcp-gateway")
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", binary, "github.com/mcpgateway/mcp-gateway/cmd/mcp-gateway")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build: %w\n%s", err, out)
	}
	return binary, nil
}

// Environ is the environment without the user's own settings for a gateway,
// which could name a real database or collector.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "MCP_GATEWAY_") || strings.HasPrefix(v, "OTEL_") })
}

// ServesAt finds the address in the line by which a forwarder says that it listens.
var ServesAt = regexp.MustCompile(`at http://(\S+)/mcp`)

// Serve starts a gateway on loopback, with a config and its store in dir, and returns its base URL.
func Serve(ctx context.Context, binary, dir, config, adminKey string) (cmd *exec.Cmd, url string, err error) {
	path := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		return nil, "", err
	}
	var log bytes.Buffer
	cmd = exec.CommandContext(ctx, binary, "serve", "--config", path, "--data", dir, "--listen", "127.0.0.1:0")
	cmd.Env, cmd.Stderr = append(Environ(), "MCP_GATEWAY_ADMIN_KEY="+adminKey), &log
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, "", err
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if found := ServesAt.FindStringSubmatch(lines.Text()); found != nil {
			return cmd, "http://" + found[1], nil
		}
	}
	err = cmd.Wait()
	return nil, "", errors.Join(err, fmt.Errorf("the gateway did not start: %s", &log))
}

// Stop ends a command that was started, and waits for it.
func Stop(cmd *exec.Cmd) {
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = cmd.Wait()
}
