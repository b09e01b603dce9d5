//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"
)

// A client makes its one request, and checks the response.
type client func() error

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

// dial connects to a forwarder, until it stops.
func (f *forwarder) dial() (*connection, error) {
	conn, err := net.Dial("tcp", f.address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(f.running, func() { conn.Close() })
	// No row takes this long, unless an answer never comes.
	limit := time.Minute + time.Duration(*rounds)*(time.Second+4**duration)
	return &connection{door: f.door, conn: conn, in: bufio.NewReader(conn)}, conn.SetDeadline(time.Now().Add(limit))
}

func modernHeaders(method string) string {
	return "Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: " + method + "\r\n"
}

func (c *connection) encode(headers string, message []byte) []byte {
	return fmt.Appendf(nil, "POST /mcp HTTP/1.1\r\nHost: %s\r\nUser-Agent: bench\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\n%sContent-Length: %d\r\n\r\n%s", c.address, c.key, headers, len(message), message)
}

func (c *connection) send(request []byte) (*http.Response, error) {
	if _, err := c.conn.Write(request); err != nil {
		return nil, err
	}
	resp, err := http.ReadResponse(c.in, nil)
	if err == nil && resp.StatusCode >= http.StatusMultipleChoices {
		body, _ := io.ReadAll(resp.Body)
		return nil, fmt.Errorf("%s: %.400s", resp.Status, body)
	}
	return resp, err
}

// roundTrip leaves the response's body in c.body.
func (c *connection) roundTrip(request []byte) (http.Header, error) {
	resp, err := c.send(request)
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
	answered, err := c.roundTrip(c.encode("", []byte(initialize)))
	if err != nil {
		return "", err
	}
	headers := fmt.Sprintf("Mcp-Protocol-Version: 2025-11-25\r\nMcp-Session-Id: %s\r\n", answered.Get("Mcp-Session-Id"))
	_, err = c.roundTrip(c.encode(headers, []byte(initialized)))
	return headers, err
}

// httpClients send their requests to f. Legacy ones open their sessions at home.
func httpClients(s scenario, home, f *forwarder) (clients []client, err error) {
	for n := range s.clients {
		c, err := home.dial()
		if err != nil {
			return nil, err
		}
		message, subject, want := s.request(n)
		headers := modernHeaders(s.method)
		if s.client == legacy {
			if headers, err = c.initialize(); err != nil {
				return nil, err
			}
		} else if subject != "" {
			headers += "Mcp-Name: " + subject + "\r\n"
		}
		if f != home {
			if c, err = f.dial(); err != nil {
				return nil, err
			}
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
func pipeClients(s scenario, stdin io.Writer, stdout io.Reader) (clients []client, err error) {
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
	if isLegacy(s.client) {
		_, _ = fmt.Fprintln(stdin, initialize) // a failure shows as no response
		if err = check(<-responses[0], 0, []byte(`"protocolVersion"`)); err == nil {
			_, err = fmt.Fprintln(stdin, initialized)
		}
	}
	return clients, err
}
