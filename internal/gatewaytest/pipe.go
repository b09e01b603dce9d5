package gatewaytest

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/cli"
)

// A Pipe is a running `mcp-gateway stdio`.
type Pipe struct {
	In   io.WriteCloser
	Out  io.ReadCloser // ends when the command does
	Data string

	t testing.TB
}

// StartPipe serves a YAML config on a pipe until its input is closed or the test ends.
func StartPipe(t testing.TB, config string) *Pipe {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	stdin, in := io.Pipe()
	out, stdout := io.Pipe()
	var log Output
	exited := make(chan int, 1)
	go func() {
		exited <- cli.Run(t.Context(), []string{"stdio", "--config", path, "--data", filepath.Join(dir, "data")}, stdin, stdout, &log)
		stdin.Close()
		stdout.Close()
	}()
	t.Cleanup(func() {
		out.Close()
		if code := <-exited; code != 0 || t.Failed() {
			t.Errorf("stdio exited with %d, and logged:\n%s", code, &log)
		}
	})
	return &Pipe{in, out, filepath.Join(dir, "data"), t}
}

// Connect returns a session of the SDK's client. Only its Version and Options count.
func (p *Pipe) Connect(c Client) *mcp.ClientSession {
	p.t.Helper()
	return c.connect(p.t, &mcp.IOTransport{Reader: p.Out, Writer: p.In})
}
