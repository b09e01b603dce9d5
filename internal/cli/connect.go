package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/snippet"
)

func connectCommand() *cobra.Command {
	var data, base string
	var noKey bool
	var ids []string
	for _, c := range snippet.Clients {
		ids = append(ids, c.ID)
	}
	cmd := &cobra.Command{
		Use:   "connect CLIENT",
		Short: "Print what connects a client to the gateway",
		Long:  "Print what connects a client to the gateway: " + strings.Join(ids, ", ") + ".\nIt holds the key in " + clientKeyVariable + ", if that is set.",
		Args:  oneArgument, ValidArgs: ids,
		RunE: func(cmd *cobra.Command, args []string) error {
			client, found := snippet.Find(strings.ToLower(args[0]))
			if !found {
				return usagef("the client must be one of %s", strings.Join(ids, ", "))
			}
			serving, _ := announced(data) // with none, the default address will do
			urls, err := ownURLs(defaultListen, cmp.Or(base, serving.Public))
			if err != nil {
				return usagef("--url must be like https://mcp.example.com")
			}
			key := cmp.Or(strings.TrimSpace(os.Getenv(clientKeyVariable)), snippet.Placeholder)
			open := serving.Open && base == ""
			if noKey || open {
				key = ""
			}
			fmt.Fprintln(cmd.ErrOrStderr(), client.Where)
			if key == snippet.Placeholder {
				fmt.Fprintf(cmd.ErrOrStderr(), "Put your key in place of %s. `mcp-gateway keys create NAME` makes one.\n", key)
			} else if noKey && !open {
				fmt.Fprintln(cmd.ErrOrStderr(), client.SignIn)
			}
			printf(cmd, "%s\n", client.Snippet(urls[len(urls)-1]+"/mcp", key))
			return nil
		},
	}
	dataFlag(cmd, &data)
	cmd.Flags().StringVar(&base, "url", "", "base `URL` of a gateway elsewhere")
	cmd.Flags().BoolVar(&noKey, "oauth", false, "leave the key out, so that the client signs in by OAuth")
	return cmd
}
