package gateway_test

import (
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestACallIsToldThatItsKeyWasRevoked(t *testing.T) {
	t.Parallel()
	for _, flavor := range []mcptest.Flavor{mcptest.ModernHTTP, mcptest.LegacyHTTP} {
		arrived := make(chan struct{}, 1)
		g := start(t, flavor, gatewaytest.Script{Run: func(c *Call) JSON {
			arrived <- struct{}{}
			<-c.Done
			return ""
		}})
		for _, client := range []Client{modern, legacy} {
			client.Key = g.NewKey()
			p, answered := g.Peer(client, `{"elicitation":{}}`), make(chan JSON)
			go func() { answered <- p.Call("tools/call", run) }()
			<-arrived
			g.Run("keys", "revoke", client.Key)
			(<-answered).WantError(t, wire.CodeInternal, "the key was revoked")
		}
		mcptest.Eventually(t, "both are recorded as cancelled", func() bool { return len(g.Records("--outcome", "cancelled")) == 2 })
		g.Records("--tool", "s/run")[0].Want(t, "detail", `"the key was revoked"`)
	}
}
