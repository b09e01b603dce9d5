package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
)

func statusCommand() *cobra.Command {
	var r remote
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each server's state, and why it fails if it does",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := call[api.Servers](cmd.Context(), &r, http.MethodGet, "/servers", nil)
			if err != nil {
				return err
			} else if r.json {
				return printJSON(cmd, status)
			}
			return printStatus(cmd, status)
		},
	}
	r.addFlags(cmd)
	return cmd
}

func newTable(cmd *cobra.Command, columns ...string) *tabwriter.Writer {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(columns, "\t"))
	return table
}

func printStatus(cmd *cobra.Command, status api.Servers) error {
	if status.ConfigError != "" {
		printf(cmd, "The config's latest edit was not applied: %s\n\n", status.ConfigError)
	}
	if len(status.Servers) == 0 {
		printf(cmd, "No servers are configured.\n")
		return nil
	}
	table := newTable(cmd, "SERVER", "STATE", "REASON", "TOOLS", "TRANSPORT", "REVISION")
	for _, s := range status.Servers {
		transport := string(s.Transport)
		if s.Transport == "stdio" {
			transport += fmt.Sprintf(" (%d running)", s.Processes)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\n", s.Name, s.State, cmp.Or(string(s.Reason), "-"), s.Tools, cmp.Or(transport, "-"), cmp.Or(s.Version, "-"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, s := range status.Servers {
		if s.State == fleet.Disabled || s.State == fleet.Healthy && s.Tools > 0 && len(s.Warnings) == 0 {
			continue
		}
		printf(cmd, "\n%s\n", s.Message)
		for _, warning := range s.Warnings {
			printf(cmd, "  Warning: %s\n", warning)
		}
		if s.State != fleet.Healthy && s.Stderr != "" {
			printf(cmd, "  Its standard error ends with:\n    %s\n", strings.ReplaceAll(s.Stderr, "\n", "\n    "))
		}
	}
	return nil
}
