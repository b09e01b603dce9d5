package app_test

import (
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

func TestAGatewayOnPostgreSQLKeepsItsKeysAcrossARestart(t *testing.T) {
	t.Setenv(vault.KeyVariable, pgtest.SecretKey)
	g := gatewaytest.Start(t, gatewaytest.Servers{}.YAML(), "--database", pgtest.Start(t).Database())
	key := g.NewKey()
	g.Restart()
	if !g.User(gatewaytest.Client{Key: key}).Sees("gateway_status") {
		t.Error("the key lists nothing")
	}
}
