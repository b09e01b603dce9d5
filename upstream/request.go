package upstream

import (
	"context"
	"errors"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An Object is a JSON object split into its members: a slice of Name and raw
// Value, in their order. Get and Text read a member, With and Without return a
// changed copy, and JSON encodes it.
type Object = wire.Object

// ParseObject validates a JSON object and splits it. The values share data's memory.
func ParseObject(data []byte) (Object, error) { return wire.ParseObject(data) }

// A Request is a raw request, in the same form for servers of either era.
type Request struct {
	Method string
	Params Object

	// Meta, unless nil, replaces the _meta in Params. Either may use the modern
	// keys for capabilities and log level with any server. A progress token
	// need not be unique: the server sees one of the Conn's own.
	Meta Object

	// Notify receives the request's progress and log messages, in order, on
	// the goroutine that made the call.
	Notify NotifyFunc

	// Ask answers the server's questions about this request, whether they come
	// as requests or as an input_required result. The default is [Options.Ask].
	Ask AskFunc

	// Relay returns an input_required result instead of answering it, for a
	// proxy whose own client will.
	Relay bool

	// Client tells apart those who share a Conn. On stdio and SSE a question
	// or log message names no request, so it is delivered only while all
	// requests in flight have the same Client.
	Client string

	housekeeping bool  // made by this package, so no question is about it
	unlimited    bool  // exempt from the call timeout
	token        int64 // the progress token that the steps of a task share
}

// A Reply is a server's result.
type Reply struct {
	Result Object
	buf    *wire.Buffer
}

// Release lets the reply's memory be used again. It is optional. Nothing from
// Result may be used afterwards.
func (r *Reply) Release() {
	r.buf.Release()
	r.buf, r.Result = nil, nil
}

// Call sends a request and waits for its result. Cancelling the context
// cancels the request on the server.
func (c *Conn) Call(ctx context.Context, req *Request) (*Reply, error) {
	if req.Meta == nil && req.Params.Get("_meta") != nil {
		split := *req
		split.Meta = req.Params.Object("_meta")
		req = &split
	}
	reply, err := c.converse(ctx, req)
	return reply, c.classify(ctx, err)
}

// Notify sends a notification, such as notifications/roots/list_changed. It
// does nothing if no session is open, or if the server is modern and takes none.
func (c *Conn) Notify(method string, params Object) {
	if l := c.link.Load(); l.live() && !l.protocol.Modern() {
		l.tell(wire.Message{Method: method, Params: wire.Members(params.JSON())})
	}
}

// exchange sends a request, and sends it again on a new link if the old one
// turns out to have been dead, so that the request cannot have run.
func (c *Conn) exchange(ctx context.Context, req *Request) (*Reply, error) {
	for again := true; ; again = false {
		l, err := c.current(ctx)
		if err != nil {
			return nil, err
		}
		reply, err := l.serve(ctx, req)
		if err == nil {
			return reply, nil
		}
		if again && l.outdated(ctx, err) {
			if l.end(errSessionEnded); l.surelyOutdated(err) || c.takesRequests(ctx) {
				continue
			}
		}
		if r, ok := errors.AsType[*refusal](err); ok && r.rpc != nil && (r.Code == http.StatusBadRequest || r.Code == http.StatusNotFound && r.addressed) {
			return nil, r.rpc
		}
		return nil, err
	}
}

// serve does what a request needs on this link's era, and sends it.
func (l *link) serve(ctx context.Context, req *Request) (*Reply, error) {
	if !req.housekeeping && !l.used.Load() {
		l.used.Store(true)
	}
	if l.protocol.Modern() {
		return l.roundTrip(ctx, req)
	}
	if level := req.Meta.Get(wire.MetaLogLevel); level != nil {
		l.lowerLogLevel(ctx, wire.Text(level))
	}
	if l.conn.traits(req).needsTask && req.Params.Get("task") == nil {
		return l.runTask(ctx, req)
	}
	return l.roundTrip(ctx, req)
}

// SetLogLevel asks a legacy server for its log messages from a level upwards,
// also between requests. A modern server logs only for requests that name a level.
func (c *Conn) SetLogLevel(ctx context.Context, level string) {
	if l := c.link.Load(); l.live() && !l.protocol.Modern() {
		l.lowerLogLevel(ctx, level)
	}
}

// lowerLogLevel makes a legacy session at least as verbose as level. It never
// makes it quieter, since others may share it, so receivers filter.
func (l *link) lowerLogLevel(ctx context.Context, level string) {
	want := int32(wire.Severity(level) + 1)
	enough := func() bool { have := l.level.Load(); return have != 0 && have <= want }
	if want == 0 || enough() || !l.info.Offers("logging") {
		return
	}
	l.levelMu.Lock()
	defer l.levelMu.Unlock()
	if enough() {
		return
	}
	limited, cancel := context.WithTimeout(ctx, tellTimeout)
	defer cancel()
	// A server that refuses the level can still serve requests.
	_, _ = l.roundTrip(limited, &Request{Method: "logging/setLevel", Params: Object{}.With("level", wire.String(level)), housekeeping: true})
	if ctx.Err() == nil {
		l.level.Store(want)
	}
}
