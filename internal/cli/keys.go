package cli

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/api"
)

func keysCommand() *cobra.Command {
	var r remote
	create := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a client key, and show it once",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := call[api.NewKey](cmd.Context(), &r, http.MethodPost, "/keys", &api.KeyRequest{Name: args[0]})
			if err != nil {
				return err
			} else if r.json {
				return printJSON(cmd, key)
			}
			printf(cmd, "%s\n", key.Key)
			return nil
		},
	}
	list := &cobra.Command{
		Use:   "list",
		Short: "List the valid keys",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			keys, err := call[api.Keys](cmd.Context(), &r, http.MethodGet, "/keys", nil)
			if err != nil {
				return err
			} else if r.json {
				return printJSON(cmd, keys)
			}
			table := newTable(cmd, "ID", "NAME", "ROLE", "CREATED")
			for _, k := range keys.Keys {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", k.ID, k.Name, k.Role, k.Created.Format(time.RFC3339))
			}
			return table.Flush()
		},
	}
	revoke := &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key at once",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := call[struct{}](cmd.Context(), &r, http.MethodDelete, "/keys/"+url.PathEscape(args[0]), nil)
			return err
		},
	}
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Manage the keys of a running gateway",
		Args:  cobra.NoArgs, // so that a mistyped "revoke" does not seem to succeed
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, sub := range []*cobra.Command{create, list, revoke} {
		r.addFlags(sub)
		cmd.AddCommand(sub)
	}
	return cmd
}
