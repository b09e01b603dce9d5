package gateway_test

import (
	"context"
	"os"
	"testing"

	"go.uber.org/goleak"

	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(map[string]func(){
		"mirror modern-stdio": mirror.Child(mcptest.ModernStdio),
		"mirror legacy-stdio": mirror.Child(mcptest.LegacyStdio),
		"command":             func() { os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
	})
	goleak.VerifyTestMain(m)
}

type (
	JSON    = gatewaytest.JSON
	Call    = gatewaytest.Call
	Script  = gatewaytest.Script
	Client  = gatewaytest.Client
	Servers = gatewaytest.Servers
	Methods = map[string]func(*Call) JSON
)

var (
	jsonf  = gatewaytest.JSONf
	always = gatewaytest.Always

	modern = Client{Version: wire.Modern}
	legacy = Client{Version: wire.LatestLegacy}
)

const run JSON = `{"name":"ext_s_run"}`

// start serves a script as the server s.
func start(t *testing.T, f mcptest.Flavor, s Script) *gatewaytest.Gateway {
	t.Helper()
	return gatewaytest.Start(t, Servers{"s": s.Start(t, f)}.YAML())
}

// acrossEras runs a test for each era of client against a script in each era.
func acrossEras(t *testing.T, s Script, test func(*testing.T, *gatewaytest.Gateway, Client)) {
	t.Parallel()
	for _, f := range []mcptest.Flavor{mcptest.ModernHTTP, mcptest.LegacyHTTP} {
		t.Run(string(f), func(t *testing.T) {
			g := start(t, f, s)
			for _, c := range []Client{modern, legacy} {
				t.Run(c.Version, func(t *testing.T) { test(t, g, c) })
			}
		})
	}
}

// direct returns the client for the server s alone.
func direct(c Client) Client { return Client{Version: c.Version, Path: "/mcp/s"} }

// describe returns what a client learns in its era's handshake.
func describe(g *gatewaytest.Gateway, c Client) JSON {
	p := g.Peer(c, "")
	if c.Version == wire.Modern {
		return p.Call("server/discover", "").At("result")
	}
	return p.Welcome
}

// seen is a method whose result shows the parameters that it got.
func seen(result JSON) func(*Call) JSON {
	return func(c *Call) JSON { return result.With("seen", c.Params) }
}
