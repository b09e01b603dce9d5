package endpoint

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// pipes is a listener of connections that suit a fake clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if c, ok := <-p; ok {
		return c, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.TCPAddr{} }

func TestAClientThatStopsReadingIsGivenUp(t *testing.T) {
	large := wire.Object{}.With("text", wire.String(strings.Repeat("x", 1<<20)))
	for name, answer := range map[string]func(*responder){
		"a response": func(out *responder) { out.finish(http.StatusOK, &wire.Message{ID: wire.Int(1), Result: large}) },
		"a stream": func(out *responder) {
			for out.send(&wire.Message{Method: "notifications/message"}) {
				time.Sleep(time.Second)
			}
			out.finish(http.StatusOK, nil)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			listener, over := make(pipes), make(chan struct{})
			server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer close(over)
				// A keep-alive would wait for the responder's lock, and so stop the fake clock.
				answer(&responder{w: w, r: r, canStream: true})
			})}
			go server.Serve(listener) //nolint:errcheck // it ends when it is closed
			defer server.Close()
			client, own := net.Pipe()
			listener <- own
			began := time.Now()
			_, _ = io.WriteString(client, "GET / HTTP/1.1\r\nHost: x\r\nAccept: */*\r\n\r\n")
			<-over
			if took := time.Since(began); took < 30*time.Second || took > 35*time.Second {
				t.Errorf("%s was given up after %v", name, took)
			}
		})
	}
}
