package cli_test

import (
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
)

func TestReadySucceedsOnlyWhileTheGatewayServes(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {broken: {command: no-such-command}}")
	expect(t, 0, "ready\n", "ready", "--data", g.Data)
	g.Stop()
	expect(t, 1, "no gateway is serving", "ready", "--data", g.Data)
}
