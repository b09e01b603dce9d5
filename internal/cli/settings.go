package cli

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Settings are handled here as plain JSON, by paths such as audit.retention.

var settingPaths = []string{
	"limits.workspace.rate", "limits.workspace.concurrency", "limits.key.rate", "limits.key.concurrency",
	"limits.server.rate", "limits.server.concurrency", "audit.arguments", "audit.retention",
	"approvals.wait", "approvals.expire", "approvals.webhook.url", "approvals.webhook.secret",
}

func settingsCommand() *cobra.Command {
	set := manage("set NAME=VALUE...", "Change settings; an empty value restores the default, and @FILE reads one", func(r *remote, args []string) error {
		current, err := call[json.RawMessage](r, http.MethodGet, "{ws}/settings", nil)
		if err != nil {
			return err
		}
		var sections wire.Object
		for _, arg := range args {
			name, text, ok := strings.Cut(arg, "=")
			if !ok || !slices.Contains(settingPaths, name) {
				return usagef("give NAME=VALUE, where NAME is one of %s", strings.Join(settingPaths, ", "))
			}
			if text, err = orFromFile(r.cmd, text); err != nil {
				return err
			} else if text == "" && name == "approvals.webhook.secret" {
				return usagef("a webhook needs its secret; approvals.webhook.url= removes both")
			}
			path, value := strings.Split(name, "."), wire.String(text)
			if text == "" {
				value, path = nil, strings.Split(strings.TrimSuffix(name, ".url"), ".") // a webhook goes with its URL
			} else if json.Valid([]byte(text)) && (path[len(path)-1] == "concurrency" || name == "audit.arguments") {
				value = wire.Value(text)
			}
			sections = withPath(sections.WithDefault(path[0], wire.Members(current).At("stored", path[0])), path, value)
		}
		return show(r, http.MethodPatch, "{ws}/settings", sections, r.printSettings)
	})
	set.Example = "  mcp-gateway settings set limits.key.rate=100/min audit.retention=90d"
	set.ValidArgsFunction = cobra.FixedCompletions(settingPaths, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace)
	return group("settings", "Manage a workspace's limits, and how it audits and holds calls",
		manage("list", "List the settings in force", func(r *remote, _ []string) error {
			return show(r, http.MethodGet, "{ws}/settings", nil, r.printSettings)
		}), set)
}

func withPath(o wire.Object, path []string, value wire.Value) wire.Object {
	if len(path) > 1 {
		value = withPath(o.Object(path[0]), path[1:], value).JSON()
	}
	return o.With(path[0], value)
}

func (r *remote) printSettings(answer json.RawMessage) error {
	settings := wire.Members(answer)
	shown := settingPaths[:len(settingPaths)-1] // the secret never is
	return printTable(r.cmd, "setting", shown, "SETTING VALUE FROM", func(name string) []string {
		path := strings.Split(name, ".")
		value, from := settings.At(path...), "default"
		if declared := settings.Object("declared"); declared.At(path...) != nil {
			from = "file"
		} else if declared.Get(path[0]) == nil && settings.Object("stored").At(path...) != nil {
			from = "api"
		}
		return []string{name, cmp.Or(wire.Text(value), string(value)), from}
	})
}
