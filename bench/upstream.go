//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
)

// The upstream echoes. It finds what it needs by searching and not by parsing,
// so that it takes little from the core that it shares with the driver.

// between returns what follows the first start, up to the next of the end bytes.
func between(message []byte, start, ends string) []byte {
	_, rest, _ := bytes.Cut(message, []byte(start))
	return rest[:max(0, bytes.IndexAny(rest, ends))]
}

var toolList = func() string {
	tools := make([]string, 30)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name":"tool_%d","description":%s,"inputSchema":{"type":"object","properties":{`+
			`"payload":{"description":"What to send back."},"last":{"type":"string","description":"Ends the arguments."},`+
			`"limit":{"type":"integer","minimum":1}},"required":["payload"]},"annotations":{"readOnlyHint":true}}`, i, payload(i, 200, false))
	}
	return strings.Join(tools, ",")
}()

var resources sync.Map // a size, to that much text

// answer appends the response to a message, or nothing for a notification.
func answer(out, message []byte, kind string) []byte {
	id := between(message[:min(len(message), 40)], `"id":`, ",}")
	if len(id) == 0 {
		return out
	}
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), id...)
	method := string(between(message, `"method":"`, `"`))
	if kind == legacy && method == "server/discover" {
		return append(out, `,"error":{"code":-32601,"message":"Method not found"}}`...)
	}
	if out = append(out, `,"result":{`...); kind != legacy {
		out = append(out, `"resultType":"complete",`...)
	}
	echo := func() []byte {
		_, rest, _ := bytes.Cut(message, []byte(`"payload":`))
		return rest[:bytes.LastIndex(rest, []byte(`,"last":`))]
	}
	const offers = `"capabilities":{"tools":{},"prompts":{},"resources":{}}`
	switch method {
	case "tools/call":
		if value := echo(); value[0] == '"' {
			out = append(append(append(out, `"content":[{"type":"text","text":`...), value...), `}]`...)
		} else {
			out = append(append(append(out, `"content":[],"structuredContent":{"items":`...), value...), `}`...)
		}
	case "prompts/get":
		out = append(append(append(out, `"messages":[{"role":"user","content":{"type":"text","text":`...), echo()...), `}}]`...)
	case "resources/read":
		size, _ := strconv.Atoi(string(between(message, "file:///", `"`)))
		text, ok := resources.Load(size)
		if !ok {
			text, _ = resources.LoadOrStore(size, payload(0, size, false))
		}
		out = fmt.Appendf(out, `"ttlMs":0,"cacheScope":"private","contents":[{"uri":"file:///%d","text":%s}]`, size, text)
	case "server/discover":
		out = append(out, `"supportedVersions":["2026-07-28"],`+offers...)
	case "initialize":
		out = append(out, `"protocolVersion":"2025-11-25","serverInfo":{"name":"echo","version":"1"},`+offers...)
	case "tools/list":
		out = append(append(append(out, `"tools":[`...), toolList...), ']')
	default:
		out = append(out, `"prompts":[{"name":"tool_0"}],"resources":[],"resourceTemplates":[]`...)
	}
	return append(out, "}}"...)
}

// serveUpstream answers HTTP. The path says which kind of server to be.
func serveUpstream(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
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
				kind := req.URL.Path[1:]
				body = answer(body[:0], message, kind)
				if err := respond(conn, req.Method, kind, message, body); err != nil {
					return
				}
			}
		}()
	}
}

func respond(conn net.Conn, method, kind string, message, body []byte) (err error) {
	const ok = "HTTP/1.1 200 OK\r\nContent-Type: "
	switch {
	case method != http.MethodPost:
		_, err = io.WriteString(conn, "HTTP/1.1 405 Method Not Allowed\r\nContent-Length: 0\r\n\r\n")
	case len(body) == 0:
		_, err = io.WriteString(conn, "HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n")
	case kind == streamed:
		const event = "event: message\ndata: "
		token := between(message[max(0, len(message)-400):], `"progressToken":`, ",}")
		progress := fmt.Sprintf(event+`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1}}`+"\n\n", token)
		if _, err = fmt.Fprintf(conn, ok+"text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", len(progress), progress); err == nil {
			_, err = (&net.Buffers{fmt.Appendf(nil, "%x\r\n"+event, len(event)+len(body)+2), body, []byte("\n\n\r\n0\r\n\r\n")}).WriteTo(conn)
		}
	default:
		session := map[bool]string{true: "Mcp-Session-Id: 1\r\n"}[kind == legacy]
		_, err = (&net.Buffers{fmt.Appendf(nil, ok+"application/json\r\n%sContent-Length: %d\r\n\r\n", session, len(body)), body}).WriteTo(conn)
	}
	return err
}

// runChild is the upstream as a command, on the given core.
func runChild(core string) error {
	n, err := strconv.Atoi(core)
	if err == nil {
		err = pinProcess(n)
	}
	lines := newLines(os.Stdin)
	for out := []byte(nil); err == nil && lines.Scan(); {
		if out = answer(out[:0], lines.Bytes(), modern); len(out) > 0 {
			out = append(out, '\n')
			_, err = os.Stdout.Write(out)
		}
	}
	return err
}

func newLines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 64<<20)
	return lines
}
