//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"time"
)

// A fleet is a gateway with many servers, all of whose tools have been listed once.
type fleet struct {
	*forwarder
	servers int
	first   *feed
	words   string // that the first server's tools now have
	lister  *connection
	watcher stream
}

func (r *rig) startFleet(servers, clients int) (*fleet, error) {
	gateway, err := r.startGateway(scenario{"", clients, call, 64, flat, modern, member}, r.entries(member, servers), "")
	if err != nil {
		return nil, err
	}
	f := &fleet{forwarder: gateway, servers: servers, first: r.member(memberName(0, servers))}
	if f.lister, err = f.dial(); err != nil {
		return nil, err
	}
	for range 20 { // a list waits only so long for servers that are starting
		if err = f.list(); err == nil {
			f.watcher, err = f.openStream(modern)
			break
		}
		time.Sleep(time.Second)
	}
	return f, err
}

// list checks that every server's tools are there, with the latest change.
func (f *fleet) list() error {
	message, _, last := scenario{method: list}.request(0)
	if _, err := f.lister.roundTrip(f.lister.encode(modernHeaders(list), message)); err != nil {
		return err
	}
	body := f.lister.body.Bytes()
	if n := bytes.Count(body, last); n != f.servers {
		return fmt.Errorf("the list has the tools of %d servers, not %d", n, f.servers)
	}
	return check(body, 0, []byte(cmp.Or(f.words, string(last))))
}

// change has one server reword a tool, and waits until a client has been told.
func (f *fleet) change() (err error) {
	if f.words, err = f.first.change(); err != nil {
		return err
	}
	return f.watcher.await(toolsChanged)
}

// costOf is the CPU time of one piece of work, with what it sets going.
func (f *fleet) costOf(work func() error) (float64, error) {
	return f.spent(func() error {
		defer time.Sleep(100 * time.Millisecond)
		return work()
	})
}

func (f *fleet) changeCost() (float64, error) { return f.costOf(f.change) }
func (f *fleet) listCost() (float64, error)   { return f.costOf(f.list) }

func (f *fleet) listCostAfterChange() (float64, error) {
	if _, err := f.changeCost(); err != nil {
		return 0, err
	}
	return f.listCost()
}

// againstFew compares a gateway of a thousand servers with one of a few.
func againstFew(few, clients int, measure func(*fleet) (float64, error)) func(*rig) (string, error) {
	return func(r *rig) (string, error) {
		var probes []probe
		for _, servers := range []int{few, 1000} {
			f, err := r.startFleet(servers, clients)
			if err != nil {
				return "", err
			}
			probes = append(probes, func() (float64, error) { return measure(f) })
		}
		cells, err := versus(probes[0], probes[1])
		return fmt.Sprintf("%d | %s", few, cells), err
	}
}

// startUps compares the time to /readyz with a thousand servers that hang, and with one.
func startUps(r *rig) (string, error) {
	ready := func(servers string) probe {
		return func() (float64, error) {
			start := time.Now()
			f, err := r.startGateway(scenario{}, servers, "")
			if err != nil {
				return 0, err
			}
			defer f.stop()
			c, err := f.dial()
			if err == nil {
				_, err = c.roundTrip([]byte("GET /readyz HTTP/1.1\r\nHost: " + f.address + "\r\n\r\n"))
			}
			return time.Since(start).Seconds() * 1e3, err
		}
	}
	return versus(ready(r.entries(hanging, 1)), ready(r.entries(hanging, 1000)))
}
