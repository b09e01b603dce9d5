package endpoint

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"

	"golang.org/x/sync/semaphore"
)

// maxTakeovers is never reached. Each takeover holds one unit of a semaphore of
// that size, so acquiring all of it waits until none is left.
const maxTakeovers = math.MaxInt64

// A takeover writes an HTTP/1.1 event stream that will mostly be idle. Once
// net/http has sent the headers, it takes the connection and sends the chunks
// itself. That frees 10 KiB of buffers, a quarter of all that a stream holds.
type takeover struct {
	http.ResponseWriter
	count *semaphore.Weighted
	gone  func()
	conn  net.Conn // nil until the first flush
}

// takeOver prepares the response to be such a stream, if its protocol allows. The
// request's context then no longer ends when the client leaves or stalls; gone is
// called instead. The handler must call end after its last write.
func (v *visit) takeOver(gone func()) (end func()) {
	if _, can := v.w.(http.Hijacker); !can || !v.r.ProtoAtLeast(1, 1) || !v.takeovers.TryAcquire(1) {
		return func() {}
	}
	t := &takeover{ResponseWriter: v.w, count: v.takeovers, gone: gone}
	t.Header().Set("Connection", "close") // net/http cannot be given it back
	v.w = t
	return t.end
}

// AwaitStreams reports whether the streams that Drain ends are over before ctx
// is. An http.Server's Shutdown does not wait for those that were taken over.
func (e *Endpoint) AwaitStreams(ctx context.Context) bool {
	return e.takeovers.Acquire(ctx, maxTakeovers) == nil
}

func (t *takeover) Write(p []byte) (int, error) {
	if t.conn == nil {
		return t.ResponseWriter.Write(p)
	}
	if len(p) == 0 {
		return 0, nil // an empty chunk would end the body
	}
	if _, err := fmt.Fprintf(t.conn, "%x\r\n%s\r\n", len(p), p); err != nil { // RFC 9112 §7.1
		t.hangUp()
		return 0, err
	}
	return len(p), nil
}

// Unwrap lets an http.ResponseController set the connection's deadlines.
func (t *takeover) Unwrap() http.ResponseWriter { return t.ResponseWriter }

// FlushError is for http.ResponseController. The first flush takes the connection.
func (t *takeover) FlushError() error {
	if t.conn != nil {
		return nil
	}
	control := http.NewResponseController(t.ResponseWriter)
	if err := control.Flush(); err != nil {
		return err
	}
	conn, buffers, err := control.Hijack()
	if err != nil {
		return err
	}
	// They are ours now, but net/http points to them until the handler returns.
	*buffers.Reader, *buffers.Writer = bufio.Reader{}, bufio.Writer{}
	t.conn = conn
	go t.watch()
	return nil
}

// watch waits for the client to leave. If it sends more instead, only a failed
// write will tell, as in net/http.
func (t *takeover) watch() {
	if _, err := t.conn.Read(make([]byte, 1)); err != nil {
		t.hangUp()
	}
}

// hangUp gives up on a client that has left or stalled.
func (t *takeover) hangUp() {
	t.gone()
	t.conn.Close()
}

func (t *takeover) end() {
	defer t.count.Release(1)
	if t.conn != nil {
		_, _ = io.WriteString(t.conn, "0\r\n\r\n") // nobody is left to tell of a failure
		t.conn.Close()
	}
}
