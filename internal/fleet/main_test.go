package fleet_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(map[string]func(){"leaky": leaky, "freezing": freezing, "rooted": rooted, "personal": personal})
	goleak.VerifyTestMain(m)
}

// leaky prints its variables, and dies.
func leaky() {
	fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("API_TOKEN"), os.Getenv("HEADERS"), os.Getenv("NOTES"))
	os.Exit(3)
}

// freezing is the sample server with a tool that makes it stop answering for good.
func freezing() {
	var frozen atomic.Bool
	s := mcptest.Sample(mcptest.LegacyStdio)
	mcptest.AddTool(s, "freeze", func(context.Context, *mcp.CallToolRequest, string) (string, error) {
		frozen.Store(true)
		return "", nil
	})
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if frozen.Load() {
				time.Sleep(time.Hour)
			}
			return next(ctx, method, req)
		}
	})
	_ = s.Run(context.Background(), &mcp.StdioTransport{})
}

var (
	modern = gatewaytest.Client{}
	legacy = gatewaytest.Client{Version: wire.LatestLegacy}
)

// serveOne starts a gateway whose one server is named "s", and waits for it.
func serveOne(t *testing.T, entry mcptest.Entry) *gatewaytest.Gateway {
	t.Helper()
	g := gatewaytest.Start(t, gatewaytest.Servers{"s": entry}.YAML())
	g.AwaitState("s", fleet.Healthy)
	return g
}

func at(t *testing.T, h http.Handler) mcptest.Entry { return mcptest.Entry{URL: mcptest.Listen(t, h)} }

func mustContain(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func mustLack(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s holds %q:\n%.2000q", what, part, text)
		}
	}
}

// running reports whether the process that answered whoami is still there.
func running(whoami string) bool {
	pid, _ := strconv.Atoi(strings.Fields(whoami)[0])
	process, err := os.FindProcess(pid)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}
