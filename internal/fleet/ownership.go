package fleet

import (
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Client is who a request is made for.
type Client struct {
	Caller       string
	Capabilities wire.Object
	Session      *Session // nil if the client has none
	// Lifetime, unless nil, ends when the caller can never come back.
	Lifetime context.Context
}

// An owner is whom a session or process belongs to. What one has done there,
// another must not see.
//
//   - A process belongs to a caller.
//   - A legacy session belongs to a client's session. For clients without one it
//     belongs to the caller, and there is one for each set of capabilities.
//   - A modern HTTP server keeps nothing, and a shared process is everyone's.
//     They have the zero owner.
type owner struct {
	caller       string
	session      *Session
	capabilities string
}

func (s *Server) ownerFor(c *Client) owner {
	switch {
	case s.config.Command != "" && s.config.Shared, s.config.Command == "" && s.IsModern():
		return owner{}
	case s.config.Command != "":
		return owner{caller: c.Caller}
	case c.Session != nil:
		return owner{caller: c.Caller, session: c.Session}
	}
	return owner{caller: c.Caller, capabilities: string(legacyCapabilities(c.Capabilities))}
}

// KeepsState reports whether the server may remember one request at the next.
func (s *Server) KeepsState() bool { return s.primary != nil && !s.primary.conn.Stateless() }

// includes reports whether the client is one of those that the owner stands for.
func (o *owner) includes(c *Client) bool {
	if o.capabilities != "" {
		return o.caller == c.Caller && c.Session == nil && o.capabilities == string(legacyCapabilities(c.Capabilities))
	}
	return o.caller == c.Caller && (o.session == nil || o.session == c.Session)
}

// slotFor returns an owner's connection, which it opens if need be. It needs s.mu.
func (s *Server) slotFor(o owner, c *Client) (*slot, error) {
	if o == (owner{}) {
		return s.primary, nil
	}
	sl := s.slots[o]
	if sl == nil && s.config.Command != "" && !s.primary.adopted.Load() {
		sl = s.primary // so that one user means one process
	}
	if sl == nil || sl.asleep {
		if err := s.makeRoom(); err != nil {
			return nil, err
		}
	}
	if sl == nil && s.config.Command != "" {
		sl = s.newSlot(s.primary, EveryCapability(s.TakesRoots()))
	} else if sl == nil {
		sl = s.newSlot(s.primary, legacyCapabilities(c.Capabilities))
	}
	if !sl.adopted.Load() {
		sl.owner, s.slots[o] = o, sl
		sl.adopted.Store(true)
		if sl != s.primary && o.session == nil && c.Lifetime != nil {
			sl.closeAfter(c.Lifetime)
		}
	}
	return sl, nil
}
