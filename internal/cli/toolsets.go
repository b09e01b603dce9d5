package cli

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

func toolsetsCommand() *cobra.Command {
	var t policy.Toolset
	var replace bool
	set := manage("set NAME", "Add a toolset, or change what the flags give", func(r *remote, args []string) error {
		if !slices.ContainsFunc([]string{"servers", "tools", "prompts", "resources", "read-only"}, r.cmd.Flags().Changed) {
			return usagef("say what it has, with --servers, --tools or --read-only; --servers '*' is everything")
		}
		all, err := call[api.Toolsets](r, http.MethodGet, "{ws}/toolsets", nil)
		if err != nil {
			return err
		}
		// What no flag gives is kept, or naming its servers would let a read-only toolset write.
		if i := slices.IndexFunc(all.Toolsets, func(t admin.NamedToolset) bool { return t.Name == args[0] }); i >= 0 && !replace {
			old := all.Toolsets[i]
			keepUnless(r.cmd, "servers", &t.Servers, old.Servers)
			keepUnless(r.cmd, "tools", &t.Tools, old.Tools)
			keepUnless(r.cmd, "prompts", &t.Prompts, old.Prompts)
			keepUnless(r.cmd, "resources", &t.Resources, old.Resources)
			keepUnless(r.cmd, "read-only", &t.ReadOnly, old.ReadOnly)
		}
		return show(r, http.MethodPut, at("{ws}/toolsets", args[0]), t, func(t admin.NamedToolset) error {
			return r.printToolsets(api.Toolsets{Toolsets: []admin.NamedToolset{t}})
		})
	})
	selectorFlags(set, &t.Selector)
	set.Flags().BoolVar(&t.ReadOnly, "read-only", false, "keep only the tools that are annotated as read-only")
	set.Flags().BoolVar(&replace, "replace", false, "drop whatever the flags do not give")
	return group("toolsets", "Manage the subsets of tools that keys and members are bound to",
		manage("list", "List the toolsets", func(r *remote, _ []string) error {
			return show(r, http.MethodGet, "{ws}/toolsets", nil, r.printToolsets)
		}),
		completeFirst(toolsetNames, set),
		remover("remove NAME", "Remove a toolset that nobody is bound to", "Removed the toolset", "{ws}/toolsets", toolsetNames),
	)
}

func (r *remote) printToolsets(all api.Toolsets) error {
	return printTable(r.cmd, "toolset", all.Toolsets, "TOOLSET TOOLS FROM SELECTS", func(t admin.NamedToolset) []string {
		terms := selectorTerms(t.Selector)
		if t.ReadOnly {
			terms = append(terms, "read-only")
		}
		return []string{t.Name, strconv.Itoa(t.Count), source(t.Declared), cmp.Or(strings.Join(terms, " "), "everything")}
	})
}

// globsFlag is a list that cannot be given empty, as by an unset shell variable.
// That would select everything.
type globsFlag struct{ globs *[]string }

func (f globsFlag) Set(text string) error {
	for glob := range strings.SplitSeq(text, ",") {
		glob = strings.TrimSpace(glob)
		if glob == "" {
			return errors.New("an item is empty")
		}
		*f.globs = append(*f.globs, glob)
	}
	return nil
}
func (globsFlag) String() string { return "" }
func (globsFlag) Type() string   { return "globs" }

func selectorFlags(cmd *cobra.Command, s *policy.Selector) {
	cmd.Flags().Var(globsFlag{&s.Servers}, "servers", "server names, in which * is any text")
	cmd.Flags().Var(globsFlag{&s.Tools}, "tools", "tools, as name, server/name or ext_server_name")
	cmd.Flags().Var(globsFlag{&s.Prompts}, "prompts", "prompts, likewise")
	cmd.Flags().Var(globsFlag{&s.Resources}, "resources", "URIs, as their server spells them")
	completeFlag(cmd, "servers", serverNames)
}

func selectorTerms(s policy.Selector) []string {
	return slices.Concat(term("servers", s.Servers...), term("tools", s.Tools...), term("prompts", s.Prompts...), term("resources", s.Resources...))
}

// term returns name=values, or nothing if there are none.
func term(name string, values ...string) []string {
	if commas(values) == "" {
		return nil
	}
	return []string{name + "=" + commas(values)}
}
