package endpoint

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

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

	ctx    context.Context
	end    context.CancelFunc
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
func (e *Endpoint) stateless(c *gateway.Client, version string) *session {
	c.ObjectOutputs = true
	return &session{endpoint: e, client: c, version: version, capabilities: wire.EmptyObject}
}

// openSession starts a session, which lasts until it is ended or ctx is.
func (e *Endpoint) openSession(ctx context.Context, c *gateway.Client, state sessionState) *session {
	s := e.stateless(c, state.Version)
	s.capabilities, s.logLevel, c.Capabilities = state.Capabilities, state.Level, wire.Members(state.Capabilities)
	s.subscriptions, s.questions = map[string]context.CancelFunc{}, map[string]chan wire.Message{}
	s.ctx, s.end = context.WithCancel(ctx)
	e.gateway.OpenSession(c, s.notify, func(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
		return s.ask(ctx, nil, method, params)
	})
	e.gateway.WatchLists(s.ctx, c, func(kind wire.Kind) { s.notify(wire.Kinds[kind].Changed, nil) })
	stop := context.AfterFunc(e.alive, s.end)
	context.AfterFunc(s.ctx, func() {
		stop()
		c.Session.End()
	})
	for _, uri := range state.Subscriptions {
		ctx, cancel := context.WithCancel(s.ctx)
		s.subscriptions[uri] = cancel
		go e.gateway.Subscribe(ctx, c, uri, true, s.notify) //nolint:errcheck // it insists, and so does not fail
	}
	return s
}

func (s *session) isStateless() bool { return s.ctx == nil }

// begin returns the context of one of the session's requests, and the function that ends it.
func (s *session) begin(id wire.Value) (context.Context, func()) {
	if s.isStateless() {
		return s.calls.begin(s.endpoint.alive, id)
	}
	return s.calls.begin(s.ctx, id)
}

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
	state := sessionState{s.client.Server, s.version, s.capabilities, s.logLevel, slices.Sorted(maps.Keys(s.subscriptions))}
	s.mu.Unlock()
	if s.save == nil || s.ctx.Err() != nil {
		return nil
	}
	return s.save(state)
}

func (s *session) setLevel(ctx context.Context, level string) error {
	if wire.Severity(level) < 0 {
		return wire.Errorf(wire.CodeInvalidParams, "%.64q is not a log level", level)
	}
	if err := s.change(func() { s.logLevel = level }); err != nil {
		return err
	}
	s.client.Session.SetLogLevel(ctx, level)
	return nil
}

// maxURI bounds the URI of a subscription, which the session keeps.
const maxURI = 8 << 10

func (s *session) subscribe(quoted wire.Value) error {
	uri := wire.Text(quoted)
	s.mu.Lock()
	count, have := len(s.subscriptions), s.subscriptions[uri] != nil
	s.mu.Unlock()
	switch {
	case s.isStateless():
		return errNoSession
	case uri == "" || len(uri) > maxURI:
		return wire.Errorf(wire.CodeInvalidParams, `"uri" must be a string of at most %d bytes`, maxURI)
	case have:
		return nil
	case count >= maxSubscriptions:
		return wire.Errorf(wire.CodeInvalidParams, "a session can have at most %d subscriptions", maxSubscriptions)
	}
	ctx, cancel := context.WithCancel(s.ctx)
	if err := s.endpoint.gateway.Subscribe(ctx, s.client, uri, false, s.notify); err != nil {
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

// notify queues a notification for the session's own stream.
func (s *session) notify(method string, params wire.Object) {
	if s.isStateless() {
		return
	}
	// Only news of changes is worth keeping for a stream that may never open.
	news := wire.AnnouncesChange(method) || method == wire.MethodUpdated
	if news || s.outbox.hasReader() && method != "notifications/progress" && logs(method, params, wire.Severity(s.level())) {
		s.outbox.put(&wire.Message{Method: method, Params: params})
	}
}

// ask puts a question to the client: on out, if that works, and otherwise on
// the session's own stream.
func (s *session) ask(ctx context.Context, out sink, method string, params wire.Object) (wire.Object, error) {
	if s.isStateless() {
		return nil, errNoSession
	}
	if method == "elicitation/create" && params.Text("mode") == "url" {
		params = params.WithDefault("elicitationId", wire.String(rand.Text()))
	}
	// A random ID cannot be taken for one from before a restart.
	id, answered := rand.Text(), make(chan wire.Message, 1)
	s.mu.Lock()
	s.questions[id] = answered
	s.mu.Unlock()
	defer s.takeQuestion(id)

	deliver := func(m *wire.Message) bool {
		if out != nil && out.send(m) {
			return true
		} else if s.outbox.hasReader() {
			s.outbox.put(m)
			return true
		}
		return false
	}
	if !deliver(&wire.Message{ID: wire.String(id), Method: method, Params: params}) {
		return nil, wire.Errorf(wire.CodeInternal, "the client has no stream open on which it could be asked")
	}
	timer := time.NewTimer(answerTimeout)
	defer timer.Stop()
	select {
	case m := <-answered:
		return outcome(m)
	case <-ctx.Done():
	case <-s.ctx.Done():
	case <-timer.C:
	}
	deliver(&wire.Message{Method: "notifications/cancelled", Params: wire.Object{}.With("requestId", wire.String(id))})
	return nil, wire.Errorf(wire.CodeInternal, "the client did not answer %s in time", method)
}

func (s *session) takeQuestion(id string) chan wire.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	answered := s.questions[id]
	delete(s.questions, id)
	return answered
}

// receive takes a client's notification or response. It may keep its bytes.
func (s *session) receive(m *wire.Message) {
	switch {
	case m.IsResponse():
		if answered := s.takeQuestion(wire.Text(m.ID)); answered != nil {
			answered <- *m
		}
	case m.Method == "notifications/cancelled":
		s.calls.cancel(m.Params.Get("requestId"))
	case m.Method == "notifications/roots/list_changed" && !s.isStateless():
		s.client.Session.RootsChanged()
	}
}
