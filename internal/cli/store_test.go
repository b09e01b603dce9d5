package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestAGatewayWorksOnAfterItsStoreIsRekeyedMovedAndRekeyed(t *testing.T) {
	gatewaytest.NeedsSQLite(t)
	url, database := mcptest.Listen(t, mcptest.NewCanned(mcptest.PlainTool("pay"))), pgtest.Database(t)
	config := fmt.Sprintf("mcpServers: {}\naudit: {arguments: true}\negress: {allow: [%q]}", strings.TrimPrefix(url, "http://"))
	g := gatewaytest.Start(t, config)
	g.Run("servers", "add", "bank", url, "--header", "X-Token:hunter2")
	key := g.Key
	pay := func(g *gatewaytest.Gateway, whom gatewaytest.JSON) {
		g.Peer(gatewaytest.Client{Version: wire.LatestLegacy, Key: key}, "").Call("tools/call", `{"name":"ext_bank_pay","arguments":{"to":"`+whom+`"}}`)
	}
	pay(g, "ann")
	rotate, move := []string{"store", "rotate-key", "--data", g.Data}, []string{"store", "move", "--data", g.Data}
	expect(t, 1, "stop every gateway", rotate...)
	g.Stop()
	file := filepath.Join(g.Data, "secret.key")
	expect(t, 0, "The new key is in "+file, rotate...)
	expect(t, 2, "--database", move...)

	t.Setenv("MCP_GATEWAY_DATABASE", database)
	expect(t, 0, "what is in the file "+file, move...)
	secret, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv(vault.KeyVariable, string(secret))
	expect(t, 1, "MCP_GATEWAY_NEW_SECRET_KEY", rotate...)
	t.Setenv("MCP_GATEWAY_NEW_SECRET_KEY", pgtest.SecretKey)
	expect(t, 0, "in PostgreSQL under the new key.\n\n", rotate...)
	expect(t, 0, "has the new key already", rotate...)

	t.Setenv(vault.KeyVariable, pgtest.SecretKey)
	moved := gatewaytest.Start(t, config)
	pay(moved, "bob")
	moved.Stop()
	for _, whom := range []string{"ann", "bob"} { // and not from the SQLite that is still there
		expect(t, 0, `{"to":"`+whom+`"}`, "audit", "export", "--outcome", "ok", "--data", g.Data)
	}
	expect(t, 1, "pg_dump", "backup", filepath.Join(t.TempDir(), "copy.db"), "--data", g.Data)
	expect(t, 1, "MCP_GATEWAY_DATABASE is set", "stdio", "--data", g.Data)
	expect(t, 1, "MCP_GATEWAY_DATABASE is set", "login", "bank", "--data", g.Data)
}
