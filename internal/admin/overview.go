package admin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/review"
)

// Attention counts what waits for an administrator.
type Attention struct{ Servers, Broken, Waiting int }

func (s *Scope) broken() []*fleet.Server {
	return slices.DeleteFunc(s.Gateway.Fleet.Failing(""), (*fleet.Server).NeedsLogin)
}

// Attention returns the workspace's.
func (s *Scope) Attention(ctx context.Context) (Attention, error) {
	servers, err := s.Pins.WaitingServers(ctx)
	if err != nil {
		return Attention{}, err
	}
	pending, err := s.Registry.Store.PendingApprovalIDs(ctx, s.Name)
	return Attention{Servers: len(s.Gateway.Fleet.Servers()), Broken: len(s.broken()), Waiting: len(servers) + len(pending)}, err
}

// SomeServers returns a window of the servers, the broken ones first, without their
// tools. It waits for none.
func (s *Scope) SomeServers(ctx context.Context, w Window) (some []ServerDetails, more bool) {
	broken, query := s.broken(), strings.ToLower(strings.TrimSpace(w.Query))
	isBroken := map[*fleet.Server]bool{}
	for _, server := range broken {
		isBroken[server] = true
	}
	others := slices.DeleteFunc(slices.Clone(s.Gateway.Fleet.Servers()), func(server *fleet.Server) bool { return isBroken[server] })
	found := slices.DeleteFunc(slices.Concat(broken, others), func(server *fleet.Server) bool { return !strings.Contains(server.Name, query) })
	servers, more := Cut(slices.Values(found), w)
	accounts, charts := s.Gateway.Fleet.Accounts(), s.Registry.Charts(ctx, s.Workspace, servers...)
	for i, server := range servers {
		some = append(some, ServerDetails{Server: describeServer(server, accounts[server.Name]), Traffic: charts[i]})
	}
	return some, more
}

// SomeReviews returns a window of the servers that have changes to review.
func (s *Scope) SomeReviews(ctx context.Context, w Window) (reviews []*review.Review, more bool, err error) {
	servers, err := s.Pins.WaitingServers(ctx)
	if err != nil {
		return nil, false, err
	}
	servers, more = Cut(slices.Values(servers), w)
	for _, server := range servers {
		some, err := s.Reviews(ctx, server)
		if err != nil {
			return nil, false, err
		}
		reviews = append(reviews, some...)
	}
	return reviews, more, nil
}

// PendingApprovals returns a window of the held calls that are undecided, with all their arguments.
func (s *Scope) PendingApprovals(ctx context.Context, w Window) (requests []*approval.Request, more bool, err error) {
	ids, err := s.Registry.Store.PendingApprovalIDs(ctx, s.Name)
	ids, more = Cut(slices.Values(ids), w)
	for _, id := range ids {
		if r, failed := s.Gateway.Desk.Get(ctx, id); failed == nil {
			requests = append(requests, r)
		} else if !errors.Is(failed, approval.ErrNotFound) {
			err = failed
		}
	}
	return requests, more, err
}
