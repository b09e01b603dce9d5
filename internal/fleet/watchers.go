package fleet

import (
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
)

// watchers are those to be told when a list changes.
type watchers struct {
	mu      sync.Mutex
	all     map[*watcher]bool
	callers map[string]int
}

type watcher struct {
	client  *Client
	server  string
	changed func(before, after *catalog.Listing)
	locked  func(*Server)
}

// Watch calls changed, which must not block, when a list that the client sees
// really changes. If server is not "", only that one's lists count. Likewise it
// calls locked when a server comes to need the client's login.
func (f *Fleet) Watch(c *Client, server string, changed func(before, after *catalog.Listing), locked func(*Server)) (stop func()) {
	ws, w := &f.watchers, &watcher{client: c, server: server, changed: changed, locked: locked}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.all == nil {
		ws.all, ws.callers = map[*watcher]bool{}, map[string]int{}
	}
	ws.all[w] = true
	ws.callers[c.Caller]++
	return func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.all, w)
		ws.callers[c.Caller]--
		if ws.callers[c.Caller] == 0 {
			delete(ws.callers, c.Caller)
		}
	}
}

// has reports whether a caller is among them.
func (ws *watchers) has(caller string) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.callers[caller] > 0
}

func everyone(*Client) bool { return true }

// tell announces changes to the clients that they concern.
func (ws *watchers) tell(server string, before, after *catalog.Listing, concerns func(*Client) bool) {
	if catalog.Changes(before, after) == nil {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for w := range ws.all {
		if (w.server == "" || w.server == server) && concerns(w.client) {
			w.changed(before, after)
		}
	}
}

// tellLocked announces that a server needs a login, to those whom it serves.
func (ws *watchers) tellLocked(s *Server) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for w := range ws.all {
		if caller := w.client.Caller; caller == s.owner || s.common == nil && !s.isPersonalTo(caller) {
			w.locked(s)
		}
	}
}
