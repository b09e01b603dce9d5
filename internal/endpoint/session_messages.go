package endpoint

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// notify queues a notification for the session's own stream.
func (s *session) notify(method string, params wire.Object) {
	if s.isStateless() {
		return
	}
	// Only news of changes is worth keeping for a stream that may never open.
	if isNews(method) || s.outbox.hasReader() && method != "notifications/progress" && logs(method, params, wire.Severity(s.level())) {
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
	id, answered := s.endpoint.newID(), make(chan wire.Message, 1)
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
	var err error
	select {
	case m := <-answered:
		return outcome(m)
	case <-ctx.Done():
		err = ctx.Err()
	case <-s.ctx.Done():
		err = wire.Errorf(wire.CodeInternal, "the client left without answering %s", method)
	case <-s.endpoint.answerable().Done():
		err = wire.Errorf(wire.CodeInternal, "the gateway is shutting down, and cannot wait for the answer to %s", method)
	case <-timer.C:
		err = wire.Errorf(wire.CodeInternal, "the client did not answer %s within %v", method, answerTimeout)
	}
	deliver(&wire.Message{Method: "notifications/cancelled", Params: wire.Object{}.With("requestId", wire.String(id))})
	return nil, err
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
