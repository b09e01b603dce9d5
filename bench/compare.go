//go:build linux

package main

import (
	"fmt"
	"log"
	"sync"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
)

func (r *rig) startAll(s scenario, starters ...starter) (all []*forwarder, err error) {
	for _, start := range starters {
		f, err := start(r, s)
		if err != nil {
			return nil, err
		}
		all = append(all, f)
	}
	return all, nil
}

// againstProxy compares a forwarder's CPU time with the proxy's, and adds its peak memory.
func againstProxy(start starter) func(*rig, scenario) (string, error) {
	return func(r *rig, s scenario) (string, error) {
		both, err := r.startAll(s, own(plainProxy), start)
		if err != nil {
			return "", err
		}
		cells, err := versus(both[0].cost, both[1].cost)
		if err != nil {
			return "", err
		}
		_, peak, err := process.Resident(both[1].process.Pid)
		return fmt.Sprintf("%d | %s | %.0f", s.clients, cells, peak), err
	}
}

var sayNoNginx = sync.OnceFunc(func() { log.Print("bench: nginx is not installed, so its columns are empty") })

// withNginx compares the CPU time of the gateway, and of nginx, with the proxy's.
func withNginx(r *rig, s scenario) (string, error) {
	starters := []starter{own(plainProxy), shipped, nginx}
	if nginxPath() == "" {
		sayNoNginx()
		starters = starters[:2]
	}
	all, err := r.startAll(s, starters...)
	if err != nil {
		return "", err
	}
	var probes []probe
	for _, f := range all {
		probes = append(probes, f.cost)
	}
	costs, err := inTurn(probes...)
	if err != nil {
		return "", err
	}
	last := "– | –"
	if len(costs) > 2 {
		last = fmt.Sprintf("%.1f | %.2f", median(costs[2]), median(ratios(costs[0], costs[2])))
	}
	return fmt.Sprintf("%d | %s | %s", s.clients, compared(costs[0], costs[1]), last), nil
}

func latencies(r *rig, s scenario) (string, error) {
	both, err := r.startAll(s, own(plainProxy), shipped)
	if err != nil {
		return "", err
	}
	return versus(both[0].latency, both[1].latency)
}
