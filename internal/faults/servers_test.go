package faults

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// healthy answers with as many bytes as it is told, or asks a question first, or waits.
var healthy = gatewaytest.Script{Run: func(c *gatewaytest.Call) JSON {
	do := c.Params.Text("arguments do")
	switch do {
	case "ask":
		c.Ask("elicitation/create", `{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}`)
	case "wait":
		c.Notify("notifications/message", `{"level":"error","data":"waiting"}`)
		<-c.Done
	}
	size, _ := strconv.Atoi(do)
	return text(size)
}}

// forever writes until the reader has gone.
func forever(w io.Writer, piece string, pause time.Duration) {
	for ; ; time.Sleep(pause) {
		if _, err := io.WriteString(w, piece); err != nil {
			return
		}
	}
}

func progress(request JSON, size int) JSON {
	return jsonf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1,"message":"%s"}}`,
		request.At("id"), strings.Repeat("x", size))
}

func deep(request JSON) JSON {
	return jsonf(`{"jsonrpc":"2.0","id":%s,"result":{"content":%s%s}}`, request.At("id"), strings.Repeat("[", 100_000), strings.Repeat("]", 100_000))
}

func pack(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

// A gzip stream may have any number of members. This one unpacks to a thousand times its size.
var bomb = sync.OnceValue(func() string { return pack(strings.Repeat("x", 1<<20)) })

const (
	asJSON   = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n"
	asEvents = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
	opening  = `{"jsonrpc":"2.0","result":{"text":"`
	slowly   = 10 * time.Millisecond
)

func gzipped(head string) string {
	return strings.Replace(head, "\r\n", "\r\nContent-Encoding: gzip\r\n", 1)
}

// misbehave answers a request on its bare connection.
func misbehave(conn *net.TCPConn, request JSON, fault string) {
	say := func(parts ...string) { _, _ = io.WriteString(conn, strings.Join(parts, "")) }
	switch fault {
	case "hang":
		_, _ = io.Copy(io.Discard, conn)
	case "trickle headers":
		say("HTTP/1.1 200 OK\r\nX: ")
		forever(conn, "x", slowly)
	case "trickle body":
		say(asJSON, opening)
		forever(conn, "x", slowly)
	case "endless comments":
		say(asEvents)
		forever(conn, ": still here\n\n", slowly)
	case "endless progress":
		say(asEvents)
		forever(conn, "data: "+string(progress(request, 0))+"\n\n", slowly)
	case "flood of progress":
		say(asEvents)
		forever(conn, "data: "+string(progress(request, 64<<10))+"\n\n", time.Millisecond)
	case "flood of pings":
		say(asEvents, strings.Repeat(`data: {"jsonrpc":"2.0","id":"p","method":"ping"}`+"\n\n", 20_000))
		say(string(jsonf(`data: {"jsonrpc":"2.0","id":%s,"result":%s}`, request.At("id"), text(0))), "\n\n")
	case "reset":
		_ = conn.SetLinger(0)
	case "reset in the body":
		say(strings.Replace(asJSON, "\r\n", "\r\nContent-Length: 1000\r\n", 1), opening)
		_ = conn.SetLinger(0)
	case "reset in a stream":
		say(strings.Replace(asEvents, "\r\n", "\r\nTransfer-Encoding: chunked\r\n", 1), "3\r\n:\n\n\r\n")
		time.Sleep(slowly)
		_ = conn.SetLinger(0)
	case "endless headers":
		say("HTTP/1.1 200 OK\r\n")
		forever(conn, strings.Repeat("X: x\r\n", 1000), 0)
	case "endless body":
		say(asJSON, opening)
		forever(conn, strings.Repeat("x", 64<<10), 0)
	case "endless event":
		say(asEvents)
		forever(conn, "data: "+strings.Repeat("x", 64<<10)+"\n", 0)
	case "hold a large body":
		say(asJSON, opening, strings.Repeat("x", 900<<10))
		_, _ = io.Copy(io.Discard, conn)
	case "nest":
		say(asJSON, string(deep(request)))
	case "nest in a stream":
		say(asEvents, "data: ", string(deep(request)), "\n\n")
	case "bomb":
		say(gzipped(asJSON), pack(opening))
		forever(conn, bomb(), 0)
	case "bomb in a stream":
		say(gzipped(asEvents), pack("data: "))
		forever(conn, bomb(), 0)
	case "bomb in an error":
		say(gzipped("HTTP/1.1 502 Bad Gateway\r\n\r\n"))
		forever(conn, bomb(), 0)
	}
}

// A faulty server does what a call's argument "do" names. While it has a fault of
// its own, it does that to every request.
type faulty struct {
	fault atomic.Value // a string
	pongs atomic.Int64
}

func (f *faulty) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := JSON(body)
	fault, _ := f.fault.Load().(string)
	if request.Text("id") == "p" {
		f.pongs.Add(1)
		<-r.Context().Done() // it asks, and does not listen
		return
	}
	if fault += request.Text("params arguments do"); fault == "" {
		r.Body = io.NopCloser(bytes.NewReader(body))
		healthy.Handler(mcptest.ModernHTTP).ServeHTTP(w, r)
	} else if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		defer conn.Close()
		misbehave(conn.(*net.TCPConn), request, fault)
	}
}

func failing(fault string) *faulty {
	f := new(faulty)
	f.fault.Store(fault)
	return f
}

// faultyChild is a command with some of the same faults.
func faultyChild() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		request, result := JSON(lines.Text()), text(0)
		switch request.Text("method") + request.Text("params arguments do") {
		case "server/discover":
			result = `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
		case "tools/list":
			result = jsonf(`{"tools":[%s]}`, mcptest.PlainTool("run"))
		case "tools/call":
		case "tools/calloverlong line":
			result = text(4 << 20)
		case "tools/callnest":
			fmt.Println(deep(request))
			continue
		case "tools/callreset":
			fmt.Print(opening)
			return
		default:
			continue
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.At("id"), result)
	}
}

// lister has a new page of tools for every request, and so many pages.
func lister(pages, size int) http.Handler {
	return gatewaytest.Script{Run: gatewaytest.Always(text(0)), Methods: map[string]func(*gatewaytest.Call) JSON{
		"tools/list": func(c *gatewaytest.Call) JSON {
			page, _ := strconv.Atoi(c.Params.Text("cursor"))
			name := "run" + strings.TrimPrefix(strconv.Itoa(page), "0")
			result := jsonf(`{"tools":[{"name":%q,"description":"%s","inputSchema":{"type":"object"}}]}`, name, strings.Repeat("x", size))
			if page+1 != pages {
				result = result.With("nextCursor", jsonf(`"%d"`, page+1))
			}
			return result
		},
	}}.Handler(mcptest.ModernHTTP)
}
