package cli

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
)

func serversCommand() *cobra.Command {
	list := statusCommand()
	list.Use = "list"
	return group("servers", "Manage a workspace's servers",
		list,
		completeFirst(serverNames, manage("show NAME", "Show a server and its tools", func(r *remote, args []string) error {
			return show(r, http.MethodGet, at("{ws}/servers", args[0]), nil, r.printServer)
		})),
		completeFirst(serverNames, manage("retry NAME", "Check a server now, and say how it is", func(r *remote, args []string) error {
			return show(r, http.MethodPost, at("{ws}/servers", args[0])+"/retry", nil, func(s admin.ServerDetails) error {
				return r.say("%s", oneLine(s.Message))
			})
		})),
		addServerCommand(), updateServerCommand(),
		switchCommand("disable NAME", "Stop using an added server, and keep its settings", true),
		switchCommand("enable NAME", "Use a disabled server again", false),
		remover("remove NAME", "Remove an added server, with its credentials", "Removed the server", "{ws}/servers", serverNames),
	)
}

type serverFlags struct {
	headers []string
	changes string
	limit   limit.Limit
	oauth   oauth.Settings
}

func (f *serverFlags) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringArrayVar(&f.headers, "header", nil, headerUsage)
	cmd.Flags().StringVar(&f.changes, "changes", "", "whether its changed definitions wait: `review or accept`")
	completeFlag(cmd, "changes", oneOf("review", "accept"))
	limitFlags(cmd, &f.limit)
	oauthFlags(cmd, &f.oauth)
	return cmd
}

func (f *serverFlags) header(cmd *cobra.Command) (values map[string]string, err error) {
	header, err := parseHeaders(cmd, f.headers)
	for name, all := range header {
		if len(all) > 1 {
			return nil, usagef("--header gives %s twice", name)
		} else if values == nil {
			values = map[string]string{}
		}
		values[name] = all[0]
	}
	return values, err
}

func addServerCommand() *cobra.Command {
	var f serverFlags
	return f.addTo(manage("add NAME URL", "Probe a server and add it; a secret URL can be given as @FILE", func(r *remote, args []string) error {
		headers, err := f.header(r.cmd)
		if err != nil {
			return err
		}
		url, err := orFromFile(r.cmd, args[1])
		if err != nil {
			return err
		}
		if err := readOAuthSecrets(r.cmd, &f.oauth); err != nil {
			return err
		}
		req := admin.ServerRequest{Name: args[0], URL: url, Headers: headers, Changes: f.changes, Limit: f.limit, OAuth: f.oauth}
		return show(r, http.MethodPost, "{ws}/servers", req, func(s admin.ServerDetails) error {
			if s.State == fleet.NeedsLogin {
				defer printf(r.cmd, "\nIt was added. %s\n", r.nextLogin(s.Name, s.Shared))
			} else if s.State != fleet.Healthy {
				defer printf(r.cmd, "\nIt was added all the same, and is tried again by itself. `mcp-gateway servers update` changes it.\n")
			}
			return r.printServer(s)
		})
	}))
}

func updateServerCommand() *cobra.Command {
	var f serverFlags
	var noHeaders, noLimit, noOAuth bool
	cmd := manage("update NAME [URL]", "Change an added server; another origin discards its headers", func(r *remote, args []string) (err error) {
		path, u := at("{ws}/servers", args[0]), admin.ServerUpdate{Changes: f.changes}
		if u.Headers, err = f.header(r.cmd); err != nil {
			return err
		} else if noHeaders {
			u.Headers = map[string]string{}
		}
		if len(args) > 1 {
			u.URL = new(string)
			if *u.URL, err = orFromFile(r.cmd, args[1]); err != nil {
				return err
			}
		}
		if noOAuth || hasOAuthFlags(r.cmd) {
			if noOAuth && hasOAuthFlags(r.cmd) {
				return usagef("--no-oauth cannot be used with an --oauth flag")
			}
			u.OAuth = &f.oauth
			if err := readOAuthSecrets(r.cmd, u.OAuth); err != nil {
				return err
			}
		}
		if noLimit {
			u.Limit = &f.limit
		} else if f.limit != (limit.Limit{}) {
			now, err := call[admin.ServerDetails](r, http.MethodGet, path, nil)
			if err != nil {
				return err
			}
			u.Limit = new(f.limit.Or(now.Limit))
		}
		return show(r, http.MethodPatch, path, u, r.printServer)
	})
	f.addTo(cmd).Flags().Lookup("header").Usage += "; replaces all the stored ones"
	cmd.Flags().BoolVar(&noHeaders, "no-headers", false, "discard the stored headers")
	cmd.Flags().BoolVar(&noLimit, "no-limit", false, "discard its own rate and concurrency")
	cmd.Flags().BoolVar(&noOAuth, "no-oauth", false, "discard its OAuth settings")
	cmd.Long = cmd.Short + ".\n\nThe --oauth flags replace all its OAuth settings. Any change to its URL, or to those settings\nbut for secrets and scopes, disconnects its accounts."
	cmd.MarkFlagsMutuallyExclusive("header", "no-headers")
	return completeFirst(serverNames, cmd)
}

func switchCommand(use, short string, disabled bool) *cobra.Command {
	return completeFirst(serverNames, manage(use, short, func(r *remote, args []string) error {
		return show(r, http.MethodPatch, at("{ws}/servers", args[0]), admin.ServerUpdate{Disabled: &disabled}, func(s admin.ServerDetails) error {
			return r.say("%s", s.Message)
		})
	}))
}

func (r *remote) printServer(s admin.ServerDetails) error {
	printf(r.cmd, "%s\n", oneLine(s.Message))
	for _, warning := range s.Warnings {
		printf(r.cmd, "  Warning: %s\n", oneLine(warning))
	}
	printf(r.cmd, "Origin: %s. Headers: %s. Changes: %s.\n", cmp.Or(s.Origin, "a command"), cmp.Or(strings.Join(s.Headers, ", "), "none"), s.Changes)
	if s.Accounts > 0 {
		printf(r.cmd, "Connected accounts: %d.\n", s.Accounts)
	}
	if len(s.ToolList) == 0 {
		return nil
	}
	printf(r.cmd, "\n")
	return r.printTools(s.ToolList)
}
