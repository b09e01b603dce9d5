package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// sse is the HTTP+SSE transport of revision 2024-11-05: one GET stream carries
// all that the server says, and names the URL to POST to.
type sse struct {
	remote
	link     *link
	endpoint *url.URL
}

func openSSE(ctx context.Context, l *link) (*sse, error) {
	s := &sse{link: l}
	if err := s.init(l.conn); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()
	resp, err := s.do(l.ctx, http.MethodGet, s.url.Load(), forStream(s.header), nil)
	if err != nil {
		return nil, err
	}
	in := l.reader(resp.Body)
	if s.endpoint, err = s.readEndpoint(resp, in); err != nil {
		resp.Body.Close()
		return nil, cmp.Or(context.Cause(l.ctx), err) // over HTTP/2, a read does not report the cause
	}
	l.conn.background.Go(func() {
		err := l.pump(resp.Body, in, nil, &position{})
		if !isFinal(err) {
			err = lost(errors.New("the server closed its event stream"))
		}
		l.end(err)
	})
	return s, nil
}

func (s *sse) readEndpoint(resp *http.Response, in *wire.Reader) (*url.URL, error) {
	if media := mediaType(resp); media != eventsType[0] {
		return nil, notMCP("it answered with %q, not with an event stream", media)
	}
	none := notMCP("its event stream names no endpoint")
	waiting := time.AfterFunc(2*s.link.conn.opts.ProbeTimeout, func() { s.link.end(none) })
	defer waiting.Stop()
	for {
		event, err := in.Event()
		if errors.Is(err, io.EOF) {
			return nil, none
		} else if err != nil {
			return nil, unreadable(err)
		}
		if event.Type != "endpoint" {
			continue
		}
		base := resp.Request.URL
		if endpoint, err := base.Parse(strings.TrimSpace(string(event.Data.B))); err == nil && sameOrigin(base, endpoint) != nil {
			return sameOrigin(base, endpoint), nil
		}
		return nil, &failure.Failure{
			Reason: failure.BlockedHost,
			Detail: "its event stream names an endpoint on another origin",
			Remedy: "Use the URL by which the server knows itself.",
		}
	}
}

func (s *sse) send(ctx context.Context, m *wire.Message, _ *call) error {
	resp, err := s.do(ctx, http.MethodPost, s.endpoint, s.header, m)
	if err != nil {
		return err
	}
	discard(resp)
	return nil
}

// close has nothing to do: the stream ends with the link's context.
func (*sse) close() {}

// pump hands an event stream's messages to the link, and returns what ended it.
func (l *link) pump(body io.Closer, in *wire.Reader, via *call, at *position) error {
	defer in.Release()
	defer body.Close()
	for {
		event, err := in.Event()
		if id, retry := in.Resumption(); id != "" || retry != 0 {
			*at = position{cmp.Or(id, at.lastID), cmp.Or(retry, at.retry)}
		}
		switch {
		case err != nil:
			return unreadable(err)
		case event.Type == "endpoint" && via != nil && via.req.housekeeping:
			return notMCP("it answered POST with the stream of the older SSE transport")
		}
		// Whatever is not a message, such as a priming or ping event, is skipped.
		_ = l.receive(event.Data, via)
	}
}

// isFinal reports whether a stream ended on a verdict of ours, and not by breaking.
func isFinal(err error) bool {
	_, ok := errors.AsType[*failure.Failure](err)
	return ok
}
