package cli

import (
	"encoding"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/version"
)

func noFileArgument(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case args[0] == "true", args[0] == "false":
		return fmt.Errorf("a flag that is on or off takes its value after an equals sign, as in --flag=%s", args[0])
	}
	return fmt.Errorf("%s takes no argument; a config file is given as --config FILE", cmd.Name())
}

func configFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "config", config.DefaultPath(), "our YAML, or an MCP client's own JSON or TOML `file`")
}

func dataFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "data", filepath.Join(xdg.StateHome, version.Name), "`directory` of the gateway's state")
}

// readEnvironment fills in the flags that the command line left out. It never says
// what a rule or key is to be: a stray MCP_GATEWAY_ADMIN must not make administrators.
func readEnvironment(cmd *cobra.Command) error {
	var errs []error
	flags := cmd.Flags()
	manages := flags.Lookup("workspace") != nil
	flags.VisitAll(func(f *pflag.Flag) {
		name := "MCP_GATEWAY_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		switch value := os.Getenv(name); {
		case value == "", f.Changed, f.Name == "help", f.Name == "version":
		case manages && !slices.Contains([]string{"data", "url", "workspace", "json"}, f.Name):
		case f.Name == "url" && flags.Changed("data"): // the command line has named another gateway
		case f.Value.Set(value) != nil:
			errs = append(errs, fmt.Errorf("%s is not a valid %s", name, f.Value.Type()))
		default:
			f.Changed = !manages // there it would clash with a flag that was really given
		}
	})
	return errors.Join(errs...)
}

// tidyFlags reads flags as people type them: a list may have spaces after its
// commas, and a path may begin with ~.
func tidyFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if list, ok := f.Value.(pflag.SliceValue); ok {
			items := list.GetSlice()
			for i := range items {
				items[i] = strings.TrimSpace(items[i])
			}
			err = errors.Join(err, list.Replace(items))
		} else if slices.Contains([]string{"config", "data", "tls-cert", "tls-key"}, f.Name) {
			err = errors.Join(err, f.Value.Set(fromHome(f.Value.String())))
		}
	})
	return err
}

// fromHome reads a leading ~ as the home directory. No shell does that for a
// command in a client's config, or after = or @.
func fromHome(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path
	}
	return home + path[1:]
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

// textFlag is a flag whose value reads itself, and has no default.
type textFlag struct{ encoding.TextUnmarshaler }

func (f textFlag) Set(text string) error { return f.UnmarshalText([]byte(text)) }

func (textFlag) String() string { return "" }

func (textFlag) Type() string { return "value" }

func limitFlags(cmd *cobra.Command, l *limit.Limit) {
	cmd.Flags().Var(textFlag{&l.Rate}, "rate", "most calls in a period, as a `rate` such as 100/min")
	cmd.Flags().IntVar(&l.Concurrency, "concurrency", 0, "most calls in flight")
}

// keepUnless gives a value its old one, unless its flag was given.
func keepUnless[T any](cmd *cobra.Command, flag string, value *T, old T) {
	if !cmd.Flags().Changed(flag) {
		*value = old
	}
}
