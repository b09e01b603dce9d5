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
	"sync"
	"syscall"
	"time"
)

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

// roundTripInline makes a request that suitsInline.
func (p *pool) roundTripInline(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	trace := httptrace.ContextClientTrace(ctx)
	if trace != nil && trace.GetConn != nil {
		trace.GetConn(req.URL.Host)
	}
	for {
		c, err := p.connInline(ctx, req)
		if err != nil {
			req.Body.Close()
			return nil, err
		}
		body := &inlineBody{ctx: ctx, conn: c, idle: &p.idle, unwatch: afterFunc(ctx, c.hangUp)}
		sent, err := c.send(req, trace)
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
func (c *inlineConn) send(req *http.Request, trace *httptrace.ClientTrace) (sent bool, err error) {
	// The probe also arms the wait, which a first read would otherwise have to.
	waitErr := c.socket.Read(func(fd uintptr) (done bool) {
		if sent || c.reused && !isQuiet(fd) {
			return true
		}
		if trace != nil && trace.GotConn != nil {
			trace.GotConn(httptrace.GotConnInfo{Conn: c.Conn, Reused: c.reused})
		}
		sent, err = true, c.write(req)
		return err != nil || !c.reused
	})
	return sent, cmp.Or(err, waitErr)
}

// requestBuffers hold a whole request, so that it leaves in one piece.
var requestBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (c *inlineConn) write(req *http.Request) (err error) {
	buf := requestBuffers.Get().(*[]byte)
	defer requestBuffers.Put(buf)
	if *buf, err = appendRequest((*buf)[:0], req); err == nil {
		_, err = c.Write(*buf)
	}
	return err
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
