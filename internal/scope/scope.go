// Package scope has a cancellable context for the path that every call takes.
//
// The first child of a standard context makes it allocate a map and a channel,
// and a call passes through three such contexts. A Scope has room for one
// follower, which is all that it usually gets, and makes a standard context only
// for someone who waits on it.
package scope

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A Scope is a context that ends only when it is cancelled. It must not be copied.
type Scope struct {
	values context.Context
	ended  atomic.Bool
	full   atomic.Pointer[standard]

	mu       sync.Mutex
	cause    error
	taken    bool
	follower func()
}

// A standard context does for a Scope whatever is not worth doing cheaply.
type standard struct {
	context.Context
	cancel context.CancelCauseFunc
}

// Init starts the scope with the values of a context, but not its end.
func (s *Scope) Init(values context.Context) { s.values = values }

func (s *Scope) standard() *standard {
	if full := s.full.Load(); full != nil {
		return full
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.full.Load() == nil {
		ctx, cancel := context.WithCancelCause(context.WithoutCancel(s.values))
		if s.ended.Load() {
			cancel(s.cause)
		}
		s.full.Store(&standard{ctx, cancel})
	}
	return s.full.Load()
}

// Deadline implements context.Context.
func (s *Scope) Deadline() (deadline time.Time, ok bool) { return deadline, false }

// Done implements context.Context.
func (s *Scope) Done() <-chan struct{} { return s.standard().Done() }

// Err implements context.Context.
func (s *Scope) Err() error {
	if full := s.full.Load(); full != nil {
		return full.Err()
	}
	if s.ended.Load() {
		return s.standard().Err()
	}
	return nil
}

// Value implements context.Context. Package context finds a cause or a parent
// through it, but only after a call of Err or Done has made the standard context.
func (s *Scope) Value(key any) any {
	if full := s.full.Load(); full != nil {
		return full.Value(key)
	}
	return s.values.Value(key)
}

// Cancel ends the scope, as a context.CancelCauseFunc does.
func (s *Scope) Cancel(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended.Swap(true) {
		s.cause = cause
	}
	if full := s.full.Load(); full != nil {
		full.cancel(cause)
	}
	if s.follower != nil {
		go s.follower()
		s.follower = nil
	}
}

func (s *Scope) release() (f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, s.follower = s.follower, nil
	return f
}

// AfterFunc is context.AfterFunc for this scope.
func (s *Scope) AfterFunc(f func()) (stop func() bool) {
	if !s.adopt(f) {
		return context.AfterFunc(s.standard(), f)
	}
	return func() bool { return s.release() != nil }
}

// adopt makes f the one follower, if there has been none and the scope goes on.
func (s *Scope) adopt(f func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken || s.ended.Load() {
		return false
	}
	s.taken, s.follower = true, f
	return true
}

// Follow has the scope end with another context, until stop is called.
func (s *Scope) Follow(ctx context.Context) (stop func() bool) {
	end := func() { s.Cancel(context.Cause(ctx)) }
	if ctx.Err() != nil {
		end() // at once, as for a standard child
	}
	if other, ok := ctx.(*Scope); ok {
		return other.AfterFunc(end)
	}
	return context.AfterFunc(ctx, end)
}
