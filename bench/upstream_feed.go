//go:build linux

package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"strings"
	"sync"
)

// A feed is a member's tools, and the stream on which it announces their changes.
type feed struct {
	seed int

	mu       sync.Mutex
	revision int
	conn     net.Conn
	id       string // of the request that opened the stream
}

func (h *host) member(name string) *feed {
	f, _ := h.members.LoadOrStore(name, &feed{seed: int(crc32.ChecksumIEEE([]byte(name)))})
	return f.(*feed)
}

// mark is in the description of the first tool.
func mark(seed, revision int) string { return fmt.Sprintf("Revision %d of %d. ", revision, seed) }

func (f *feed) tools() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Replace(tools(f.seed), `"description":"`, `"description":"`+mark(f.seed, f.revision), 1)
}

func (f *feed) open(conn net.Conn, request []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.conn, f.id = conn, string(between(request, `"id":`, ",}"))
	return f.notify(openStream, acknowledged, `"notifications":{"toolsListChanged":true},`)
}

// change rewords one tool, and returns the new words.
func (f *feed) change() (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.conn == nil {
		return "", errors.New("the gateway does not listen for changes")
	}
	f.revision++
	return mark(f.seed, f.revision), f.notify("", toolsChanged, "")
}

func (f *feed) notify(before, method, params string) error {
	const format = `{"jsonrpc":"2.0","method":%q,"params":{%s"_meta":{"io.modelcontextprotocol/subscriptionId":%s}}}`
	return writeEvent(f.conn, before, "message", fmt.Appendf(nil, format, method, params, f.id), "")
}
