package gateway

import (
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// sees reports whether a server exists, as far as the client is concerned.
func (c *Client) sees(s *fleet.Server) bool {
	v := c.standing().view
	if v.reach.Unrestricted() {
		return true
	}
	if l := s.Listing(&c.Client); l != nil {
		return v.narrow(l) != nil
	}
	return v.reach.MayUseServer(s.Name)
}

// server returns the named server if the client sees it, or nil.
func (c *Client) server(name string) *fleet.Server {
	if s := c.Gateway.Fleet.ServerFor(c.Caller, name); s != nil && c.sees(s) {
		return s
	}
	return nil
}

// seen returns those of the servers that the client sees.
func (c *Client) seen(servers []*fleet.Server) []*fleet.Server {
	return slices.DeleteFunc(servers, func(s *fleet.Server) bool { return !c.sees(s) })
}

// listing returns what the client sees of a server's lists, or nil.
func (c *Client) listing(s *fleet.Server) *catalog.Listing {
	return c.standing().narrow(s.Listing(&c.Client))
}

// Reaches reports whether a server is there for the guest, and records it if not.
func (g Guest) Reaches(server string) bool {
	c := g.NewClient("", server)
	if c.server(server) != nil {
		return true
	}
	_ = c.refuse(new(c.record("connect")), c.absent(server, noServer(server)))
	return false
}

func noServer(name string) *wire.Error {
	return wire.Errorf(wire.CodeInvalidParams, "there is no server named %.64q", name)
}

// absent returns the error for something of a server that the client does not
// see. Only the audit log learns whether the server exists.
func (c *Client) absent(server string, told *wire.Error) error {
	if s := c.Gateway.Fleet.ServerFor(c.Caller, server); s != nil && !c.sees(s) {
		return &refusal{decision: denied, server: server, sentence: "The policy leaves the caller nothing of this server.", disguise: told}
	}
	return told
}
