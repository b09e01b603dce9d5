package endpoint

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const wholeStream = ": keep-alive\n\n" +
	wire.EventPrefix + `{"jsonrpc":"2.0","method":"news"}` + wire.EventSuffix +
	wire.EventPrefix + `{"jsonrpc":"2.0","id":1,"result":{}}` + wire.EventSuffix

// idleStreams returns a server whose streams send wholeStream. Each waits before
// its last message until the endpoint drains or its client leaves.
func idleStreams(t *testing.T) (*Endpoint, *httptest.Server) {
	e := &Endpoint{takeovers: semaphore.NewWeighted(maxTakeovers)}
	e.open, e.drain = context.WithCancel(t.Context())
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := visit{Endpoint: e, w: w, r: r}
		ctx, stop := v.until(r.Context(), e.open)
		defer stop()
		defer v.takeOver(stop)()
		out := &responder{w: v.w, r: r, canStream: true}
		out.comment()
		_, _ = v.w.Write(nil)
		out.send(&wire.Message{Method: "news"})
		<-ctx.Done()
		out.finish(http.StatusOK, &wire.Message{ID: wire.Int(1)})
	}))
	t.Cleanup(server.Close)
	return e, server
}

func TestAnIdleStreamEndsCleanlyInEveryProtocol(t *testing.T) {
	for _, c := range []struct {
		version string
		tls     bool
	}{{"HTTP/1.0", false}, {"HTTP/1.1", false}, {"HTTP/1.1", true}, {"HTTP/2.0", true}} {
		e, server := idleStreams(t)
		server.EnableHTTP2 = c.version == "HTTP/2.0"
		var resp *http.Response
		var err error
		if c.tls {
			server.StartTLS()
			resp, err = server.Client().Get(server.URL)
		} else {
			server.Start()
			resp, err = http.ReadResponse(bufio.NewReader(dialStream(t, server, c.version)), nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		e.Drain()
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		if err != nil || resp.Proto != c.version || string(body) != wholeStream {
			t.Errorf("%v: got %s, %q and %v", c, resp.Proto, body, err)
		}
		if c.version == "HTTP/1.1" && !resp.Close {
			t.Errorf("%v: the client was not told that the connection closes", c)
		}
	}
}

func dialStream(t *testing.T, server *httptest.Server, version string) net.Conn {
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "GET / %s\r\nHost: x\r\n\r\n", version)
	return conn
}

func TestATakenStreamIsAwaitedUntilItsClientLeaves(t *testing.T) {
	e, server := idleStreams(t)
	server.Start()
	conn := dialStream(t, server, "HTTP/1.1")
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if strings.Contains(lines.Text(), "news") {
			break
		}
	}
	overWithin := func(limit time.Duration) bool {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		return e.AwaitStreams(ctx)
	}
	if overWithin(20 * time.Millisecond) {
		t.Fatal("an open stream counts as over")
	}
	conn.Close()
	if !overWithin(time.Minute) {
		t.Error("the stream outlives its client")
	}
}

func TestAFailedKeepAliveEndsATakenStream(t *testing.T) {
	e := &Endpoint{takeovers: semaphore.NewWeighted(maxTakeovers)}
	noticed := make(chan bool, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := visit{Endpoint: e, w: w, r: r}
		ctx, stop := v.until(r.Context(), t.Context())
		defer stop()
		defer v.takeOver(stop)()
		out := &responder{w: v.w, r: r, canStream: true}
		for !out.over {
			out.comment()
			time.Sleep(time.Millisecond)
		}
		noticed <- ctx.Err() != nil
	}))
	defer server.Close()
	conn := dialStream(t, server, "HTTP/1.1")
	for lines, seen := bufio.NewScanner(conn), 0; seen < 2 && lines.Scan(); { // the second comes after the takeover
		seen += strings.Count(lines.Text(), "keep-alive")
	}
	fmt.Fprint(conn, "\r\n") // after which nothing watches for the client to leave
	conn.Close()
	if !<-noticed {
		t.Error("the stream outlives its client")
	}
}
