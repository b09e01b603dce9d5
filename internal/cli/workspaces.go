package cli

import (
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
)

func workspacesCommand() *cobra.Command {
	return group("workspaces", "Manage the workspaces",
		manage("list", "List the workspaces", func(r *remote, _ []string) error {
			return show(r, http.MethodGet, "/workspaces", nil, func(all api.Workspaces) error {
				return printTable(r.cmd, "workspace", all.Workspaces, "WORKSPACE SERVERS FROM CREATED", func(w admin.Workspace) []string {
					return []string{w.Name, strconv.Itoa(w.Servers), source(w.Declared), when(w.Created)}
				})
			})
		}),
		manage("create NAME", "Create a workspace", func(r *remote, args []string) error {
			return show(r, http.MethodPost, "/workspaces", api.WorkspaceRequest{Name: args[0]}, func(w admin.Workspace) error {
				return r.say("Created. `mcp-gateway keys create NAME --admin --workspace %s` makes a key for its administrator.", w.Name)
			})
		}),
		remover("delete NAME", "Delete a workspace with its servers, keys and rules; its audit records stay", "Deleted the workspace", "/workspaces", workspaceNames),
	)
}
