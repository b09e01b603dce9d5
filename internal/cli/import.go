package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

func importCommand() *cobra.Command {
	var into, address, publicURL string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Copy the servers of an MCP client's config into the gateway's own",
		Long:  "Copy the servers of an MCP client's config into the gateway's own, so that the\nclient's file can then hold the gateway alone. That file is not changed.",
		Args:  oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			urls, err := ownURLs(address, publicURL)
			if err != nil {
				return err
			}
			report, err := config.Import(config.Source{Path: args[0], Self: urls}, into)
			if err != nil {
				return err
			}
			if len(report.Added) == 0 {
				printf(cmd, "Added no servers to %s.\n", into)
			} else {
				printf(cmd, "Added %s to %s: %s.\n", plural(len(report.Added), "server"), into, strings.Join(report.Added, ", "))
			}
			if len(report.Present) > 0 {
				printf(cmd, "Already there: %s.\n", strings.Join(report.Present, ", "))
			}
			for _, sentence := range report.Skipped {
				printf(cmd, "%s\n", sentence)
			}
			if len(report.Variables) > 0 {
				printf(cmd, "Set these in the gateway's environment: %s.\n", strings.Join(report.Variables, ", "))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&into, "config", config.DefaultPath(), "the gateway's YAML `file`, which is made if need be")
	addressFlags(cmd, &address, &publicURL)
	return cmd
}
