package egress

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
)

// An inlineBody gives its connection back once it has been read to the end. As
// with a Transport, Close interrupts a Read.
type inlineBody struct {
	ctx      context.Context
	conn     *inlineConn
	idle     *idleConns
	unwatch  func() bool
	reusable bool

	content  io.Reader
	packed   bool
	err      error // what ended it; the connection may be another's by now
	finished atomic.Bool
}

// wrap makes b the response's body.
func (b *inlineBody) wrap(req *http.Request, resp *http.Response) *http.Response {
	if b.reusable = !resp.Close; resp.Body == http.NoBody {
		b.finish(true)
		return resp
	}
	b.content, resp.Body = resp.Body, b
	if req.Header["Accept-Encoding"] == nil && strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		// Nobody asked for it, but a Transport would have, and would unpack it.
		b.packed, resp.ContentLength, resp.Uncompressed = true, -1, true
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
	}
	return resp
}

func (b *inlineBody) Read(p []byte) (n int, err error) {
	if b.err == nil && b.finished.Load() {
		b.err = http.ErrBodyReadAfterClose
	}
	if b.err != nil {
		return 0, b.err
	}
	if b.packed {
		b.packed = false
		b.content, err = gzip.NewReader(b.content)
	}
	if err == nil {
		n, err = b.content.Read(p)
	}
	if err != nil {
		complete := errors.Is(err, io.EOF)
		if b.finish(complete); !complete {
			err = cmp.Or(context.Cause(b.ctx), err)
		}
	}
	b.err = err
	return n, err
}

func (b *inlineBody) Close() error {
	b.finish(false)
	return nil
}

func (b *inlineBody) finish(complete bool) {
	if b.finished.Swap(true) {
		return
	}
	if b.unwatch() && complete && b.reusable && b.conn.in.Buffered() == 0 {
		b.idle.put(b.conn)
	} else {
		b.conn.hangUp()
	}
}
