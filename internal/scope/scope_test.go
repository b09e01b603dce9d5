package scope_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/mcpgateway/mcp-gateway/internal/scope"
)

func TestAnEndReachesEveryFollowerWithItsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancel := context.WithCancelCause(t.Context())
		var root, first, second, stopped, late scope.Scope
		for _, s := range []*scope.Scope{&root, &first, &second, &stopped, &late} {
			s.Init(parent)
		}
		root.Follow(parent)
		stopFirst := first.Follow(&root)
		second.Follow(&root)
		child, release := context.WithCancel(&first)
		defer release()
		if stop := stopped.Follow(&second); !stop() || stop() {
			t.Error("stop must report true once")
		}

		cause := errors.New("the cause")
		cancel(cause)
		synctest.Wait()
		late.Follow(&second)
		synctest.Wait()
		for i, ctx := range []context.Context{&root, &first, &second, &late, child} {
			if !errors.Is(context.Cause(ctx), cause) {
				t.Errorf("context %d ended with %v", i, context.Cause(ctx))
			}
		}
		if stopped.Err() != nil || stopFirst() {
			t.Errorf("a stopped follower ended with %v, or one that ran was stopped", stopped.Err())
		}
	})
}

func TestAScopeThatNobodyWaitedOnKeepsItsOwnFirstCause(t *testing.T) {
	type key struct{}
	parent, cancel := context.WithCancelCause(context.WithValue(t.Context(), key{}, "value"))
	cancel(errors.New("the parent's"))
	var s scope.Scope
	s.Init(parent)
	if context.Cause(&s) != nil || s.Value(key{}) != "value" {
		t.Errorf("it began with the cause %v and the value %v", context.Cause(&s), s.Value(key{}))
	}
	first := errors.New("the first")
	s.Cancel(first)
	s.Cancel(errors.New("the second"))
	if got := context.Cause(&s); !errors.Is(got, first) || !errors.Is(s.Err(), context.Canceled) || s.Value(key{}) != "value" {
		t.Errorf("it ended with %v, the cause %v and the value %v", s.Err(), got, s.Value(key{}))
	}
	<-s.Done()
}
