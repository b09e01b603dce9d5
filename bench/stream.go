//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
)

const (
	listen       = "subscriptions/listen"
	acknowledged = "notifications/subscriptions/acknowledged"
	toolsChanged = "notifications/tools/list_changed"
)

// A stream is where a client of either era hears of changed tools.
type stream struct{ lines *bufio.Scanner }

func (f *forwarder) openStream(era string) (stream, error) {
	c, err := f.dial()
	if err != nil {
		return stream{}, err
	}
	request := c.encode(modernHeaders(listen),
		[]byte(`{"jsonrpc":"2.0","id":1,"method":"`+listen+`","params":{"notifications":{"toolsListChanged":true},"_meta":{`+modernMeta+`}}}`))
	if era == legacy {
		headers, err := c.initialize()
		if err != nil {
			return stream{}, err
		}
		request = bytes.Replace(c.encode(headers, nil), []byte("POST"), []byte("GET"), 1)
	}
	resp, err := c.send(request) //nolint:bodyclose // it ends with its connection
	if err != nil {
		return stream{}, err
	}
	s := stream{bufio.NewScanner(resp.Body)}
	if era == modern {
		err = s.await(acknowledged)
	}
	return s, err
}

// await reads up to the next notification of a method.
func (s stream) await(method string) error {
	for s.lines.Scan() {
		if bytes.Contains(s.lines.Bytes(), []byte(method)) {
			return nil
		}
	}
	return fmt.Errorf("waiting for %s: %w", method, cmp.Or(s.lines.Err(), io.EOF))
}
