package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/config"
)

func auditCommand() *cobra.Command {
	search := auditSubcommand("search", "Show records, newest first", "", []string{"limit", "before"}, searchRecords)
	search.Flags().Int("limit", 50, "most records to show, up to 1000")
	search.Flags().Int64("before", 0, "continue before the record with this `ID`")
	tail := auditSubcommand("tail", "Show the last records, and then each new one", "/tail", []string{"backlog"}, tailRecords)
	tail.Flags().IntP("backlog", "n", 10, "how many earlier records to begin with")
	export := auditSubcommand("export", "Write all matching records to standard output, oldest first", "/export", []string{"format"}, exportRecords)
	export.Flags().String("format", "jsonl", "`jsonl or csv`")
	completeFlag(export, "format", oneOf("jsonl", "csv"))
	cmd := group("audit", "Read the record of who called what, and who allowed it", search, tail, export)
	cmd.Annotations = needsOnlyStore
	return cmd
}

var filterFlags = map[string]string{
	"action":   "only this `action`, such as tools/call or key.create",
	"caller":   "only this `member`, or key without one, by name",
	"key":      "only the key with this `ID`; for its name, use --caller",
	"server":   "only this `server`",
	"tool":     "only this `tool`, as name, server/name or ext_server_name",
	"rule":     "only what this `rule` decided",
	"approver": "only what this `person` approved, confirmed or denied",
	"decision": "only this `decision`, such as deny or approve",
	"outcome":  "only this `outcome`, such as ok, refused or unknown",
	"since":    "only from this `time` on: 2h or 7d ago, a date, or RFC 3339",
	"until":    "only before this `time`",
}

// auditSubcommand sends the filters and the other named flags as the query.
func auditSubcommand(use, short, path string, flags []string, run func(r *remote, path string) error) *cobra.Command {
	cmd := manage(use, short, func(r *remote, _ []string) (err error) {
		query := url.Values{}
		for _, name := range slices.AppendSeq(flags, maps.Keys(filterFlags)) {
			value := r.flag(name)
			if value != "" && (name == "since" || name == "until") {
				if value, err = moment(value); err != nil {
					return usagef("--%s: %w", name, err)
				}
			}
			if value != "" {
				query.Set(name, value)
			}
		}
		return run(r, r.owner("{ws}/audit")+path+"?"+query.Encode())
	})
	for name, usage := range filterFlags {
		cmd.Flags().String(name, "", usage)
	}
	gatewayFlag(cmd, "the gateway's own records, instead of a workspace's")
	completeFlag(cmd, "server", serverNames)
	completeFlag(cmd, "rule", ruleNames)
	completeFlag(cmd, "decision", oneOf(audit.Decisions...))
	completeFlag(cmd, "caller", memberNames)
	return cmd
}

// moment reads a time as people write one. Without a zone it is local.
func moment(text string) (string, error) {
	var ago config.Duration
	if ago.UnmarshalText([]byte(text)) == nil {
		return time.Now().Add(-time.Duration(ago)).Format(time.RFC3339Nano), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t.Format(time.RFC3339Nano), nil
		}
	}
	return "", errors.New("give a length of time such as 2h, a date such as 2026-12-31, or RFC 3339")
}

const recordColumns = "TIME CALLER ACTION WHAT DECISION OUTCOME MS DETAIL"

func recordCells(r audit.Record) []string {
	what := r.Tool + r.Target
	if r.Server != "" {
		what = strings.TrimSuffix(r.Server+"/"+what, "/")
	}
	decision, took := r.Decision, ""
	if r.Rule != "" {
		decision += " (" + r.Rule + ")"
	}
	switch {
	case r.Approver != "" && r.Outcome == audit.Refused:
		decision += ", decided by " + r.Approver
	case r.Approver != "":
		decision += " by " + r.Approver
	case decision == "allow" && !strings.Contains(r.Action, "/"):
		decision = "" // an administrator's change is only ever recorded if it was allowed
	}
	if r.DurationMS > 0 {
		took = strconv.FormatFloat(r.DurationMS, 'f', 1, 64)
	}
	return []string{when(r.Time), r.Caller, r.Action, brief(what, 60), decision, string(r.Outcome), took, brief(r.Detail, 80)}
}

func searchRecords(r *remote, path string) error {
	return show(r, http.MethodGet, path, nil, func(page admin.Page) error {
		if page.Next != 0 {
			defer printf(r.cmd, "\nFor older records, add --before %d\n", page.Next)
		}
		return printTable(r.cmd, "such record", page.Records, recordColumns, recordCells)
	})
}

func exportRecords(r *remote, path string) error {
	resp, err := r.open(r.cmd.Context(), http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(r.cmd.OutOrStdout(), resp.Body); err != nil {
		return fmt.Errorf("the export is incomplete: %w", err)
	}
	return nil
}

func tailRecords(r *remote, path string) error {
	resp, err := r.open(r.cmd.Context(), http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	for in := json.NewDecoder(resp.Body); ; {
		var record audit.Record
		switch err := in.Decode(&record); {
		case r.cmd.Context().Err() != nil:
			return nil // an interrupt is how it is meant to end
		case err != nil:
			return errors.New("the gateway ended the stream")
		case r.json:
			if err := printJSON(r.cmd, record); err != nil {
				return err
			}
		default:
			printf(r.cmd, "%s\n", joinCells(recordCells(record), "  "))
		}
	}
}
