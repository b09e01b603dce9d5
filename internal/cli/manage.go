package cli

import (
	"encoding"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
			noName := func(arg string) bool { return strings.Trim(arg, ".") == "" } // in a URL, ".." is what holds it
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

// mayBeEmpty, as a flag's annotation, says that an empty value is meant.
var mayBeEmpty = map[string][]string{"empty": nil}

// refuseEmptyFlags catches an unset shell variable, by which --toolset "$T" would
// make a key for everything, and --workspace "$W" would act on another workspace.
func refuseEmptyFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		text, kind := f.Value.String(), f.Value.Type()
		if _, meant := f.Annotations["empty"]; !meant && (kind == "string" && text == "" || kind == "stringSlice" && text == "[]") {
			err = fmt.Errorf("--%s must not be empty; give a value, or leave it out", f.Name)
		}
	})
	return err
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

// textFlag is a flag whose value reads itself, and has no default.
type textFlag struct{ encoding.TextUnmarshaler }

func (f textFlag) Set(text string) error { return f.UnmarshalText([]byte(text)) }
func (textFlag) String() string          { return "" }
func (textFlag) Type() string            { return "value" }

func limitFlags(cmd *cobra.Command, l *limit.Limit) {
	cmd.Flags().Var(textFlag{&l.Rate}, "rate", "most calls in a period, as a `rate` such as 100/min")
	cmd.Flags().IntVar(&l.Concurrency, "concurrency", 0, "most calls in flight")
}

// openInput opens a file, or for "-" standard input.
func openInput(cmd *cobra.Command, name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(name)
}

const maxSecretFile = 64 << 10

// orFromFile returns text, or for @FILE what that holds. Other users can see a
// command line, and the shell's history keeps it.
func orFromFile(cmd *cobra.Command, text string) (string, error) {
	name, isFile := strings.CutPrefix(text, "@")
	if !isFile {
		return text, nil
	}
	in, err := openInput(cmd, name)
	if err != nil {
		return "", err
	}
	defer in.Close()
	content, err := io.ReadAll(io.LimitReader(in, maxSecretFile+1))
	if text = strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff")); err == nil && (text == "" || len(content) > maxSecretFile) {
		err = fmt.Errorf("@%s must hold 1 to %d bytes", name, maxSecretFile)
	}
	return text, err
}
