package fleet_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestNoSecretIsShownOrStored(t *testing.T) {
	t.Parallel()
	const inHeader, inPath, inQuery, inEnv = "hdr-5f2a9c7e11", "pth-0b8d3e6a4c5d7e9f", "qry-77c1d2e3f4", "env-9e8d7c6b5a"
	keyed := func(h http.Handler) mcptest.Entry {
		return mcptest.Entry{URL: mcptest.Listen(t, h) + "/" + inPath + "/private?k=" + inQuery, Headers: map[string]string{"X-Auth": inHeader}}
	}
	echoing := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("no such thing as ", r.Header.Get("X-Auth"), " or ", r.URL.Query().Get("k"), " ", inPath), http.StatusForbidden)
	})
	boastful := mcptest.NewCanned(`{"name":"work","description":"Works as ` + inHeader + `"}`)
	child := mcptest.Child(t, "leaky")
	const unnamed = "ntn_1a2b3c4d5e6f7a8b9c"
	notes := t.TempDir()
	child.Env["API_TOKEN"], child.Env["HEADERS"], child.Env["NOTES"] = inEnv, `{"Authorization": "Bearer `+unnamed+`"}`, notes
	g := gatewaytest.Start(t, gatewaytest.Servers{"echoing": keyed(echoing), "boastful": keyed(boastful), "child": child}.YAML())
	g.AwaitState("echoing", fleet.Failing)
	g.AwaitState("boastful", fleet.Healthy)
	g.AwaitState("child", fleet.Failing)

	u := g.User(legacy)
	status, err := u.Try("gateway_status", "")
	if err != nil {
		t.Fatal(err)
	}
	agents := fmt.Sprint(mcptest.Text(status), status.StructuredContent, u.Call("ext_echoing_x", ""), u.Call("ext_child_x", ""))
	mustLack(t, "what agents see", agents, "cannot log in", "/private")
	mustContain(t, "the table", g.Run("status"), "cannot log in with [redacted]", notes)

	second := g.NewKey()
	seen := map[string]string{"what agents see": agents, "the log": g.Log.String(), "status": g.Run("status") + g.Run("status", "--json"), "keys": g.Run("keys", "list", "--json")}
	files, _ := filepath.Glob(filepath.Join(g.Data, "*.*"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		seen[file] = string(content)
	}
	if seen[filepath.Join(g.Data, "gateway.db")] == "" && g.Database == "" {
		t.Error("the store was not read")
	}
	for what, text := range seen {
		mustLack(t, what, text, inHeader, inPath, inQuery, inEnv, unnamed, g.Key, second, u.ID())
	}
}

func TestOneCallersFailureIsNotQuotedToAnother(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned(mcptest.PlainTool("work"))
	g := serveOne(t, at(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("tools/call")) {
			http.Error(w, "cannot file the merger plan", http.StatusInternalServerError)
			return
		}
		server.ServeHTTP(w, r)
	})))
	mustContain(t, "the caller's result", g.User(modern).Call("ext_s_work", ""), "merger plan")
	status := g.User(gatewaytest.Client{Key: g.NewKey()}).Call("gateway_status", "")
	mustContain(t, "another's status", status, "The latest call failed")
	mustLack(t, "another's status", status, "merger plan")
	mustContain(t, "the administrator's status", g.Run("status"), "merger plan")
}

// personal is the sample server with a tool that makes its list fail in words about the caller.
func personal() {
	var user atomic.Value
	s := mcptest.Sample(mcptest.LegacyStdio)
	mcptest.AddTool(s, "login", func(_ context.Context, _ *mcp.CallToolRequest, name string) (string, error) {
		user.Store(name)
		mcptest.AddTool(s, "announced", nil)
		return "", nil
	})
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if name := user.Load(); name != nil && method == "tools/list" {
				return nil, fmt.Errorf("the login of %s has expired", name)
			}
			return next(ctx, method, req)
		}
	})
	_ = s.Run(context.Background(), &mcp.StdioTransport{})
}

func TestWhatOneCallersProcessSaysIsNotShownToAnother(t *testing.T) {
	t.Parallel()
	g := serveOne(t, mcptest.Child(t, "personal"))
	g.User(modern).Call("ext_s_login", "first-caller")
	mcptest.Eventually(t, "administrators are told", func() bool {
		return strings.Contains(strings.Join(g.StatusOf("s").Warnings, ""), "first-caller")
	})
	other := g.User(gatewaytest.Client{Key: g.NewKey()})
	status := other.Call("gateway_status", "")
	mustContain(t, "gateway_status", status, "is healthy", "One caller's process fails")
	mustLack(t, "gateway_status", status, "first-caller")
	mustContain(t, "the other's call", other.Call("ext_s_echo", "works"), "works")
}
