//go:build linux

// Command bench compares the CPU that the gateway spends on a request with what
// httputil.ReverseProxy spends on forwarding the same one blindly. It also
// measures latency, memory, and what a thousand servers cost.
//
//	go run ./bench
//
// The forwarder under test has one core to itself. The load driver and a
// near-free upstream share another. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"regexp"
	"time"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
)

var (
	only     = flag.String("run", "", "run only the rows that match this regular expression")
	rounds   = flag.Int("rounds", 11, "rounds of each row; the median counts")
	duration = flag.Duration("round", 250*time.Millisecond, "length of one round")
	binary   = flag.String("binary", "", "gateway to measure, instead of building one")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	var err error
	switch flag.Arg(0) {
	case plainProxy, guardedProxy, relay:
		err = runForwarder(flag.Arg(0), flag.Arg(1), flag.Arg(2))
	case "child":
		err = runChild(flag.Arg(1), flag.Arg(2))
	default:
		err = run()
	}
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	selected, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	if *rounds < 1 || *duration <= 0 {
		return errors.New("-rounds and -round must be above zero")
	}
	dir, err := os.MkdirTemp("", "mcp-gateway-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *binary == "" {
		if *binary, err = process.Build(context.Background(), dir); err != nil {
			return err
		}
	}
	r, err := newRig(dir)
	if err != nil {
		return err
	}
	var failures []error
	for _, t := range tables {
		failures = append(failures, t.print(r, selected))
	}
	return errors.Join(failures...)
}
