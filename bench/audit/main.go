//go:build linux

// Command audit compares a log of a million records with one of ten thousand,
// through the built binary's API: the time of a page, and the memory of an export.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

var sizes = [2]int{10_000, 1_000_000}

const (
	pageSize = 50
	rounds   = 201
)

func at(record int) string {
	return epoch.Add(time.Duration(record) * time.Second).Format(time.RFC3339)
}

// pages are the queries, and how many records each finds at either size.
var pages = []struct {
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

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "mcp-gateway-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "mcp-gateway")
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", binary, "github.com/mcpgateway/mcp-gateway/cmd/mcp-gateway")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	var both [2]*gateway
	for i, size := range sizes {
		data := filepath.Join(dir, fmt.Sprint(size))
		if err := fill(ctx, data, size); err != nil {
			return err
		}
		if both[i], err = serve(ctx, binary, data); err != nil {
			return err
		}
		defer both[i].stop()
	}
	if err := comparePages(ctx, both); err != nil {
		return err
	}
	return compareExports(ctx, both)
}

// comparePages lets the two take turns, so that they share the machine's moods.
func comparePages(ctx context.Context, both [2]*gateway) error {
	fmt.Printf("| Page of %d | %d records, µs | %d records, µs | Ratio |\n|---|--:|--:|--:|\n", pageSize, sizes[0], sizes[1])
	for _, page := range pages {
		var took [2][]time.Duration
		for turn := range 2 * rounds {
			found, elapsed, err := both[turn%2].page(ctx, page.query)
			if err != nil {
				return err
			} else if found != page.want {
				return fmt.Errorf("%s: %d records, want %d", page.name, found, page.want)
			}
			took[turn%2] = append(took[turn%2], elapsed)
		}
		small, large := median(took[0]), median(took[1])
		fmt.Printf("| %s | %d | %d | **%.2f** |\n", page.name, small.Microseconds(), large.Microseconds(), float64(large)/float64(small))
	}
	return nil
}

func median(all []time.Duration) time.Duration {
	slices.Sort(all)
	return all[len(all)/2]
}

func compareExports(ctx context.Context, both [2]*gateway) error {
	fmt.Print("\n| Export | Records | Size, MB | Seconds | Peak memory, MB |\n|---|--:|--:|--:|--:|\n")
	for _, format := range []string{"jsonl", "csv"} {
		for i, g := range both {
			began := time.Now()
			got, peak, err := g.export(ctx, format)
			if err != nil {
				return err
			} else if got.lines < sizes[i] {
				return fmt.Errorf("the %s export has %d lines for %d records", format, got.lines, sizes[i])
			}
			fmt.Printf("| %s | %d | %.1f | %.2f | %.0f |\n", format, sizes[i], float64(got.bytes)/1e6, time.Since(began).Seconds(), peak/1e6)
		}
	}
	return nil
}
