package cli

import (
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/review"
)

var reviewNames = namesFrom("{ws}/reviews", func(a api.Reviews) []*review.Review { return a.Reviews }, func(r *review.Review) string { return r.Server })

var effects = map[string]string{
	"withheld": "new, and not shown to clients",
	"frozen":   "changed, and refused until it is approved",
	"callable": "changed; clients keep the approved text",
}

func reviewCommand() *cobra.Command {
	var seen api.Reviewed
	approve := manage("approve SERVER", "Approve all of a server's changes", func(r *remote, args []string) error {
		return show(r, http.MethodPost, at("{ws}/reviews", args[0])+"/approve", seen, func(approved *review.Review) error {
			if seen.Digest == "" { // or else it has been read
				r.printChanges(approved)
			}
			return r.say("Approved %s of server %q.", plural(len(approved.Changes), "change"), approved.Server)
		})
	})
	approve.Flags().StringVar(&seen.Digest, "digest", "", "approve only if the changes are still those that review showed with this `digest`")

	cmd := manage("review [SERVER]", "Show the changed tools, prompts and instructions that wait for review", func(r *remote, args []string) error {
		return show(r, http.MethodGet, "{ws}/reviews"+query("server", commas(args)), nil, func(all api.Reviews) error {
			if len(all.Reviews) == 0 {
				return r.nothingWaits(args)
			}
			for _, waiting := range all.Reviews {
				r.printChanges(waiting)
				printf(r.cmd, "To approve exactly this: %s --digest %s\n\n", review.Command(r.workspace, waiting.Server), waiting.Digest)
			}
			return nil
		})
	})
	cmd.Annotations = needsOnlyStore
	cmd.AddCommand(completeFirst(reviewNames, approve))
	return completeFirst(reviewNames, cmd)
}

// nothingWaits says so. A server's name may be mistyped, as in `review list`, so
// it speaks for the whole workspace only if that is true.
func (r *remote) nothingWaits(server []string) error {
	if len(server) > 0 {
		all, err := call[api.Reviews](r, http.MethodGet, "{ws}/reviews", nil)
		if err != nil {
			return err
		} else if len(all.Reviews) > 0 {
			return r.say("No server named %q has changes that wait, but others do. `mcp-gateway review` with no name shows them.", server[0])
		}
	}
	return r.say("Nothing waits for review in workspace %q.", r.workspace)
}

func (r *remote) printChanges(waiting *review.Review) {
	for _, c := range waiting.Changes {
		what := c.Kind
		if c.Name != "" {
			what += " " + strconv.Quote(c.Name)
		}
		printf(r.cmd, "Server %q, %s: %s.\n", waiting.Server, what, effects[c.Effect])
		if c.HiddenText {
			printf(r.cmd, "It has characters that people cannot see. They are shown here as \\u escapes.\n")
		}
		printf(r.cmd, "%s\n", c.Diff)
	}
}
