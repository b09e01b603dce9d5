package api

import (
	"cmp"
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/review"
)

func (s *server) decisionRoutes() {
	register(s, scope, get("/approvals", "approval.list", "List the held calls"),
		func(ctx context.Context, w *admin.Scope, _ *none) (*body[HeldCalls], error) {
			all, err := w.Approvals(ctx)
			return answer(HeldCalls{all}, err)
		})
	register(s, scope, get("/approvals/{id}", "approval.get", "Show a held call with its arguments"),
		func(ctx context.Context, w *admin.Scope, in *byID) (*body[*approval.Request], error) {
			return answer(w.Approval(ctx, in.ID))
		})
	for verb, state := range map[string]approval.State{"approve": approval.Approved, "deny": approval.Denied} {
		register(s, scope, do("POST /approvals/{id}/"+verb, "approval."+verb, "Mark a held call as "+string(state)),
			func(ctx context.Context, w *admin.Scope, in *struct {
				ID   string `path:"id"`
				Body *Verdict
			}) (*body[*approval.Request], error) {
				return answer(w.Decide(ctx, in.ID, state, cmp.Or(in.Body, new(Verdict)).Reason))
			})
	}

	register(s, scope, get("/reviews", "review.list", "Show the changed definitions that wait, as diffs"),
		func(ctx context.Context, w *admin.Scope, in *struct {
			Server string `query:"server"`
		}) (*body[Reviews], error) {
			all, err := w.Reviews(ctx, in.Server)
			return answer(Reviews{all}, err)
		})
	register(s, scope, do("POST /reviews/{name}/approve", "review.approve", "Approve a server's changes"),
		func(ctx context.Context, w *admin.Scope, in *namedBody[*Reviewed]) (*body[*review.Review], error) {
			return answer(w.ApproveChanges(ctx, in.Name, cmp.Or(in.Body, new(Reviewed)).Digest))
		})
}
