package api

import (
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

func (s *server) accessRoutes() {
	register(s, scope, get("/keys", "key.list", "List the keys"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[Keys], error) {
			return answer(Keys{w.Keys()}, nil)
		})
	register(s, scope, create("/keys", "key.create", "Create a key, and show it once"),
		func(ctx context.Context, w *admin.Scope, in *body[admin.KeyRequest]) (*body[admin.NewKey], error) {
			return answer(w.CreateKey(ctx, in.Body))
		})
	register(s, scope, do("DELETE /keys/{id}", "key.revoke", "Revoke a key at once, by its ID or the SHA-256 of its text"),
		func(ctx context.Context, w *admin.Scope, in *byID) (*none, error) {
			return nil, w.RevokeKey(ctx, in.ID)
		})

	register(s, scope, get("/members", "member.list", "List the members"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[Members], error) {
			return answer(Members{w.Members()}, nil)
		})
	register(s, scope, do("PUT /members/{name}", "member.set", "Add or replace a member"),
		func(ctx context.Context, w *admin.Scope, in *namedBody[identity.Member]) (*body[admin.NamedMember], error) {
			return answer(w.SetMember(ctx, in.Name, in.Body))
		})
	register(s, scope, do("DELETE /members/{name}", "member.remove", "Remove a member, and revoke their keys"),
		func(ctx context.Context, w *admin.Scope, in *named) (*none, error) {
			return nil, w.RemoveMember(ctx, in.Name)
		})

	register(s, scope, get("/accounts", "account.list", "List the accounts that are connected on servers"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[Accounts], error) {
			return answer(Accounts{w.Accounts()}, nil)
		})
	register(s, scope, do("DELETE /accounts/{id}", "account.disconnect", "Disconnect an account"),
		func(ctx context.Context, w *admin.Scope, in *byID) (*none, error) {
			return nil, w.RemoveAccount(ctx, in.ID)
		})

	register(s, scope, get("/toolsets", "toolset.list", "List the toolsets"),
		func(ctx context.Context, w *admin.Scope, _ *none) (*body[Toolsets], error) {
			return answer(Toolsets{w.Toolsets(ctx)}, nil)
		})
	register(s, scope, do("PUT /toolsets/{name}", "toolset.set", "Add or replace a toolset"),
		func(ctx context.Context, w *admin.Scope, in *namedBody[policy.Toolset]) (*body[admin.NamedToolset], error) {
			return answer(w.SetToolset(ctx, in.Name, in.Body))
		})
	register(s, scope, do("DELETE /toolsets/{name}", "toolset.remove", "Remove a toolset that nobody is bound to"),
		func(ctx context.Context, w *admin.Scope, in *named) (*none, error) {
			return nil, w.RemoveToolset(ctx, in.Name)
		})
}
