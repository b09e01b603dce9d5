package cli

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
)

var approvalIDs = namesFrom("{ws}/approvals", func(a api.HeldCalls) []*approval.Request { return a.Approvals }, func(r *approval.Request) string { return r.ID })

func approvalsCommand() *cobra.Command {
	cmd := group("approvals", "Decide on the calls that are held for approval",
		manage("list", "List the held calls", func(r *remote, _ []string) error {
			return show(r, http.MethodGet, "{ws}/approvals", nil, func(all api.HeldCalls) error {
				return printTable(r.cmd, "held call", all.Approvals, "ID STATE CALLER SERVER TOOL RULE EXPIRES ARGUMENTS", func(held *approval.Request) []string {
					arguments := string(held.Arguments)
					if held.Size > 80 { // the start alone could mislead
						arguments = fmt.Sprintf("%d bytes; see `approvals show %s`", held.Size, held.ID)
					}
					return []string{held.ID, string(held.State), held.Caller, held.Server, held.Name, held.Rule, when(held.Expires), arguments}
				})
			})
		}),
		completeFirst(approvalIDs, manage("show ID", "Show a held call with all its arguments", func(r *remote, args []string) error {
			return show(r, http.MethodGet, at("{ws}/approvals", args[0]), nil, r.printHeld)
		})),
		decideCommand("approve", "Let a held call through, once"),
		decideCommand("deny", "Refuse a held call"),
	)
	cmd.Annotations = needsOnlyStore
	return cmd
}

func decideCommand(verb, short string) *cobra.Command {
	var verdict api.Verdict
	cmd := manage(verb+" ID", short, func(r *remote, args []string) error {
		return show(r, http.MethodPost, at("{ws}/approvals", args[0])+"/"+verb, verdict, r.printHeld)
	})
	cmd.Flags().StringVar(&verdict.Reason, "reason", "", "`text` for the record; the caller is told it if the call is denied")
	return completeFirst(approvalIDs, cmd)
}

func (r *remote) printHeld(held *approval.Request) error {
	state := string(held.State)
	if held.DecidedBy != "" {
		state += " by " + held.DecidedBy
	}
	printf(r.cmd, "Request %s is %s, until %s.\n", held.ID, state, when(held.Expires))
	printf(r.cmd, "%s (key %s) asks for %s %q on server %q. The rule %q holds it.\n", held.Caller, held.Key, held.Method, held.Name, held.Server, held.Rule)
	if held.Arguments != nil {
		printf(r.cmd, "\n%s\n", hidden.JSON(held.Arguments))
	}
	return nil
}
