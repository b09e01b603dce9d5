//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
)

// A host is every HTTP upstream. A path is the kind of server to be, and for
// some kinds a name after it.
type host struct {
	url, tlsURL string
	sessions    sync.Map // of HTTP+SSE: a name, to its stream
	members     sync.Map // a name, to its *feed
}

// startHost serves until the program ends, and writes its certificate to a file.
func startHost(caFile string) (*host, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	secure := httptest.NewUnstartedServer(http.HandlerFunc(serveHTTP2))
	secure.EnableHTTP2 = true
	secure.StartTLS()
	h := &host{url: "http://" + listener.Addr().String(), tlsURL: secure.URL}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go h.serve(conn)
		}
	}()
	return h, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600)
}

func (h *host) urlOf(path string) string {
	if path == http2 {
		return h.tlsURL + "/" + path
	}
	return h.url + "/" + path
}

// serve answers HTTP/1.1, for less than net/http's server would take.
func (h *host) serve(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	var message, body []byte
	for {
		req, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		message = append(message[:0], make([]byte, req.ContentLength)...)
		if _, err := io.ReadFull(req.Body, message); err != nil {
			return
		}
		kind, name, _ := strings.Cut(req.URL.Path[1:], "/")
		listed := toolList
		if kind == member && req.Header.Get("Mcp-Method") == list {
			listed = h.member(name).tools()
		}
		body = answer(body[:0], message, kind, listed)
		if err := h.respond(conn, req, kind, name, message, body); err != nil {
			return
		}
	}
}

const upstreamToken = "up_7Qm2xV9kLr4Tz8Wc1Hn6Yb3Jd5Fs0PgAeKuX" // as long as real ones, since masking a short one is slower

func (h *host) respond(conn net.Conn, req *http.Request, kind, name string, message, body []byte) error {
	switch {
	case kind == hanging:
		return nil
	case kind == collector:
		return writeStatus(conn, "200 OK")
	case kind == oauth && req.Header.Get("Authorization") != "Bearer "+upstreamToken:
		return writeStatus(conn, "401 Unauthorized\r\nWWW-Authenticate: Bearer")
	case kind == ".well-known" && name == "oauth-authorization-server":
		return writeJSON(conn, "", fmt.Appendf(nil, `{"issuer":%q,"token_endpoint":"%[1]s/token"}`, h.url))
	case kind == "token":
		return writeJSON(conn, "", []byte(`{"access_token":"`+upstreamToken+`","token_type":"Bearer","expires_in":3600}`))
	case kind == legacySSE && req.Method == http.MethodGet:
		_, name, _ = strings.Cut(conn.RemoteAddr().String(), ":")
		h.sessions.Store(name, conn)
		return writeEvent(conn, openStream, "endpoint", []byte("/"+legacySSE+"/"+name), "")
	case req.Method != http.MethodPost, kind == legacySSE && name == "":
		return writeStatus(conn, "405 Method Not Allowed")
	case len(body) == 0:
		return writeStatus(conn, "202 Accepted")
	case kind == legacySSE:
		stream, _ := h.sessions.Load(name)
		return errors.Join(writeStatus(conn, "202 Accepted"), writeEvent(stream.(net.Conn), "", "message", body, ""))
	case kind == member && req.Header.Get("Mcp-Method") == listen:
		return h.member(name).open(conn, message)
	case isStreamed(kind) && bytes.Contains(message[max(0, len(message)-400):], []byte(`"progressToken":`)):
		token := between(message[max(0, len(message)-400):], `"progressToken":`, ",}")
		progress := fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1}}`, token)
		return errors.Join(writeEvent(conn, openStream, "message", progress, ""), writeEvent(conn, "", "message", body, endStream))
	case isLegacy(kind):
		return writeJSON(conn, "Mcp-Session-Id: 1\r\n", body)
	}
	return writeJSON(conn, "", body)
}

func writeStatus(conn net.Conn, status string) error {
	_, err := io.WriteString(conn, "HTTP/1.1 "+status+"\r\nContent-Length: 0\r\n\r\n")
	return err
}

func writeJSON(conn net.Conn, headers string, body []byte) error {
	head := fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n%sContent-Length: %d\r\n\r\n", headers, len(body))
	_, err := (&net.Buffers{head, body}).WriteTo(conn)
	return err
}

const (
	openStream = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
	endStream  = "0\r\n\r\n"
)

// writeEvent sends one chunk in one write, so several may share a stream.
func writeEvent(conn net.Conn, before, event string, data []byte, after string) error {
	start := "event: " + event + "\ndata: "
	head := fmt.Appendf(nil, "%s%x\r\n%s", before, len(start)+len(data)+2, start)
	_, err := (&net.Buffers{head, data, []byte("\n\n\r\n" + after)}).WriteTo(conn)
	return err
}

var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func serveHTTP2(w http.ResponseWriter, r *http.Request) {
	buffer := scratch.Get().(*bytes.Buffer)
	defer scratch.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(r.Body); err != nil || r.ProtoMajor != 2 {
		http.Error(w, "a whole request over HTTP/2 is needed", http.StatusBadRequest)
		return
	}
	buffer.Grow(buffer.Len() + kb)
	body := answer(buffer.AvailableBuffer(), buffer.Bytes(), modern, toolList)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // the driver notices
}
