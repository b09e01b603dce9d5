package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// manage returns a command that works through a gateway's API. Use gives its
// arguments: those in brackets are optional, and "..." takes any number.
func manage(use, short string, run func(r *remote, args []string) error) *cobra.Command {
	words := len(strings.Fields(use)) - 1
	least := words - strings.Count(use, "[")
	cmd := &cobra.Command{
		Use: use, Short: short, ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(cmd *cobra.Command, args []string) error {
			noName := func(arg string) bool { return strings.Trim(arg, ".") == "" } // in a URL, ".." would name the collection's owner
			if len(args) < least || len(args) > words && !strings.Contains(use, "...") || slices.ContainsFunc(args, noName) {
				return wrongArguments(cmd)
			}
			return refuseEmptyFlags(cmd)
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

// gatewayFlag adds the flag that turns a command from a workspace to the gateway itself.
func gatewayFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().Bool("gateway", false, usage)
	cmd.MarkFlagsMutuallyExclusive("gateway", "workspace")
}

// group returns a command that only has others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short,
		Args: noSubcommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// noSubcommand keeps a mistyped "revoke" from seeming to succeed.
func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return fmt.Errorf("unknown command %q for %q, which has %s", args[0], cmd.CommandPath(), strings.Join(names, ", "))
}

// needsOnlyStore, as an annotation, lets a command and those under it work with
// no gateway running. Those who use only `stdio` never have one.
var needsOnlyStore = map[string]string{"needs": "store"}

func worksOnStore(cmd *cobra.Command) bool {
	return cmd.Annotations["needs"] == "store" || cmd.Parent().Annotations["needs"] == "store"
}

// remover returns the command that deletes one of a collection.
func remover(use, short, done, collection string, names cobra.CompletionFunc) *cobra.Command {
	return completeFirst(names, manage(use, short, func(r *remote, args []string) error {
		return r.remove(at(r.owner(collection), args[0]), done, args[0])
	}))
}

func (r *remote) remove(path, done, name string) error {
	if _, err := call[struct{}](r, http.MethodDelete, path, nil); err != nil || r.json {
		return err
	}
	return r.say("%s %q.", done, name)
}
