package api

import (
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
)

func (s *server) serverRoutes() {
	register(s, scope, get("/servers", "server.list", "List the servers, with the state of each"),
		func(ctx context.Context, w *admin.Scope, _ *none) (*body[admin.Servers], error) {
			return answer(w.Servers(ctx), nil)
		})
	register(s, scope, create("/servers", "server.add", "Probe a server and add it"),
		func(ctx context.Context, w *admin.Scope, in *body[admin.ServerRequest]) (*body[admin.ServerDetails], error) {
			return answer(w.AddServer(ctx, in.Body))
		})
	register(s, scope, do("POST /probes", "server.probe", "Say what adding a server would give, and save nothing"),
		func(ctx context.Context, w *admin.Scope, in *body[admin.ServerRequest]) (*body[admin.Probe], error) {
			return answer(w.ProbeServer(ctx, in.Body))
		})
	register(s, scope, do("POST /servers/{name}/retry", "server.retry", "Check a server now"),
		func(ctx context.Context, w *admin.Scope, in *named) (*body[admin.ServerDetails], error) {
			return answer(w.RetryServer(ctx, in.Name))
		})
	register(s, scope, get("/servers/{name}", "server.get", "Describe a server and its tools"),
		func(ctx context.Context, w *admin.Scope, in *named) (*body[admin.ServerDetails], error) {
			return answer(w.Server(ctx, in.Name))
		})
	register(s, scope, do("PATCH /servers/{name}", "server.update", "Change an added server"),
		func(ctx context.Context, w *admin.Scope, in *namedBody[admin.ServerUpdate]) (*body[admin.ServerDetails], error) {
			return answer(w.UpdateServer(ctx, in.Name, in.Body))
		})
	register(s, scope, do("DELETE /servers/{name}", "server.remove", "Remove an added server"),
		func(ctx context.Context, w *admin.Scope, in *named) (*none, error) {
			return nil, w.RemoveServer(ctx, in.Name)
		})

	register(s, scope, get("/tools", "tool.list", "Search the tools of all servers"),
		func(_ context.Context, w *admin.Scope, in *struct {
			Query  string `query:"q" maxLength:"200" doc:"Words that must all be in a tool's names or the start of its description."`
			Offset int    `query:"offset" minimum:"0"`
			Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
		}) (*body[Tools], error) {
			tools, more := w.Tools(admin.Window(*in))
			return answer(Tools{tools, more}, nil)
		})
	register(s, scope, get("/tools/{name}", "tool.get", "Describe a tool, by its name on /mcp, and say who may use it"),
		func(_ context.Context, w *admin.Scope, in *named) (*body[admin.ToolDetails], error) {
			return answer(w.Tool(in.Name))
		})
}
