package cli

import (
	"fmt"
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
		deleteWorkspaceCommand(),
	)
}

func deleteWorkspaceCommand() *cobra.Command {
	var sure bool
	cmd := manage("delete NAME", "Delete a workspace with its servers, keys and rules; its audit records stay", func(r *remote, args []string) error {
		path := at("/workspaces", args[0])
		w, err := call[admin.Workspace](r, http.MethodGet, path, nil)
		if err == nil && !sure && !w.Declared && w.Servers+w.Keys+w.Members > 0 {
			return fmt.Errorf("%q has %s, %s and %s, which cannot be brought back; add --yes to delete it",
				w.Name, plural(w.Servers, "server"), plural(w.Members, "member"), plural(w.Keys, "key"))
		} else if err != nil {
			return err
		}
		return r.remove(path, "Deleted the workspace", args[0])
	})
	cmd.Flags().BoolVar(&sure, "yes", false, "delete it although it is not empty")
	return completeFirst(workspaceNames, cmd)
}
