package egress

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"syscall"
	"time"
)

// maxInlineBody fits a socket's buffer, so writing it cannot wait on a server
// that answers without reading.
const maxInlineBody = 32 << 10

// suitsInline reports whether a request is a small POST over plain HTTP.
//
// An http.Transport hands each request to one goroutine and takes the response
// from another, which for such a request is a fifth of what a whole proxy spends.
// It needs none of what they are for: no HTTP/2, no writing while reading, and
// no retry. So it is made on the caller's goroutine, by net/http's own
// Request.Write and ReadResponse.
func suitsInline(req *http.Request) bool {
	return canProbe && req.URL.Scheme == "http" && req.Method == http.MethodPost &&
		req.ContentLength > 0 && req.ContentLength <= maxInlineBody && !req.Close &&
		req.Header["Expect"] == nil && req.Header["Upgrade"] == nil && req.Header["Connection"] == nil &&
		len(req.Trailer)+len(req.TransferEncoding) == 0 && headersAreSound(req.Header)
}

// headersAreSound leaves a malformed header to the Transport, which refuses it.
func headersAreSound(h http.Header) bool {
	for name, values := range h {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || isDelimiter(r) }) {
			return false
		}
		for _, value := range values {
			if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r == 0x7f }) {
				return false
			}
		}
	}
	return true
}

// isDelimiter reports whether r is one of those in RFC 9110 §5.6.2.
func isDelimiter(r rune) bool {
	return r != '-' && (r|0x20 < 'a' || r|0x20 > 'z') && strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

// An inlineConn is an HTTP/1.1 connection that has no goroutine.
type inlineConn struct {
	net.Conn
	host    string
	limited io.LimitedReader // bounds a response's headers
	in      *bufio.Reader
	socket  syscall.RawConn
	hangUp  func()
	reused  bool
	swept   bool // it was already idle at the last sweep
}

func (p *pool) dialInline(ctx context.Context, req *http.Request) (*inlineConn, error) {
	conn, err := p.DialContext(ctx, "tcp", net.JoinHostPort(req.URL.Hostname(), cmp.Or(req.URL.Port(), "80")))
	if err != nil {
		return nil, err
	}
	c := &inlineConn{Conn: conn, host: req.URL.Host, limited: io.LimitedReader{R: conn}}
	c.in, c.hangUp = bufio.NewReader(&c.limited), func() { conn.Close() }
	if c.socket, err = conn.(syscall.Conn).SyscallConn(); err != nil {
		conn.Close()
		return nil, dialError(err)
	}
	return c, nil
}

func (p *pool) roundTripInline(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if trace := httptrace.ContextClientTrace(ctx); trace != nil && trace.GetConn != nil {
		trace.GetConn(req.URL.Host)
	}
	for {
		c, err := p.connInline(ctx, req)
		if err != nil {
			req.Body.Close()
			return nil, err
		}
		body := &inlineBody{ctx: ctx, conn: c, idle: &p.idle, unwatch: afterFunc(ctx, c.hangUp)}
		sent, err := c.send(req)
		if !sent {
			body.finish(false)
			continue
		}
		if err != nil {
			// The server may have refused early and hung up, and said why.
			_ = c.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
		}
		resp, readErr := c.receive(req)
		if readErr != nil {
			body.finish(false)
			return nil, cmp.Or(context.Cause(ctx), err, readErr)
		}
		resp.Close = resp.Close || err != nil
		return body.wrap(req, resp), nil
	}
}

// afterFunc is context.AfterFunc, but goes straight to a context's own method.
func afterFunc(ctx context.Context, f func()) (stop func() bool) {
	if own, ok := ctx.(interface{ AfterFunc(func()) func() bool }); ok {
		return own.AfterFunc(f)
	}
	return context.AfterFunc(ctx, f)
}

func (p *pool) connInline(ctx context.Context, req *http.Request) (*inlineConn, error) {
	if ctx.Err() != nil {
		return nil, dialError(context.Cause(ctx))
	}
	if c := p.idle.take(req.URL.Host); c != nil {
		c.reused = true
		return c, nil
	}
	return p.dialInline(ctx, req)
}

// send writes the request and waits until there is something to read. Nothing
// reads an idle connection, so this is where a server's having closed one is
// noticed; the request is then untouched, and sent is false.
func (c *inlineConn) send(req *http.Request) (sent bool, err error) {
	// The probe also arms the wait, which a first read would otherwise have to.
	waitErr := c.socket.Read(func(fd uintptr) (done bool) {
		if sent || c.reused && !isQuiet(fd) {
			return true
		}
		if trace := httptrace.ContextClientTrace(req.Context()); trace != nil && trace.GotConn != nil {
			trace.GotConn(httptrace.GotConnInfo{Conn: c.Conn, Reused: c.reused})
		}
		sent, err = true, c.write(req)
		return err != nil || !c.reused
	})
	return sent, cmp.Or(err, waitErr)
}

// requestWriters hold a whole request, so that it leaves in one piece.
var requestWriters = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, maxInlineBody+4<<10) }}

func (c *inlineConn) write(req *http.Request) error {
	out := requestWriters.Get().(*bufio.Writer)
	defer requestWriters.Put(out)
	defer out.Reset(nil)
	out.Reset(c.Conn)
	return cmp.Or(req.Write(out), out.Flush())
}

func (c *inlineConn) receive(req *http.Request) (*http.Response, error) {
	c.limited.N = maxHeaderBytes // for all informational responses together
	for {
		resp, err := http.ReadResponse(c.in, req)
		switch {
		case err != nil && c.limited.N == 0:
			return nil, errors.New("the response's headers are too large")
		case err != nil:
			return nil, err
		case resp.StatusCode == http.StatusSwitchingProtocols:
			return nil, errors.New("the server switched protocols unasked")
		case resp.StatusCode >= http.StatusOK:
			c.limited.N = math.MaxInt64
			return resp, nil
		}
	}
}
