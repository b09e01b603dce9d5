package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/hidden"
)

func printJSON[Value any](cmd *cobra.Command, v Value) error {
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	if err := out.Encode(v); err != nil {
		return err
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), hidden.Reveal(text.String())) // the same JSON, and safe on a terminal
	return err
}

// printf shows control characters as escapes, since much of what is printed
// comes from servers and callers, and a terminal would obey them.
func printf(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprint(cmd.OutOrStdout(), hidden.Reveal(fmt.Sprintf(format, args...)))
}

// oneLine also keeps a text from posing as a line of its own.
func oneLine(text string) string { return strings.ReplaceAll(hidden.Reveal(text), "\n", `\n`) }

// brief returns the start of a text.
func brief(text string, runes int) string {
	if start := fmt.Sprintf("%.*s", runes, text); len(start) < len(text) {
		return start + "…"
	}
	return text
}

type table struct{ *tabwriter.Writer }

func newTable(cmd *cobra.Command, columns ...string) table {
	t := table{tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)}
	t.row(columns...)
	return t
}

func (t table) row(cells ...string) { fmt.Fprintln(t, joinCells(cells, "\t")) }

// joinCells makes one line of them, with a dash for each that is empty.
func joinCells(cells []string, separator string) string {
	for i, cell := range cells {
		cells[i] = cmp.Or(oneLine(cell), "-")
	}
	return strings.Join(cells, separator)
}

// printTable prints a row for each item, or says that there are none.
func printTable[Item any](cmd *cobra.Command, noun string, items []Item, columns string, cells func(Item) []string) error {
	if len(items) == 0 {
		printf(cmd, "There are %s.\n", plural(0, noun))
		return nil
	}
	t := newTable(cmd, strings.Fields(columns)...)
	for _, item := range items {
		t.row(cells(item)...)
	}
	return t.Flush()
}

func plural(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun + "s"
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.RFC3339)
}

func commas(items []string) string { return strings.Join(items, ",") }

func source(declared bool) string {
	if declared {
		return "file"
	}
	return "api"
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
