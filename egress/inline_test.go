package egress_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
)

// A rawServer answers each request on loopback with the bytes that its script writes.
type rawServer struct {
	url             string
	conns, requests atomic.Int32
	closed          chan struct{} // gets a value when a connection has been closed
}

// newRawServer closes a connection when the script returns false.
func newRawServer(t *testing.T, script func(conn net.Conn, body string) bool) *rawServer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	s := &rawServer{url: "http://" + listener.Addr().String(), closed: make(chan struct{}, 1000)}
	serve := func(conn net.Conn) {
		defer func() { conn.Close(); s.closed <- struct{}{} }()
		for in := bufio.NewReader(conn); ; {
			req, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			body, _ := io.ReadAll(req.Body)
			if s.requests.Add(1); !script(conn, string(body)) {
				return
			}
		}
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.conns.Add(1)
			go serve(conn)
		}
	}()
	return s
}

func echo(conn net.Conn, body string) bool {
	fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	return true
}

// eachWayToPost runs a test with a POST that is made inline and with one that is
// not. Callers must not be able to tell them apart.
func eachWayToPost(t *testing.T, test func(*testing.T, *http.Client)) {
	for name, dial := range map[string]func(context.Context, string, string) (net.Conn, error){"inline": nil, "transport": new(net.Dialer).DialContext} {
		t.Run(name, func(t *testing.T) {
			client := egress.Guard{Allow: []egress.Allow{egress.MustParseAllow("127.0.0.1")}, Dial: dial, Proxy: http.ProxyURL(nil)}.Client()
			defer client.CloseIdleConnections()
			test(t, client)
		})
	}
}

func send(ctx context.Context, client *http.Client, url, body string) (*http.Response, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	return client.Do(req)
}

func postText(ctx context.Context, client *http.Client, url, body string) (string, error) {
	resp, err := send(ctx, client, url, body)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	return string(answer), err
}

func TestASmallPostIsGuardedToo(t *testing.T) {
	s := newRawServer(t, echo)
	_, err := postText(t.Context(), egress.Guard{}.Client(), s.url, "x")
	if _, blocked := errors.AsType[*egress.BlockedError](err); !blocked || s.conns.Load() != 0 {
		t.Fatalf("got %v after %d connections, want a refusal and none", err, s.conns.Load())
	}
}

func TestEveryFramingOfAResponseIsRead(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	io.WriteString(w, "hello") //nolint:errcheck // to memory
	w.Close()
	const ok = "HTTP/1.1 200 OK\r\n"
	for name, c := range map[string]struct {
		response, want string
		keeps, fails   bool
	}{
		"length":          {ok + "Content-Length: 5\r\n\r\nhello", "hello", true, false},
		"chunks":          {ok + "Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n", "hello", true, false},
		"no content":      {"HTTP/1.1 204 No Content\r\n\r\n", "", true, false},
		"informational":   {"HTTP/1.1 103 Early Hints\r\n\r\n" + ok + "Content-Length: 5\r\n\r\nhello", "hello", true, false},
		"gzip":            {fmt.Sprintf(ok+"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", packed.Len(), &packed), "hello", true, false},
		"until closed":    {"HTTP/1.0 200 OK\r\n\r\nhello", "hello", false, false},
		"cut short":       {ok + "Content-Length: 9\r\n\r\nhello", "hello", false, true},
		"no answer":       {"", "", false, true},
		"not HTTP":        {"SSH-2.0-OpenSSH\r\n", "", false, true},
		"endless headers": {ok + strings.Repeat("X: "+strings.Repeat("y", 1000)+"\r\n", 300) + "\r\n", "", false, true},
	} {
		t.Run(name, func(t *testing.T) {
			eachWayToPost(t, func(t *testing.T, client *http.Client) {
				s := newRawServer(t, func(conn net.Conn, _ string) bool { fmt.Fprint(conn, c.response); return c.keeps })
				for range 3 {
					if got, err := postText(t.Context(), client, s.url, "x"); got != c.want || (err != nil) != c.fails {
						t.Fatalf("got %q, %v", got, err)
					}
				}
				if want := map[bool]int32{true: 1, false: 3}[c.keeps]; s.conns.Load() != want || s.requests.Load() != 3 {
					t.Errorf("%d requests on %d connections, want 3 on %d", s.requests.Load(), s.conns.Load(), want)
				}
			})
		})
	}
}

func TestAConnectionThatWentBadWhileIdleIsNotUsed(t *testing.T) {
	client := egress.Guard{Allow: []egress.Allow{egress.MustParseAllow("127.0.0.1")}}.Client()
	defer client.CloseIdleConnections()
	for name, extra := range map[string]string{"closed": "", "answered twice": "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nstale"} {
		s := newRawServer(t, func(conn net.Conn, body string) bool {
			echo(conn, body)
			fmt.Fprint(conn, extra)
			return false
		})
		for _, body := range []string{"first", "second"} {
			if got, err := postText(t.Context(), client, s.url, body); got != body || err != nil {
				t.Errorf("%s: got %q, %v, want %q", name, got, err, body)
			}
			<-s.closed
		}
	}
}

func TestAPostThatWasSentIsNeverRepeated(t *testing.T) {
	eachWayToPost(t, func(t *testing.T, client *http.Client) {
		s := newRawServer(t, func(conn net.Conn, body string) bool { return body == "warm" && echo(conn, body) })
		if _, err := postText(t.Context(), client, s.url, "warm"); err != nil {
			t.Fatal(err)
		}
		if _, err := postText(t.Context(), client, s.url, "drop"); err == nil || s.requests.Load() != 2 {
			t.Errorf("got %v after %d requests, want an error after 2", err, s.requests.Load())
		}
	})
}

func TestGivingUpClosesTheConnection(t *testing.T) {
	eachWayToPost(t, func(t *testing.T, client *http.Client) {
		ctx, cancel := context.WithCancel(t.Context())
		s := newRawServer(t, func(conn net.Conn, body string) bool {
			switch body {
			case "warm":
				echo(conn, body)
			case "silent":
				cancel()
			default:
				fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
			}
			return true
		})
		_, _ = postText(ctx, client, s.url, "warm")
		if _, err := postText(ctx, client, s.url, "silent"); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled while waiting: %v", err)
		}
		<-s.closed

		_, err := postText(ctx, client, s.url, "late")
		if op, ok := errors.AsType[*net.OpError](err); !ok || op.Op != "dial" || s.requests.Load() != 2 {
			t.Errorf("cancelled beforehand: %v, after %d requests", err, s.requests.Load())
		}

		resp, err := send(t.Context(), client, s.url, "stream")
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		go resp.Body.Close()
		if _, err := io.ReadAll(resp.Body); err == nil {
			t.Error("a stream that was closed seemed to end well")
		}
		<-s.closed
	})
}

func TestConcurrentPostsGetTheirOwnAnswers(t *testing.T) {
	eachWayToPost(t, func(t *testing.T, client *http.Client) {
		s := newRawServer(t, echo)
		var all sync.WaitGroup
		for n := range 16 {
			all.Go(func() {
				for i := range 50 {
					body := fmt.Sprint(n, " ", i, strings.Repeat(".", i*1000)) // on both sides of the limit
					if got, err := postText(t.Context(), client, s.url, body); got != body {
						t.Errorf("got %.20q, %v, want %.20q", got, err, body)
					}
				}
			})
		}
		all.Wait()
	})
}

func TestAHeaderCannotSplitAPost(t *testing.T) {
	eachWayToPost(t, func(t *testing.T, client *http.Client) {
		s := newRawServer(t, echo)
		for _, header := range []http.Header{{"X": {"a\r\nEvil: 1"}}, {"X\r\nEvil": {"1"}}, {"X": {"\x00"}}, {"X(Key)": {"1"}}} {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url, strings.NewReader("x"))
			req.Header = header
			if resp, err := client.Do(req); err == nil {
				resp.Body.Close()
				t.Errorf("%q was sent", header)
			}
		}
	})
}
