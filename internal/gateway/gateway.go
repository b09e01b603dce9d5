// Package gateway is the path of one request: it finds the server, applies the
// policy, records the request, forwards it, and brings back the answer under the
// names that the client knows. It sees requests in one form, and knows nothing of
// transports or eras.
package gateway

import (
	"context"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/traffic"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// A Gateway serves the clients of one workspace. It needs its rules before use.
type Gateway struct {
	Fleet *fleet.Fleet
	Desk  *approval.Desk
	Audit *audit.Log
	Vault *vault.Vault
	Logins
	Tracer trace.Tracer // nil if tracing is off

	// Refusals are counted by cause, and Lists by method.
	Refusals, Lists traffic.Tally

	rules              atomic.Pointer[ruling]
	meter              limit.Meter // of calls in flight
	waiting, following limit.Meter
	watchers           watchers
}

// Logins say how a caller connects an account on a server.
type Logins struct {
	// Link returns the page for that. It is nil if the gateway serves none.
	Link func(c *identity.Caller, server string) string
	// Command then returns the command line.
	Command func(server string) string
	// Open ends when the pages are no longer served.
	Open context.Context
}

// A Guest is a caller, and the gateway of its workspace.
type Guest struct {
	Key     *identity.Caller
	Gateway *Gateway
}

// A Client is who makes a request, and what it has connected to.
type Client struct {
	Guest
	fleet.Client

	// ID is the same for two requests only if one program is known to have made both.
	ID string
	// Server is the one server that the client sees, under its own names. If it
	// is "", the client sees all of them, namespaced.
	Server string
	// ObjectOutputs is as in catalog.View.
	ObjectOutputs bool
}

// NewClient returns a client of the guest's, with no capabilities.
func (g Guest) NewClient(id, server string) *Client {
	c := &Client{Guest: g, Client: fleet.Client{Caller: g.Key.Owner}, ID: id, Server: server}
	if g.Key.Owner == g.Key.ID { // a member outlasts their keys
		c.Lifetime = g.Key.Valid()
	}
	return c
}

func (c *Client) namespaced() bool { return c.Server == "" }
