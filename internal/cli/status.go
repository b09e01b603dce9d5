package cli

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
)

func statusCommand() *cobra.Command {
	return manage("status", "Show each server's state, and why it fails if it does", func(r *remote, _ []string) error {
		return show(r, http.MethodGet, "{ws}/servers", nil, func(status admin.Servers) error { return printStatus(r.cmd, status) })
	})
}

func printStatus(cmd *cobra.Command, status admin.Servers) error {
	if status.ConfigError != "" {
		printf(cmd, "The config's latest edit was not applied: %s\n\n", status.ConfigError)
	}
	if len(status.Servers) == 0 {
		printf(cmd, "No servers are configured. Add one to the config file, or with `mcp-gateway servers add NAME URL`.\n")
		return nil
	}
	table := newTable(cmd, "SERVER", "STATE", "REASON", "TOOLS", "TRANSPORT", "REVISION", "FROM")
	for _, s := range status.Servers {
		transport := string(s.Transport)
		if s.Transport == "stdio" {
			transport += fmt.Sprintf(" (%d running)", s.Processes)
		}
		state, reason := string(s.State), string(s.Reason)
		if isPersonal(s) {
			state, reason = fmt.Sprintf("per person (%d connected)", s.Accounts), ""
		}
		table.row(s.Name, state, reason, strconv.Itoa(s.Tools), transport, s.Version, source(s.Declared))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, s := range status.Servers {
		if s.State == fleet.Disabled || (s.State == fleet.Healthy && s.Tools > 0 || isPersonal(s)) && len(s.Warnings) == 0 {
			continue
		}
		printf(cmd, "\n%s\n", oneLine(s.Message))
		if s.State == fleet.NeedsLogin && !isPersonal(s) {
			printf(cmd, "  `mcp-gateway login %s` gives the link.\n", s.Name)
		}
		for _, warning := range s.Warnings {
			printf(cmd, "  Warning: %s\n", oneLine(warning))
		}
		if s.State != fleet.Healthy && s.Stderr != "" {
			printf(cmd, "  Its standard error ends with:\n    %s\n", strings.ReplaceAll(s.Stderr, "\n", "\n    "))
		}
	}
	return nil
}

// isPersonal reports whether a server that shows nothing without a login is in use.
func isPersonal(s admin.Server) bool {
	return s.State == fleet.NeedsLogin && !s.Shared && s.Accounts > 0
}
