package cli

import (
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

func membersCommand() *cobra.Command {
	var given identity.Member
	set := manage("set NAME", "Add a member, or change what the flags give", func(r *remote, args []string) error {
		all, err := call[api.Members](r, http.MethodGet, "{ws}/members", nil)
		if err != nil {
			return err
		}
		// What no flag gives is kept, or giving someone a group would lift their toolset.
		if i := slices.IndexFunc(all.Members, func(m admin.NamedMember) bool { return m.Name == args[0] }); i >= 0 {
			keepUnless(r.cmd, "role", &given.Role, all.Members[i].Role)
			keepUnless(r.cmd, "groups", &given.Groups, all.Members[i].Groups)
			keepUnless(r.cmd, "toolset", &given.Toolset, all.Members[i].Toolset)
		}
		return show(r, http.MethodPut, at("{ws}/members", args[0]), given, func(m admin.NamedMember) error {
			return r.printMembers(api.Members{Members: []admin.NamedMember{m}})
		})
	})
	set.Flags().StringVar(&given.Role, "role", "", "`member or admin`")
	set.Flags().StringSliceVar(&given.Groups, "groups", nil, "`groups` for rules to match; '' for none")
	set.Flags().StringVar(&given.Toolset, "toolset", "", "the `toolset` that all their keys are limited to; '' for none")
	set.Flag("groups").Annotations, set.Flag("toolset").Annotations = mayBeEmpty, mayBeEmpty
	completeFlag(set, "role", oneOf("member", "admin"))
	completeFlag(set, "toolset", toolsetNames)
	return group("members", "Manage a workspace's people",
		manage("list", "List the members", func(r *remote, _ []string) error {
			return show(r, http.MethodGet, "{ws}/members", nil, r.printMembers)
		}),
		completeFirst(memberNames, set),
		remover("remove NAME", "Remove a member, and revoke their keys", "Removed, with their keys, the member", "{ws}/members", memberNames),
	)
}

func (r *remote) printMembers(all api.Members) error {
	return printTable(r.cmd, "member", all.Members, "MEMBER ROLE GROUPS TOOLSET FROM", func(m admin.NamedMember) []string {
		from := source(m.Declared)
		if m.Mapped {
			from = "provider"
		}
		return []string{m.Name, m.Role, commas(slices.Concat(m.Groups, m.ProviderGroups)), m.Toolset, from}
	})
}
