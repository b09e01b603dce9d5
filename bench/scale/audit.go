//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const (
	auditPath = "/api/v1/workspaces/default/audit"
	pageSize  = 50
)

func at(record int) string {
	return epoch.Add(time.Duration(record) * time.Second).Format(time.RFC3339)
}

// searches are the queries, and how many records each finds at either size.
var searches = []struct {
	name, query string
	want        int
}{
	{"No filter", "", pageSize},
	{"One caller in 100", "caller=member-7", pageSize},
	{"One tool in 100", "tool=tool_7", pageSize},
	{"A server and an outcome", "server=server-1&outcome=refused", pageSize},
	{"A tool that only the oldest have", "tool=retired", pageSize},
	{"A tool that none has", "tool=absent", 0},
	{"Two halves that never meet", "decision=deny&outcome=ok", 0},
	{"Two halves that meet only in the oldest", "decision=allow&outcome=refused", pageSize},
	{"Three terms that meet only in pairs", "decision=allow&outcome=refused&server=server-2", 0},
	{"A minute long ago", "since=" + at(3600) + "&until=" + at(3660), pageSize},
	{"A cursor near the start", "before=1000", pageSize},
}

func compareSearches(ctx context.Context, both [2]*gateway) error {
	fmt.Printf("| Page of %d | %d records, µs | %d records, µs | Ratio | First, ms |\n|---|--:|--:|--:|--:|\n", pageSize, sizes[0].records, sizes[1].records)
	for _, search := range searches {
		err := compare(search.name, both, func(g *gateway, body *bytes.Buffer) error {
			return g.do(ctx, http.MethodGet, fmt.Sprintf("%s?limit=%d&%s", auditPath, pageSize, search.query), "", body)
		}, func(_ *gateway, body []byte) bool {
			var page struct{ Records []struct{} }
			return json.Unmarshal(body, &page) == nil && len(page.Records) == search.want
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func compareExports(ctx context.Context, both [2]*gateway) error {
	fmt.Print("\n| Export | Records | Size, MB | Seconds | Peak memory, MB |\n|---|--:|--:|--:|--:|\n")
	for _, format := range []string{"jsonl", "csv"} {
		for _, g := range both {
			began := time.Now()
			got, peak, err := g.export(ctx, format)
			if err != nil {
				return err
			} else if got.lines < g.records {
				return fmt.Errorf("the %s export has %d lines for %d records", format, got.lines, g.records)
			}
			fmt.Printf("| %s | %d | %.1f | %.2f | %.0f |\n", format, g.records, float64(got.bytes)/1e6, time.Since(began).Seconds(), peak)
		}
	}
	return nil
}
