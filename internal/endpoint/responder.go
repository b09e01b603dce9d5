package endpoint

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/scope"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// keepAlivePeriod is well within the 60 seconds of silence that front proxies allow.
const keepAlivePeriod = 15 * time.Second

// A responder writes the answer to one HTTP request. It sends plain JSON if the
// response is the first thing to say, and otherwise becomes an event stream.
// Until then the status is open, since a modern error has its own.
type responder struct {
	w         http.ResponseWriter
	r         *http.Request
	canStream bool

	mu        sync.Mutex
	keepAlive scope.Delay
	spoke     time.Time // when it last sent an event
	streaming bool
	over      bool // finished, or the client has gone
}

func (v *visit) newResponder() *responder {
	out := &responder{w: v.w, r: v.r}
	for _, accept := range v.r.Header["Accept"] {
		out.canStream = out.canStream || strings.Contains(accept, "text/event-stream") || strings.Contains(accept, "*/*")
	}
	if out.canStream {
		v.delays.Add(&out.keepAlive, out.watchSilence)
	}
	return out
}

// watchSilence breaks each long silence with a comment.
func (out *responder) watchSilence() (stop func()) {
	var timer atomic.Pointer[time.Timer]
	timer.Store(time.AfterFunc(keepAlivePeriod, func() {
		out.mu.Lock()
		defer out.mu.Unlock()
		if silence := time.Since(out.spoke); silence < keepAlivePeriod && !out.over {
			timer.Load().Reset(keepAlivePeriod - silence)
		} else if out.event(keepAliveOn, true) {
			timer.Load().Reset(keepAlivePeriod)
		}
	}))
	return func() { timer.Load().Stop() }
}

var (
	jsonType    = []string{"application/json"}
	eventsType  = []string{"text/event-stream"}
	keepAliveOn = []byte(": keep-alive\n\n")
)

func (out *responder) comment() {
	out.mu.Lock()
	defer out.mu.Unlock()
	out.event(keepAliveOn, true)
}

func (out *responder) send(m *wire.Message) bool {
	if !out.canStream {
		return false
	}
	buf := m.Encode(wire.EventPrefix, wire.EventSuffix)
	defer buf.Release()
	out.mu.Lock()
	defer out.mu.Unlock()
	return out.event(buf.B, true)
}

// event needs out.mu.
func (out *responder) event(data []byte, flush bool) bool {
	if out.over || out.r.Context().Err() != nil {
		return false
	}
	if !out.streaming {
		out.streaming = true
		h := out.w.Header()
		h["Content-Type"] = eventsType
		h.Set("Cache-Control", "no-cache, no-transform")
		h.Set("X-Accel-Buffering", "no")
	}
	err := out.write(data)
	if err == nil && flush {
		err = http.NewResponseController(out.w).Flush()
		out.spoke = time.Now()
	}
	out.over = err != nil
	return err == nil
}

func (out *responder) write(data []byte) error {
	// One small message fits the socket's buffer, and so cannot stall.
	if out.streaming || len(data) > 4096 {
		_ = http.NewResponseController(out.w).SetWriteDeadline(wire.WriteDeadline(len(data)))
	}
	_, err := out.w.Write(data)
	return err
}

// finish sends the response, or none if m is nil. The status counts only if
// nothing has been sent yet.
func (out *responder) finish(status int, m *wire.Message) {
	out.mu.Lock()
	defer out.mu.Unlock()
	switch {
	case m == nil && out.canStream:
		out.event(nil, false)
	case m == nil:
		out.w.WriteHeader(http.StatusNoContent)
	case out.streaming:
		buf := m.Encode(wire.EventPrefix, wire.EventSuffix)
		out.event(buf.B, false)
		buf.Release()
	default:
		buf := m.Encode("", "")
		out.json(status, buf.B)
		buf.Release()
	}
	out.close()
}

// finishBatch sends the array of a batch's responses, which is nil if it has none.
func (out *responder) finishBatch(answers wire.Value) {
	out.mu.Lock()
	defer out.mu.Unlock()
	switch {
	case out.streaming && answers != nil:
		out.event(slices.Concat([]byte(wire.EventPrefix), answers, []byte(wire.EventSuffix)), false)
	case answers != nil:
		out.json(http.StatusOK, answers)
	case !out.streaming:
		out.w.WriteHeader(http.StatusAccepted)
	}
	out.close()
}

// json sends a whole body, which may be in parts. A failed write has nobody to be reported to.
func (out *responder) json(status int, parts ...[]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	h := out.w.Header()
	h["Content-Type"] = jsonType
	if size > 1024 { // net/http counts a short one itself
		h["Content-Length"] = []string{strconv.Itoa(size)}
	}
	out.w.WriteHeader(status)
	if out.r != nil {
		joinWrites(out.r, size)
	}
	for _, part := range parts {
		if out.write(part) != nil {
			return
		}
	}
}

// close needs out.mu.
func (out *responder) close() {
	out.over = true
	out.keepAlive.Stop()
}

// refuse answers a request that is turned away before it is served.
func refuse(w http.ResponseWriter, status int, id wire.Value, err *wire.Error) {
	buf := (&wire.Message{ID: id, Error: err}).Encode("", "")
	defer buf.Release()
	w.Header().Set("Content-Length", strconv.Itoa(len(buf.B))) // so that it is whole once it is flushed
	(&responder{w: w}).json(status, buf.B)
}
