package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// send makes a request with a key, and returns the answer's status and body.
func send(t *testing.T, g *gatewaytest.Gateway, key, method, path, body string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, g.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := g.HTTPClient(key).Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(answer)
}

func initialize(t *testing.T, g *gatewaytest.Gateway, key string) int {
	t.Helper()
	status, _ := send(t, g, key, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"initialize",
		"params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	return status
}

func start(t *testing.T) (g *gatewaytest.Gateway, admin string) {
	t.Parallel()
	g = gatewaytest.Start(t, "mcpServers: {}")
	return g, g.Admin
}

const (
	workspace = api.Prefix + "/workspaces/default"
	keys      = workspace + "/keys"
)

func TestKeysWorkOnlyOnTheirOwnSide(t *testing.T) {
	g, admin := start(t)
	for key, want := range map[string][2]int{g.Key: {200, 401}, admin: {401, 200}, "": {401, 401}, "mcpg_wrong": {401, 401}} {
		status, _ := send(t, g, key, "GET", workspace+"/servers", "")
		if got := [2]int{initialize(t, g, key), status}; got != want {
			t.Errorf("the key %q got %v on /mcp and /api, want %v", key, got, want)
		}
	}
	for _, route := range [][2]string{{"GET", keys}, {"POST", keys}, {"DELETE", keys + "/x"}} {
		if status, _ := send(t, g, g.Key, route[0], route[1], `{"name":"mine"}`); status != 401 {
			t.Errorf("a client's key got %d for %v", status, route)
		}
	}
}

func TestNoAuthOpensOnlyTheMCPEndpoint(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}", "--no-auth")
	if status, _ := send(t, g, "", "GET", keys, ""); status != 401 || initialize(t, g, "") != 200 {
		t.Errorf("/api answered %d and /mcp %d", status, initialize(t, g, ""))
	}
}

func TestARevokedKeyEndsAtOnceAndForGood(t *testing.T) {
	g, admin := start(t)
	var made struct{ ID, Key string }
	if status, body := send(t, g, admin, "POST", keys, `{"name":"laptop"}`); status != 201 || json.Unmarshal([]byte(body), &made) != nil {
		t.Fatalf("got %d %s", status, body)
	}
	u := g.User(gatewaytest.Client{Key: made.Key, Version: wire.LatestLegacy})
	if !strings.Contains(g.Run("keys", "list"), made.ID) {
		t.Error("the key is not listed")
	}
	g.Run("keys", "revoke", made.ID)
	if _, err := u.Try("gateway_status", ""); err == nil {
		t.Error("its session still works")
	}
	if g.Restart(); initialize(t, g, made.Key) != 401 || initialize(t, g, g.Key) != 200 || strings.Contains(g.Run("keys", "list"), made.ID) {
		t.Error("after a restart, it is not exactly that key which is revoked")
	}
	if status, _ := send(t, g, admin, "DELETE", keys+"/"+made.ID, ""); status != 404 {
		t.Errorf("revoking it again got %d", status)
	}
}
