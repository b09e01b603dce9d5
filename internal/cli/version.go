package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/version"
)

func versionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Say which build this is",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b := version.Current()
			if asJSON {
				return printJSON(cmd, b)
			}
			printf(cmd, "%s %s (commit %s, %s, %s)\n", version.Name, b.Version, cmp.Or(b.Commit, "not recorded"), b.Go, b.Platform)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
