//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A gauge is the sum of a metric's series. It is flat if it grows by no more
// than a tenth and its slack.
type gauge struct {
	title, metric string
	unit, slack   float64
}

var gauges = [...]gauge{
	{"Resident, MB", "process_resident_memory_bytes", 1e6, 0},
	{"Heap goal, MB", "go_memstats_next_gc_bytes", 1e6, 0}, // twice what was live at the last collection
	{"Budget held, MB", "mcp_gateway_budget_held_bytes", 1e6, 0.2},
	{"Goroutines", "go_goroutines", 1, 10},
	{"Descriptors", "process_open_fds", 1, 10},
	{"Children", "mcp_gateway_server_processes", 1, 1},
}

type sample [len(gauges)]float64

// watch takes a sample each second until ctx ends, and prints ten rows of medians.
func watch(ctx context.Context, t *traffic) (samples []sample, err error) {
	fmt.Print("| Time |")
	for _, g := range gauges {
		fmt.Printf(" %s |", g.title)
	}
	fmt.Printf("\n|---|%s\n", strings.Repeat("--:|", len(gauges)))
	began, perRow := time.Now(), int(duration.Seconds()/10)
	for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
		page, err := t.ask(http.MethodGet, "/metrics", "")
		if err != nil {
			return nil, err
		}
		samples = append(samples, parse(string(page)))
		if len(samples)%perRow == 0 {
			printRow(time.Since(began).Round(time.Second).String(), medians(samples[len(samples)-perRow:]))
		}
	}
	return samples, nil
}

func parse(page string) (s sample) {
	for line := range strings.Lines(page) {
		name, _, _ := strings.Cut(strings.Replace(line, "{", " ", 1), " ")
		if i := slices.IndexFunc(gauges[:], func(g gauge) bool { return g.metric == name }); i >= 0 {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			s[i] += value / gauges[i].unit
		}
	}
	return s
}

func medians(samples []sample) (middle sample) {
	for i := range middle {
		var values []float64
		for _, s := range samples {
			values = append(values, s[i])
		}
		slices.Sort(values)
		middle[i] = values[len(values)/2]
	}
	return middle
}

func printRow(title string, s sample) {
	fmt.Printf("| %s |", title)
	for _, value := range s {
		fmt.Printf(" %.4g |", value)
	}
	fmt.Println()
}

// judge compares the last fifth of the run with the second. The first warms up.
func judge(samples []sample) (err error) {
	fifth := len(samples) / 5
	early, late := medians(samples[fifth:2*fifth]), medians(samples[4*fifth:])
	printRow("Second fifth", early)
	printRow("Last fifth", late)
	for i, g := range gauges {
		if early[i] == 0 {
			err = errors.Join(err, fmt.Errorf("the gateway does not report %s", g.metric))
		} else if late[i] > early[i]*1.1+g.slack {
			err = errors.Join(err, fmt.Errorf("%q grew from %.4g to %.4g", g.title, early[i], late[i]))
		}
	}
	return err
}
