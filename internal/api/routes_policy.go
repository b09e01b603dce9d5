package api

import (
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

func (s *server) policyRoutes() {
	register(s, scope, get("/rules", "rule.list", "List the rules in order"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[admin.Rules], error) {
			return answer(w.Rules(), nil)
		})
	register(s, scope, do("PUT /rules", "rule.set", "Replace all the stored rules"),
		func(ctx context.Context, w *admin.Scope, in *body[RuleList]) (*body[admin.Rules], error) {
			return answer(w.SetRules(ctx, in.Body.Rules))
		})
	register(s, scope, create("/rules", "rule.add", "Add a rule"),
		func(ctx context.Context, w *admin.Scope, in *struct {
			Before string `query:"before" doc:"The rule to put it before. The default is last."`
			Body   policy.Rule
		}) (*body[admin.Rules], error) {
			return answer(w.AddRule(ctx, in.Body, in.Before))
		})
	register(s, scope, do("PUT /rules/{name}", "rule.replace", "Replace a stored rule"),
		func(ctx context.Context, w *admin.Scope, in *struct {
			Name   string `path:"name"`
			Before string `query:"before" doc:"The rule to put it before. The default is where it stood."`
			Body   policy.Rule
		}) (*body[admin.Rules], error) {
			return answer(w.ReplaceRule(ctx, in.Name, in.Body, in.Before))
		})
	register(s, scope, do("DELETE /rules/{name}", "rule.remove", "Remove a rule"),
		func(ctx context.Context, w *admin.Scope, in *named) (*none, error) {
			return nil, w.RemoveRule(ctx, in.Name)
		})
	register(s, scope, do("POST /policy/test", "rule.test", "Explain a decision without making the call"),
		func(ctx context.Context, w *admin.Scope, in *body[admin.Trial]) (*body[gateway.Explanation], error) {
			return answer(w.TestPolicy(ctx, in.Body))
		})
}
