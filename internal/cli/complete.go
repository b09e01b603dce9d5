package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
)

// namesFrom completes a word from what the gateway has at a path.
func namesFrom[Answer, Item any](path string, items func(Answer) []Item, name func(Item) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		_ = readEnvironment(cmd)
		r := newRemote(cmd)
		defer r.close()
		answer, _ := call[Answer](r, http.MethodGet, r.owner(path), nil) // a failure completes nothing
		for _, item := range items(answer) {
			names = append(names, oneLine(name(item)))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

var (
	workspaceNames = namesFrom("/workspaces", func(a api.Workspaces) []admin.Workspace { return a.Workspaces }, func(w admin.Workspace) string { return w.Name })
	serverNames    = namesFrom("{ws}/servers", func(a admin.Servers) []admin.Server { return a.Servers }, func(s admin.Server) string { return s.Name })
	memberNames    = namesFrom("{ws}/members", func(a api.Members) []admin.NamedMember { return a.Members }, func(m admin.NamedMember) string { return m.Name })
	toolsetNames   = namesFrom("{ws}/toolsets", func(a api.Toolsets) []admin.NamedToolset { return a.Toolsets }, func(t admin.NamedToolset) string { return t.Name })
)

func completeFirst(names cobra.CompletionFunc, cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return names(cmd, args, prefix)
	}
	return cmd
}

func completeFlag(cmd *cobra.Command, flag string, names cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, names) // fails only for a flag that was not defined
}

func oneOf(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}
