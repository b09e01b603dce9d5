package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// streamable is the Streamable HTTP transport, in both eras.
type streamable struct {
	remote
	link    *link
	headers atomic.Pointer[headerSet]
}

func newStreamable(l *link) (*streamable, error) {
	s := &streamable{link: l}
	err := s.init(l.conn)
	s.headers.Store(&headerSet{base: s.header})
	return s, err
}

// setHeader sets, or with "" removes, a header of all later requests.
func (s *streamable) setHeader(name, value string) {
	base := maps.Clone(s.headers.Load().base)
	if base[name] = []string{value}; value == "" {
		delete(base, name)
	}
	s.headers.Store(&headerSet{base: base})
}

func (s *streamable) send(ctx context.Context, m *wire.Message, c *call) error {
	h := s.headers.Load().base
	if c != nil && c.modern {
		h = s.headers.Load().mirroring(c.req, s.link.conn.traits(c.req).mirrors)
	}
	resp, err := s.do(ctx, http.MethodPost, s.url.Load(), h, m)
	if err != nil {
		return err
	}
	if c == nil {
		discard(resp)
		return nil
	}
	if id := resp.Header[wire.HeaderSession]; m.Method == "initialize" && len(id) > 0 && id[0] != "" {
		s.setHeader(wire.HeaderSession, id[0])
	}
	if resp.StatusCode == http.StatusAccepted && resp.ContentLength <= 0 && s.link.listening.Load() && !s.link.noStream.Load() {
		discard(resp)
		return nil // some legacy servers answer on the GET stream
	}
	return s.read(resp, c)
}

// read takes in the response to a request. Servers mislabel JSON as events and
// events as JSON, so the first byte decides.
func (s *streamable) read(resp *http.Response, c *call) error {
	in := s.link.responseReader(resp.Body, c)
	isJSON, err := in.StartsWithJSON()
	if err == nil && !isJSON && mayBeEvents(resp) {
		c.stream(func() { s.follow(resp.Body, in, c) })
		return nil
	}
	defer in.Release()
	defer resp.Body.Close()
	switch {
	case errors.Is(err, io.EOF):
		return notMCP("it answered HTTP %d with no message", resp.StatusCode)
	case err != nil:
		return unreadable(err)
	case !isJSON:
		return notMCP("it answered with %q, not with an MCP message", mediaType(resp))
	}
	body, err := in.Rest(resp.ContentLength)
	if err != nil {
		return unreadable(err)
	}
	if err := s.link.receive(body, c); err != nil {
		return notMCP("%v", err)
	} else if !c.isAnswered() {
		return badResponse("its message is not the response to this request")
	}
	return nil
}

func mediaType(resp *http.Response) string {
	media, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return media
}

func mayBeEvents(resp *http.Response) bool {
	if resp.Header.Get("Content-Type") == eventsType[0] {
		return true
	}
	media := mediaType(resp)
	return media == eventsType[0] || media == jsonType[0]
}

// A position is how far a stream has been read.
type position struct {
	lastID string
	retry  time.Duration
}

const (
	defaultRetry = time.Second
	maxRetry     = time.Minute
	maxStalls    = 5 // resumptions in a row that bring nothing
)

// follow reads a request's stream. If it breaks early in a legacy session that
// numbers its events, it asks for the rest. It never sends the request again.
func (s *streamable) follow(body io.Closer, in *wire.Reader, c *call) {
	var at position
	err := s.link.pump(body, in, c, &at)
	for stalls := 0; !c.isAnswered() && at.lastID != "" && !c.modern && stalls < maxStalls && !isFinal(err); stalls++ {
		if !sleep(&c.ctx, min(cmp.Or(at.retry, defaultRetry), maxRetry)) {
			break
		}
		before := at.lastID
		opened, resumeErr := s.get(&c.ctx, c, &at, nil)
		if r, ok := errors.AsType[*refusal](resumeErr); ok && r.Code/100 == 4 && r.Code != http.StatusConflict {
			break
		} else if opened {
			err = resumeErr
		}
		if at.lastID != before || opened && at.retry != 0 { // the second is a server that polls
			stalls = -1
		}
	}
	if c.isAnswered() {
		return
	}
	if errors.Is(err, io.EOF) {
		err = notMCP("its stream ended without a response")
	}
	c.put(incoming{err: err})
}

// get opens a stream by GET and reads it to its end.
func (s *streamable) get(ctx context.Context, via *call, at *position, onOpen func()) (opened bool, err error) {
	h := forStream(s.headers.Load().base)
	if at.lastID != "" {
		h.Set("Last-Event-ID", at.lastID)
	}
	resp, err := s.do(ctx, http.MethodGet, s.url.Load(), h, nil)
	if err != nil {
		return false, err
	}
	if mediaType(resp) != eventsType[0] {
		discard(resp)
		return false, notMCP("GET does not open a stream")
	}
	if onOpen != nil {
		onOpen()
	}
	return true, s.link.pump(resp.Body, s.link.responseReader(resp.Body, via), via, at)
}

// close ends a legacy session.
func (s *streamable) close() {
	h := s.headers.Load().base
	if h[wire.HeaderSession] == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if resp, err := s.do(ctx, http.MethodDelete, s.url.Load(), h, nil); err == nil {
		discard(resp)
	}
}
