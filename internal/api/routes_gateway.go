package api

import (
	"context"
	"io"
	"net/url"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// SecretKeyHeader says, on a backup, where the gateway has its secret key: the
// name of a variable, or a path, percent-encoded.
const SecretKeyHeader = "Secret-Key-Source"

func (s *server) gatewayRoutes() {
	register(s, anyAdmin, get("/me", "key.self", "Describe the key that makes this request"),
		func(_ context.Context, c *identity.Caller, _ *none) (*body[identity.Key], error) {
			return answer(c.Key, nil)
		})

	register(s, root, get("/workspaces", "workspace.list", "List the workspaces"),
		func(_ context.Context, r *admin.Root, _ *none) (*body[Workspaces], error) {
			return answer(Workspaces{r.Workspaces()}, nil)
		})
	register(s, root, create("/workspaces", "workspace.create", "Create a workspace"),
		func(ctx context.Context, r *admin.Root, in *body[WorkspaceRequest]) (*body[admin.Workspace], error) {
			return answer(r.CreateWorkspace(ctx, in.Body.Name))
		})
	register(s, scope, get("", "workspace.get", "Describe a workspace"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[admin.Workspace], error) {
			return answer(w.Describe(), nil)
		})
	register(s, root, do("DELETE /workspaces/{ws}", "workspace.delete", "Delete a workspace and all it owns, but for its audit records"),
		func(ctx context.Context, r *admin.Root, in *struct {
			Name string `path:"ws"`
		}) (*none, error) {
			return nil, r.DeleteWorkspace(ctx, in.Name)
		})

	register(s, scope, get("/settings", "settings.get", "Show the limits, and the settings of audit and approvals"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[admin.SettingsInForce], error) {
			return answer(w.Settings(), nil)
		})
	register(s, root, do("PATCH /workspaces/{ws}/settings", "settings.set", "Replace the given sections of the settings"),
		func(ctx context.Context, r *admin.Root, in *struct {
			Name string `path:"ws"`
			Body config.Settings
		}) (*body[admin.SettingsInForce], error) {
			return answer(r.SetSettings(ctx, in.Name, in.Body))
		})

	register(s, root, get("/keys", "key.list-gateway", "List the gateway administrators' keys"),
		func(_ context.Context, r *admin.Root, _ *none) (*body[Keys], error) {
			return answer(Keys{r.Keys()}, nil)
		})
	register(s, root, create("/keys", "key.create-gateway", "Create a gateway administrator's key"),
		func(ctx context.Context, r *admin.Root, in *body[admin.RootKeyRequest]) (*body[admin.NewKey], error) {
			return answer(r.CreateKey(ctx, in.Body))
		})
	register(s, root, do("DELETE /keys/{id}", "key.revoke-gateway", "Revoke a gateway administrator's key"),
		func(ctx context.Context, r *admin.Root, in *byID) (*none, error) { return nil, r.RevokeKey(ctx, in.ID) })

	register(s, root, streamed("POST /backup", "backup.create", "Download a consistent copy of the store", "application/vnd.sqlite3"),
		func(ctx context.Context, r *admin.Root, _ *none) (*huma.StreamResponse, error) {
			backup, keySource, err := r.Backup(ctx)
			if err != nil {
				return nil, err
			}
			return &huma.StreamResponse{Body: func(out huma.Context) {
				defer backup.Close()
				out.SetHeader("Content-Type", "application/vnd.sqlite3")
				out.SetHeader("Content-Length", strconv.FormatInt(backup.Size, 10))
				out.SetHeader(SecretKeyHeader, (&url.URL{Path: keySource}).EscapedPath())
				_, _ = io.Copy(out.BodyWriter(), backup) // the length shows a short one
			}}, nil
		})
}
