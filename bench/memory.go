//go:build linux

package main

import (
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
)

// memory returns two cells: what is resident now, and the peak.
func (f *forwarder) memory() (string, error) {
	now, peak, err := process.Resident(f.process.Pid)
	return fmt.Sprintf("**%.0f** | %.0f", now, peak), err
}

func memoryOfClients(r *rig) (string, error) {
	f, err := shipped(r, scenario{"", 32, call, 64, flat, modern, modern})
	if err != nil {
		return "", err
	}
	if _, err := inTurn(f.cost); err != nil {
		return "", err
	}
	return f.memory()
}

func memoryOfServers(r *rig) (string, error) {
	f, err := r.startFleet(1000, 0)
	if err != nil {
		return "", err
	}
	time.Sleep(time.Second)
	return f.memory()
}

// memoryOfStreams reads the memory, and then proves that every stream was live.
func memoryOfStreams(era string) func(*rig) (string, error) {
	return func(r *rig) (string, error) {
		streams := make([]stream, 10_000)
		if err := allowFiles(uint64(len(streams)) + 500); err != nil {
			return "", err
		}
		f, err := r.startFleet(1, 0)
		if err != nil {
			return "", err
		}
		var opening errgroup.Group
		opening.SetLimit(32)
		for i := range streams {
			opening.Go(func() (err error) {
				streams[i], err = f.openStream(era)
				return err
			})
		}
		if err := opening.Wait(); err != nil {
			return "", err
		}
		time.Sleep(time.Second)
		cells, err := f.memory()
		if err == nil {
			err = f.change()
		}
		for i := 0; err == nil && i < len(streams); i++ {
			err = streams[i].await(toolsChanged)
		}
		return cells, err
	}
}
