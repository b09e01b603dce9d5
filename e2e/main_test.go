package e2e

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"

	// patience bounds anything that might otherwise hang.
	patience = 4 * time.Minute
)

var revisions = []string{legacy, modern}

// programs is the directory that TestMain builds into.
var programs string

func TestMain(m *testing.M) {
	mcptest.RunChild(nil)
	var err error
	if programs, err = os.MkdirTemp("", "mcp-gateway-e2e"); err != nil {
		log.Fatal(err)
	}
	out, err := exec.Command("go", "build", "-buildvcs=false", "-o", programs, "../cmd/mcp-gateway", "./conformanceclient",
		"github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput()
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		log.Printf("go build: %v\n%s", err, out)
	}
	os.RemoveAll(programs)
	os.Exit(code)
}

func program(name string) string { return filepath.Join(programs, name) }

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}
