//go:build linux

// Command bench compares the CPU that the gateway spends on a request with what
// httputil.ReverseProxy spends on forwarding the same one blindly.
//
//	go run ./bench
//
// The forwarder under test has one core to itself. The load driver and a
// near-free upstream share another. docs/performance.md has the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

var (
	only     = flag.String("run", "", "run only the scenarios that match this regular expression")
	rounds   = flag.Int("rounds", 15, "rounds of each scenario; the median counts")
	duration = flag.Duration("round", 300*time.Millisecond, "length of one round")
	binary   = flag.String("binary", "", "gateway to measure, instead of building one")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	var err error
	switch flag.Arg(0) {
	case "proxy":
		err = runProxy(flag.Arg(1))
	case "child":
		err = runChild(flag.Arg(1))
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
	dir, err := os.MkdirTemp("", "mcp-gateway-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *binary == "" {
		*binary = filepath.Join(dir, "mcp-gateway")
		if out, err := exec.Command("go", "build", "-o", *binary, "github.com/mcpgateway/mcp-gateway/cmd/mcp-gateway").CombinedOutput(); err != nil {
			return fmt.Errorf("build: %w\n%s", err, out)
		}
	}
	r, err := newRig(dir)
	if err != nil {
		return err
	}
	fmt.Println("| Scenario | Clients | Proxy, µs | Gateway, µs | Ratio | Range | Peak memory, MB |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	for _, s := range scenarios {
		if selected.MatchString(s.name) {
			if err := r.compare(s); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

// compare measures the two forwarders in turn, and prints a row.
func (r *rig) compare(s scenario) error {
	proxy, err := r.startProxy(s)
	if err != nil {
		return err
	}
	defer proxy.stop()
	gateway, err := r.startGateway(s)
	if err != nil {
		return err
	}
	defer gateway.stop()

	var proxyCosts, gatewayCosts, ratios []float64
	for round := range *rounds + 1 {
		p, err := proxy.measure(*duration)
		if err != nil {
			return fmt.Errorf("proxy: %w", err)
		}
		g, err := gateway.measure(*duration)
		if err != nil {
			return fmt.Errorf("gateway: %w", err)
		}
		if round > 0 { // the first warms up
			proxyCosts, gatewayCosts, ratios = append(proxyCosts, p), append(gatewayCosts, g), append(ratios, g/p)
		}
	}
	peak, err := peakMemory(gateway.cmd.Process.Pid)
	fmt.Printf("| %s | %d | %.1f | %.1f | **%.2f** | %.2f–%.2f | %.0f |\n", s.name, s.clients,
		median(proxyCosts), median(gatewayCosts), median(ratios), slices.Min(ratios), slices.Max(ratios), peak/1e6)
	return err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
