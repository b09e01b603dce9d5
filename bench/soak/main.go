//go:build linux

// Command soak puts mixed traffic on the built gateway, prints what the process
// holds over time, and fails if that grows or if any answer is wrong.
//
//	go run ./bench/soak
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

var (
	duration = flag.Duration("for", 10*time.Minute, "length of the run")
	rate     = flag.Float64("rate", 40, "errands each second; one is up to a dozen requests")
	binary   = flag.String("binary", "", "gateway to soak, instead of building one")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if flag.Arg(0) == "child" {
		_ = mcptest.Sample(mcptest.LegacyStdio).Run(ctx, &mcp.StdioTransport{})
	} else {
		err = run(ctx)
	}
	stop()
	if err != nil {
		log.Fatal("soak: ", err)
	}
}

func run(ctx context.Context) error {
	if *duration < 3*time.Minute || *rate <= 0 {
		return errors.New("it needs a rate above zero, and at least three minutes, of which it warms up for one")
	}
	dir, err := os.MkdirTemp("", "mcp-gateway-soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	g, err := start(ctx, dir)
	if err != nil {
		return err
	}
	defer process.Stop(g.cmd)

	running, stop := context.WithTimeout(ctx, *duration)
	defer stop()
	t := &traffic{gateway: g}
	done := make(chan error, 1)
	go func() {
		defer stop()
		done <- t.run(running)
	}()
	samples, err := watch(running, t)
	stop()
	if err := errors.Join(err, ctx.Err(), <-done); err != nil {
		return err
	}
	fmt.Printf("\n%d errands, %d requests, %d keys created and revoked.\n\n", t.errands.Load(), t.requests.Load(), t.keys.Load())
	return judge(samples)
}
