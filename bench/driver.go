//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// A client makes its one request, and checks the response.
type client func() error

// measure runs the clients for a while, and returns the forwarder's CPU time
// per request, in microseconds.
func (f *forwarder) measure(length time.Duration) (float64, error) {
	before, err := cpuTime(f.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	var all sync.WaitGroup
	var requests atomic.Int64
	errs, end := make([]error, len(f.clients)+1), time.Now().Add(length)
	watchdog := time.AfterFunc(length+time.Minute, func() { _ = f.cmd.Process.Kill() })
	defer watchdog.Stop()
	for i, request := range f.clients {
		all.Go(func() {
			for ; errs[i] == nil && time.Now().Before(end); requests.Add(1) {
				errs[i] = request()
			}
		})
	}
	all.Wait()
	after, err := cpuTime(f.cmd.Process.Pid)
	errs[len(f.clients)] = err
	return (after - before).Seconds() * 1e6 / float64(requests.Load()), errors.Join(errs...)
}

func check(response []byte, n int, want []byte) error {
	// A long needle is slow to search for, so its start is found first.
	at := bytes.Index(response, want[:min(len(want), 32)])
	if at < 0 || !bytes.HasPrefix(response[at:], want) || !bytes.Contains(response[:at], []byte(`"id":`+strconv.Itoa(n)+",")) {
		return fmt.Errorf("wrong response: %.400s", response)
	}
	return nil
}

// A connection sends requests that were encoded beforehand.
type connection struct {
	door
	conn net.Conn
	in   *bufio.Reader
	body bytes.Buffer
}

func (c *connection) encode(headers string, message []byte) []byte {
	return fmt.Appendf(nil, "POST /mcp HTTP/1.1\r\nHost: %s\r\nUser-Agent: bench\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\n%sContent-Length: %d\r\n\r\n%s", c.address, c.key, headers, len(message), message)
}

func (c *connection) roundTrip(request []byte) (http.Header, error) {
	if _, err := c.conn.Write(request); err != nil {
		return nil, err
	}
	resp, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	c.body.Reset()
	_, err = c.body.ReadFrom(resp.Body)
	return resp.Header, err
}

// initialize opens a legacy session, and returns the headers that go with it.
func (c *connection) initialize() (string, error) {
	answered, err := c.roundTrip(c.encode("", []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",`+
		`"capabilities":`+capabilities+`,"clientInfo":`+clientInfo+`}}`)))
	if err != nil {
		return "", err
	}
	headers := fmt.Sprintf("Mcp-Protocol-Version: 2025-11-25\r\nMcp-Session-Id: %s\r\n", answered.Get("Mcp-Session-Id"))
	_, err = c.roundTrip(c.encode(headers, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)))
	return headers, err
}

func httpClients(s scenario, d door) (clients []client, err error) {
	for n := range s.clients {
		c := &connection{door: d}
		if c.conn, err = net.Dial("tcp", d.address); err != nil {
			return nil, err
		}
		c.in = bufio.NewReader(c.conn)
		message, subject, want := s.request(n)
		headers := "Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: " + s.method + "\r\n"
		if s.client == legacy {
			if headers, err = c.initialize(); err != nil {
				return nil, err
			}
		} else if subject != "" {
			headers += "Mcp-Name: " + subject + "\r\n"
		}
		request := c.encode(headers, message)
		clients = append(clients, func() error {
			if _, err := c.roundTrip(request); err != nil {
				return err
			}
			return check(c.body.Bytes(), n, want)
		})
	}
	return clients, nil
}

// pipeClients share one pair of pipes, and are told apart by their request IDs.
func pipeClients(s scenario, stdin io.Writer, stdout io.Reader) (clients []client) {
	responses := make([]chan []byte, s.clients)
	for n := range responses {
		responses[n] = make(chan []byte, 1)
		message, _, want := s.request(n)
		message = append(message, '\n')
		clients = append(clients, func() error {
			if _, err := stdin.Write(message); err != nil {
				return err
			}
			return check(<-responses[n], n, want)
		})
	}
	go func() {
		for lines := newLines(stdout); lines.Scan(); {
			if n, err := strconv.Atoi(string(between(lines.Bytes(), `"id":`, ","))); err == nil {
				responses[n] <- bytes.Clone(lines.Bytes())
			}
		}
		for _, waiting := range responses {
			close(waiting)
		}
	}()
	return clients
}
