//go:build linux

// Command scale compares a large gateway with one that has a hundredth of its
// data, through the built binary: the audit log's API, and the console's pages.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

type size struct{ servers, records int }

var sizes = [2]size{{10, 10_000}, {1000, 1_000_000}}

const rounds = 301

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
		g := &gateway{size: size, binary: binary, data: filepath.Join(dir, fmt.Sprint(i))}
		if err := fill(ctx, g.data, size.records); err != nil {
			return err
		}
		if err := g.serve(ctx, "mcpServers: {}\n"); err != nil {
			return err
		}
		both[i] = g
		defer g.stop()
	}
	for _, table := range []func(context.Context, [2]*gateway) error{compareSearches, compareExports, comparePages} {
		if err := table(ctx, both); err != nil {
			return err
		}
	}
	return nil
}

// compare prints a row of the times until an answer's last byte. The two take
// turns, so that they share the machine's moods, and the lower quartile leaves
// out the turns that another process disturbed. The large one's first answer,
// which may have to build something, has a column of its own.
func compare(name string, both [2]*gateway, ask func(*gateway, *bytes.Buffer) error, isRight func(*gateway, []byte) bool) error {
	var took [2][]time.Duration
	var body bytes.Buffer
	for turn := range 2 * rounds {
		body.Reset()
		g, began := both[turn%2], time.Now()
		if err := ask(g, &body); err != nil {
			return err
		}
		if took[turn%2] = append(took[turn%2], time.Since(began)); !isRight(g, body.Bytes()) {
			return fmt.Errorf("%s: a wrong answer with %d records:\n%s", name, g.records, &body)
		}
	}
	first, small, large := took[1][0], lowerQuartile(took[0]), lowerQuartile(took[1])
	fmt.Printf("| %s | %d | %d | **%.2f** | %.1f |\n", name, small.Microseconds(), large.Microseconds(), float64(large)/float64(small), first.Seconds()*1000)
	return nil
}

func lowerQuartile(all []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(all))[len(all)/4]
}
