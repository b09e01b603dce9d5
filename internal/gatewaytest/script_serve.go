package gatewaytest

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Start serves the script over an HTTP flavor until the test ends.
func (s Script) Start(t testing.TB, f mcptest.Flavor) mcptest.Entry {
	return mcptest.Entry{URL: mcptest.Listen(t, s.Handler(f))}
}

// Handler serves the script over an HTTP flavor.
func (s Script) Handler(f mcptest.Flavor) http.Handler {
	server := &scripted{Script: s, flavor: f}
	if f == mcptest.SSE {
		return server.overSSE()
	}
	return http.HandlerFunc(server.overHTTP)
}

// Child returns the function for mcptest.RunChild that serves the script over a stdio flavor.
func (s Script) Child(f mcptest.Flavor) func() {
	return func() {
		server := &scripted{Script: s, flavor: f}
		send := func(m JSON) { fmt.Println(strings.NewReplacer("\n", " ", "\r", " ").Replace(string(m))) }
		for lines := bufio.NewReader(os.Stdin); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			go server.receive(context.Background(), JSON(line), nil, send)
		}
	}
}

// events returns a function that sends on an event stream, until end is called.
func events(w http.ResponseWriter) (send func(JSON), end func()) {
	var mu sync.Mutex
	w.Header().Set("Content-Type", "text/event-stream")
	send = func(m JSON) {
		mu.Lock()
		defer mu.Unlock()
		if w != nil {
			fmt.Fprintf(w, "data: %s\n\n", strings.ReplaceAll(strings.ReplaceAll(string(m), "\r", " "), "\n", "\ndata: "))
			_ = http.NewResponseController(w).Flush()
		}
	}
	return send, func() {
		mu.Lock()
		defer mu.Unlock()
		w = nil
	}
}

func (s *scripted) overHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if !s.flavor.Modern() && r.Header.Get(wire.HeaderSession) == "" {
		w.Header().Set(wire.HeaderSession, rand.Text())
	}
	body, _ := io.ReadAll(r.Body)
	send, end := events(w)
	defer end()
	s.receive(r.Context(), JSON(body), r.Header, send)
}

func (s *scripted) overSSE() http.Handler {
	var sessions sync.Map // an ID, to a func(JSON)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		send, end := events(w)
		defer end()
		id, ctx := rand.Text(), r.Context()
		sessions.Store(id, func(m JSON) { s.receive(ctx, m, nil, send) })
		fmt.Fprint(w, "event: endpoint\n")
		send(JSON("/messages/" + id))
		<-ctx.Done()
	})
	mux.HandleFunc("POST /messages/{id}", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if receive, ok := sessions.Load(r.PathValue("id")); ok {
			go receive.(func(JSON))(JSON(body))
		}
		w.WriteHeader(http.StatusAccepted)
	})
	return mux
}
