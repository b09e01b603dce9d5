//go:build linux

package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
)

// A probe takes one turn, and returns its figure.
type probe func() (float64, error)

// inTurn runs the probes one after another, so that they share the machine's
// moods, and returns the figures of each. A first round warms up.
func inTurn(probes ...probe) ([][]float64, error) {
	figures := make([][]float64, len(probes))
	for round := range *rounds + 1 {
		for i, probe := range probes {
			figure, err := probe()
			if err != nil {
				return nil, fmt.Errorf("turn %d of %d in a round: %w", i+1, len(probes), err)
			}
			if round > 0 {
				figures[i] = append(figures[i], figure)
			}
		}
	}
	return figures, nil
}

// versus is inTurn and compared, for two probes.
func versus(base, other probe) (string, error) {
	figures, err := inTurn(base, other)
	if err != nil {
		return "", err
	}
	return compared(figures[0], figures[1]), nil
}

// compared returns four cells: the two medians, and the median and range of the rounds' ratios.
func compared(base, other []float64) string {
	all := ratios(base, other)
	return fmt.Sprintf("%.1f | %.1f | **%.2f** | %.2f–%.2f", median(base), median(other), median(all), slices.Min(all), slices.Max(all))
}

func ratios(base, other []float64) (all []float64) {
	for i := range base {
		all = append(all, other[i]/base[i])
	}
	return all
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func micros(d time.Duration) float64 { return d.Seconds() * 1e6 }

// spent returns the forwarder's CPU time during some work, in microseconds.
func (f *forwarder) spent(work func() error) (float64, error) {
	watchdog := time.AfterFunc(*duration+time.Minute, func() { _ = f.process.Kill() })
	defer watchdog.Stop()
	before, beforeErr := process.CPUTime(f.process.Pid)
	err := work()
	after, afterErr := process.CPUTime(f.process.Pid)
	return micros(after - before), cmp.Or(err, beforeErr, afterErr)
}

// cost runs the clients for a round, and returns the CPU time per request. It
// counts from the end of the turn before, since work may be left for a pause.
func (f *forwarder) cost() (float64, error) {
	var requests atomic.Int64
	_, err := f.spent(func() error {
		var all sync.WaitGroup
		errs, end := make([]error, len(f.clients)), time.Now().Add(*duration)
		for i, request := range f.clients {
			all.Go(func() {
				for ; errs[i] == nil && time.Now().Before(end); requests.Add(1) {
					errs[i] = request()
				}
			})
		}
		all.Wait()
		return cmp.Or(errs...)
	})
	f.requests = int(requests.Load())
	total, clockErr := f.uncounted()
	return total / float64(f.requests), cmp.Or(err, clockErr)
}

// uncounted returns the forwarder's CPU time since it was last asked, in microseconds.
func (f *forwarder) uncounted() (float64, error) {
	before := f.counted
	var err error
	f.counted, err = process.CPUTime(f.process.Pid)
	return micros(f.counted - before), err
}

// latency runs one client for a round, and returns its median wait in microseconds.
func (f *forwarder) latency() (float64, error) {
	var waits []float64
	for end := time.Now().Add(*duration); waits == nil || time.Now().Before(end); {
		start := time.Now()
		if err := f.clients[0](); err != nil {
			return 0, err
		}
		waits = append(waits, micros(time.Since(start)))
	}
	return median(waits), nil
}
