package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
)

func accountsCommand() *cobra.Command {
	ids := namesFrom("{ws}/accounts", func(a api.Accounts) []admin.Account { return a.Accounts }, func(a admin.Account) string { return a.ID })
	return group("accounts", "Manage the accounts that people have connected on servers",
		manage("list", "List the connected accounts", func(r *remote, _ []string) error {
			return show(r, http.MethodGet, "{ws}/accounts", nil, func(all api.Accounts) error {
				return printTable(r.cmd, "connected account", all.Accounts, "ID SERVER HOLDER SHARED SINCE", func(a admin.Account) []string {
					return []string{a.ID, a.Server, a.Holder, yesNo(a.Shared), when(a.Since)}
				})
			})
		}),
		remover("remove ID", "Disconnect an account", "Disconnected", "{ws}/accounts", ids),
	)
}
