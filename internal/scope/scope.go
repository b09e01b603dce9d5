// Package scope has a cancellable context for the path that every call takes.
//
// The first child of a standard context makes it allocate a map and a channel,
// and a call passes through three such contexts. A Scope has room for one
// follower, which is all that it usually gets.
package scope

import (
	"context"
	"sync"
)

// A Scope is a context that ends only when it is cancelled. It must not be copied.
type Scope struct {
	context.Context
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	taken    bool
	follower func()
}

// Init starts the scope with the values of a context, but not its end.
func (s *Scope) Init(values context.Context) {
	s.Context, s.cancel = context.WithCancelCause(context.WithoutCancel(values))
}

// Cancel ends the scope, as a context.CancelCauseFunc does.
func (s *Scope) Cancel(cause error) {
	s.cancel(cause)
	if f := s.release(); f != nil {
		go f()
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
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken || s.Err() != nil {
		return context.AfterFunc(s.Context, f)
	}
	s.taken, s.follower = true, f
	return func() bool { return s.release() != nil }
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
