package fleet

import (
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Subscribe asks a server for a resource's updates. See upstream.Conn.Subscribe.
// The subscription keeps its process running, and ends if the server is replaced.
func (s *Server) Subscribe(ctx context.Context, c *Client, uri string, updated func(wire.Object)) (stop func(), err error) {
	if err := s.Ready(ctx); err != nil {
		return nil, err
	}
	lease, err := s.Acquire(c)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.config.StartTimeout+listTimeout)
	defer cancel()
	unsubscribe, err := lease.Conn.Subscribe(ctx, uri, updated)
	if err != nil {
		return nil, lease.Release(err)
	}
	release := lease.Hold()
	return func() {
		unsubscribe()
		release()
	}, nil
}
