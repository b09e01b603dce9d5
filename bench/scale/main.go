//go:build linux

// Command scale compares a large gateway with one that has a hundredth of its
// data, through the built binary: the audit log's API, and the console's pages.
package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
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
	binary, err := process.Build(ctx, dir)
	if err != nil {
		return err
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

// compare prints a row of the CPU times of an answer. The two take turns, so that
// they share the machine's moods, and the lower quartile leaves out the turns in
// which a gateway also checked its servers. The large one's first answer, which may
// have to build something, has a column of its own.
func compare(name string, both [2]*gateway, ask func(*gateway, *bytes.Buffer) error, isRight func(*gateway, []byte) bool) error {
	var took [2][]time.Duration
	var before [2]time.Duration
	var body bytes.Buffer
	for turn := range 2 * (rounds + 1) {
		// A turn is counted when the next begins, since a running thread's time is not yet on the clock.
		i, g := turn%2, both[turn%2]
		now, err := process.CPUTime(g.cmd.Process.Pid)
		if turn >= 2 {
			took[i] = append(took[i], now-before[i])
		}
		before[i] = now
		body.Reset()
		if err = cmp.Or(err, ask(g, &body)); err != nil {
			return err
		} else if !isRight(g, body.Bytes()) {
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
