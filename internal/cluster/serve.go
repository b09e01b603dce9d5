package cluster

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"runtime/debug"
	"time"
)

// served is a request that another replica has relayed, and the writer of its answer.
type served struct {
	life     *life
	of       origin
	began    time.Time
	ctx      context.Context
	cancel   context.CancelFunc
	passedOn chan struct{}

	kind         kind // of its last letter
	header       http.Header
	status       int
	begun        bool // the status has been sent
	body         []byte
	parts, bytes int // since the sender last said to go on
}

type servedKey struct{}

// Relayed reports whether a request came by way of another replica.
func Relayed(r *http.Request) bool { return r.Context().Value(servedKey{}) != nil }

// serve needs l.mu.
func (l *life) serve(m *letter) {
	s := &served{life: l, of: m.Of, began: time.Now(), passedOn: make(chan struct{}, 1), kind: last, header: http.Header{}}
	s.ctx, s.cancel = context.WithCancel(context.WithValue(l.ctx, servedKey{}, s))
	l.served[s.of] = s
	release := l.Hold()
	go func() {
		defer release()
		s.handle(m)
		_ = s.send(s.kind, false) // a failure ends this life, which says as much
		s.cancel()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.served, s.of)
	}()
}

func (s *served) handle(m *letter) {
	defer func() { // as net/http would
		if fault := recover(); fault != nil {
			s.life.log.Error("a relayed request panicked", "error", fault, "stack", string(debug.Stack()))
			s.status, s.body = http.StatusInternalServerError, nil
		}
	}()
	r, err := http.NewRequestWithContext(s.ctx, m.Method, m.URL, bytes.NewReader(m.body))
	if err != nil {
		s.WriteHeader(http.StatusBadRequest)
		return
	}
	r.Header, r.RemoteAddr = m.Header, m.Remote
	s.life.handler.ServeHTTP(s, r)
}

func (s *served) Header() http.Header { return s.header }

func (s *served) WriteHeader(status int) { s.status = cmp.Or(s.status, status) }

// Write waits until a large answer is passed on, so that its writer pays for the memory meanwhile.
func (s *served) Write(p []byte) (int, error) {
	s.body = append(s.body, p...)
	if len(s.body) >= windowBytes {
		return len(p), s.FlushError()
	}
	return len(p), s.ctx.Err()
}

// FlushError is for http.ResponseController.
func (s *served) FlushError() error {
	s.parts, s.bytes = s.parts+1, s.bytes+len(s.body)
	asks := s.parts >= windowParts || s.bytes >= windowBytes
	if err := s.send(part, asks); err != nil || !asks {
		return err
	}
	s.parts, s.bytes = 0, 0
	select {
	case <-s.passedOn:
	case <-s.ctx.Done():
	}
	return s.ctx.Err()
}

func (s *served) send(k kind, asks bool) error {
	m := &letter{Kind: k, Of: s.of, Asks: asks, body: s.body}
	if !s.begun {
		m.Status, m.Header = cmp.Or(s.status, http.StatusOK), s.header
	}
	s.begun, s.body = true, nil
	if err := s.ctx.Err(); err != nil {
		return err // nobody waits for it
	}
	return s.life.send(s.of.Replica, m)
}
