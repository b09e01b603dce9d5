package cli

import (
	"encoding"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
)

// manage returns a command that works through a gateway's API. Use gives its
// arguments: those in brackets are optional, and "..." takes any number.
func manage(use, short string, run func(r *remote, args []string) error) *cobra.Command {
	words := len(strings.Fields(use)) - 1
	least := words - strings.Count(use, "[")
	cmd := &cobra.Command{
		Use: use, Short: short, ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < least || len(args) > words && !strings.Contains(use, "...") || slices.Contains(args, "") {
				return fmt.Errorf("the usage is: %s %s", cmd.Parent().CommandPath(), use)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			r := newRemote(cmd)
			defer r.close()
			return run(r, args)
		},
	}
	dataFlag(cmd, new(string))
	cmd.Flags().String("url", "", "base `URL` of a gateway elsewhere; needs "+adminKeyVariable)
	cmd.Flags().StringP("workspace", "w", "", "the `workspace` (default: the key's own, or else default)")
	cmd.Flags().Bool("json", false, "print JSON")
	completeFlag(cmd, "workspace", workspaceNames)
	return cmd
}

// group returns a command that only has others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short,
		Args: cobra.NoArgs, // so that a mistyped "revoke" does not seem to succeed
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// needsOnlyStore, as an annotation, lets a command and those under it work with
// no gateway running. Those who use only `stdio` never have one.
var needsOnlyStore = map[string]string{"needs": "store"}

// remover returns the command that deletes one of a collection.
func remover(use, short, collection string, names cobra.CompletionFunc) *cobra.Command {
	return completeFirst(names, manage(use, short, func(r *remote, args []string) error {
		_, err := call[struct{}](r, http.MethodDelete, at(collection, args[0]), nil)
		return err
	}))
}

// namesFrom completes a word from what the gateway has at a path.
func namesFrom[Answer, Item any](path string, items func(Answer) []Item, name func(Item) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		_ = readEnvironment(cmd.Flags())
		r := newRemote(cmd)
		defer r.close()
		answer, _ := call[Answer](r, http.MethodGet, path, nil) // a failure completes nothing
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

// textFlag is a flag whose value reads itself, and has no default.
type textFlag struct{ encoding.TextUnmarshaler }

func (f textFlag) Set(text string) error { return f.UnmarshalText([]byte(text)) }
func (textFlag) String() string          { return "" }
func (textFlag) Type() string            { return "value" }

func limitFlags(cmd *cobra.Command, l *limit.Limit) {
	cmd.Flags().Var(textFlag{&l.Rate}, "rate", "most calls in a period, as a `rate` such as 100/min")
	cmd.Flags().IntVar(&l.Concurrency, "concurrency", 0, "most calls in flight")
}
