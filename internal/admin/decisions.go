package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/review"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

var decisionStatuses = map[error]int{
	approval.ErrNotFound: http.StatusNotFound, approval.ErrOwnCall: http.StatusForbidden,
	review.ErrNothingWaits: http.StatusNotFound, review.ErrOutdated: http.StatusConflict,
}

// Approvals returns the held calls, decided or not, until they are made or expire.
func (s *Scope) Approvals(ctx context.Context) ([]*approval.Request, error) {
	return s.Gateway.Desk.List(ctx)
}

// Approval returns one held call, with all of its arguments.
func (s *Scope) Approval(ctx context.Context, id string) (*approval.Request, error) {
	r, err := s.Gateway.Desk.Get(ctx, id)
	return r, translate(err, decisionStatuses)
}

// Decide approves or denies a held call. Its caller is told the reason for a denial.
func (s *Scope) Decide(ctx context.Context, id string, state approval.State, reason string) (r *approval.Request, err error) {
	if len(reason) > 1000 || strings.ContainsFunc(reason, unicode.IsControl) {
		return nil, invalid.Field("reason", "it must be one line of at most 1000 bytes")
	}
	action := map[approval.State]string{approval.Approved: "approval.approve", approval.Denied: "approval.deny"}[state]
	err = s.edit(ctx, action, id, func(e *workspace.Edit, _ *workspace.Definition) (err error) {
		if r, err = s.Gateway.Desk.Decide(e.Tx, id, state, s.caller, reason); err != nil {
			return err
		}
		e.Record.Server, e.Record.Rule = r.Server, r.Rule
		e.Record.Detail = strings.TrimSpace(fmt.Sprintf("%s %q by %s. %s", r.Method, r.Name, r.Caller, reason))
		return e.Decided(s.Workspace)
	})
	if errors.Is(err, approval.ErrOwnCall) {
		s.RecordRefusal(s.caller, action, err)
	}
	return r, translate(err, decisionStatuses)
}

// Reviews returns the changed definitions that wait, of one server or with "" of all.
func (s *Scope) Reviews(ctx context.Context, server string) ([]*review.Review, error) {
	return s.Pins.Waiting(ctx, server)
}

// ApproveChanges accepts all that waits at a server, and returns what that was.
// If a digest is given, the changes must still be those that it stands for.
func (s *Scope) ApproveChanges(ctx context.Context, server, digest string) (r *review.Review, err error) {
	err = s.edit(ctx, "review.approve", "", func(e *workspace.Edit, _ *workspace.Definition) (err error) {
		if r, err = s.Pins.Approve(ctx, e.Tx, server, digest); err != nil {
			return err
		}
		e.Record.Server, e.Record.Target, e.Record.Detail = server, r.Digest, r.Summary()
		return e.Reviewed(s.Workspace, server)
	})
	return r, translate(err, decisionStatuses)
}
