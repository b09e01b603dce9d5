package cli

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
)

func toolsCommand() *cobra.Command {
	var most, offset int
	cmd := manage("tools [WORD...]", "List the tools of all servers, or those that have all the words", func(r *remote, words []string) error {
		query := url.Values{"limit": {strconv.Itoa(most)}, "offset": {strconv.Itoa(offset)}}
		if len(words) > 0 {
			query.Set("q", strings.Join(words, " "))
		}
		return show(r, http.MethodGet, "{ws}/tools?"+query.Encode(), nil, func(found api.Tools) error {
			if found.More {
				defer printf(r.cmd, "\nThere are more. --offset %d shows the next.\n", offset+most)
			}
			return r.printTools(found.Tools)
		})
	})
	cmd.Flags().IntVar(&most, "limit", 1000, "most tools to list, up to 1000")
	cmd.Flags().IntVar(&offset, "offset", 0, "how many to skip")
	return cmd
}

func (r *remote) printTools(tools []admin.Tool) error {
	return printTable(r.cmd, "tool", tools, "TOOL READ-ONLY DESCRIPTION", func(t admin.Tool) []string {
		return []string{t.Exposed, yesNo(t.ReadOnly), brief(strings.Join(strings.Fields(t.Description), " "), 70)}
	})
}
