package endpoint

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// sessionState is the part of a session that survives a restart. It is stored as JSON.
type sessionState struct {
	Server        string     `json:"server,omitempty"`
	Version       string     `json:"version"`
	Capabilities  wire.Value `json:"capabilities"`
	Level         string     `json:"level,omitempty"`
	Subscriptions []string   `json:"subscriptions,omitempty"`
}

// A session is a legacy client, from initialize on.
type session struct {
	endpoint     *Endpoint
	client       *gateway.Client
	version      string
	capabilities wire.Value
	save         func(sessionState) error // nil if it is not stored

	ctx    context.Context    // its requests end with it
	end    context.CancelFunc // nil if it is stateless
	outbox outbox
	calls  inFlight

	changing sync.Mutex // held from a change of state until it is saved

	mu            sync.Mutex
	logLevel      string
	subscriptions map[string]context.CancelFunc
	questions     map[string]chan wire.Message

	usage usage // guarded by the table that holds it
}

// stateless returns the session of a legacy request that names none. It can
// call, but cannot be asked or notified afterwards.
func (e *Endpoint) stateless(ctx context.Context, c *gateway.Client, version string) *session {
	c.ObjectOutputs = true
	return &session{endpoint: e, ctx: ctx, client: c, version: version, capabilities: wire.EmptyObject}
}

// openSession starts a session, which lasts until it is ended or ctx is.
func (e *Endpoint) openSession(ctx context.Context, c *gateway.Client, state sessionState) *session {
	s := e.stateless(ctx, c, state.Version)
	c.Capabilities = wire.Members(state.Capabilities)
	s.capabilities, s.logLevel = state.Capabilities, state.Level
	s.subscriptions, s.questions = map[string]context.CancelFunc{}, map[string]chan wire.Message{}
	s.ctx, s.end = context.WithCancel(ctx)
	s.outbox.open(c)
	c.OpenSession(s.notify, func(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
		return s.ask(ctx, nil, method, params)
	})
	c.WatchLists(s.ctx, func(kind wire.Kind) { s.notify(wire.Kinds[kind].Changed, nil) })
	stop := context.AfterFunc(e.alive, s.end)
	context.AfterFunc(s.ctx, func() {
		stop()
		s.outbox.close()
		c.Session.End()
	})
	for _, uri := range state.Subscriptions {
		ctx, cancel := context.WithCancel(s.ctx)
		s.subscriptions[uri] = cancel
		go c.Subscribe(ctx, uri, func() bool { return true }, s.notify) //nolint:errcheck // it insists, and nobody waits to be told
	}
	return s
}

func (s *session) isStateless() bool { return s.end == nil }

var errNoSession = wire.Errorf(wire.CodeInvalidRequest, "this needs a session: send initialize first, and over HTTP its Mcp-Session-Id with each request")

func (s *session) level() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logLevel
}

// change applies a change under the lock, and saves the result.
func (s *session) change(apply func()) error {
	if s.isStateless() {
		return errNoSession
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	s.mu.Lock()
	apply()
	state := sessionState{
		Server: s.client.Server, Version: s.version, Capabilities: s.capabilities,
		Level: s.logLevel, Subscriptions: slices.Sorted(maps.Keys(s.subscriptions)),
	}
	s.mu.Unlock()
	if s.save == nil || s.ctx.Err() != nil {
		return nil
	}
	if err := s.save(state); err != nil {
		return s.endpoint.storeFailed(err)
	}
	return nil
}

func (s *session) setLevel(ctx context.Context, x *exchange) error {
	level := x.Params.Text("level")
	if wire.Severity(level) < 0 {
		return x.Refuse(wire.Errorf(wire.CodeInvalidParams, "%.64q is not a log level", level))
	}
	if err := s.change(func() { s.logLevel = level }); err != nil {
		return err
	}
	s.client.Session.SetLogLevel(ctx, level)
	return nil
}

// maxURI bounds the URI of a subscription, which the session keeps.
const maxURI = 8 << 10

func (s *session) subscribe(x *exchange) error {
	uri := x.Params.Text("uri")
	s.mu.Lock()
	count, have := len(s.subscriptions), s.subscriptions[uri] != nil
	s.mu.Unlock()
	switch {
	case s.isStateless():
		return x.Refuse(errNoSession)
	case uri == "" || len(uri) > maxURI:
		return x.Refuse(wire.Errorf(wire.CodeInvalidParams, `"uri" must be a string of at most %d bytes`, maxURI))
	case have:
		return nil
	case count >= maxSubscriptions:
		return x.Refuse(wire.Errorf(wire.CodeInvalidParams, "a session can have at most %d subscriptions", maxSubscriptions))
	}
	ctx, cancel := context.WithCancel(s.ctx)
	if err := s.client.Subscribe(ctx, uri, func() bool { return false }, s.notify); err != nil {
		cancel()
		return err
	}
	return s.change(func() {
		if other := s.subscriptions[uri]; other != nil {
			other()
		}
		s.subscriptions[uri] = cancel
	})
}

func (s *session) unsubscribe(uri string) error {
	return s.change(func() {
		if cancel := s.subscriptions[uri]; cancel != nil {
			cancel()
			delete(s.subscriptions, uri)
		}
	})
}
