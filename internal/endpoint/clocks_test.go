package endpoint

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// These tests go in by the side door: what they protect takes minutes to days,
// and a fake clock cannot have sockets.

func newEndpoint(t *testing.T) *Endpoint {
	t.Helper()
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	s, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	e := New(s, log)
	t.Cleanup(e.Close)
	return e
}

// guest returns a caller of a workspace that has no servers.
func guest(name string) gateway.Guest {
	g := &gateway.Gateway{Fleet: fleet.New(identity.DefaultWorkspace, nil, nil, nil)}
	g.SetRules(gateway.Rules{Policy: policy.New(nil, nil)})
	return gateway.Guest{Key: identity.Builtin(name, identity.Client), Gateway: g}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestSilentCallGetsKeepAliveComments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/mcp", nil)
		r.Header.Set("Accept", "application/json, text/event-stream")
		out := (&visit{Endpoint: new(Endpoint), w: w, r: r}).newResponder()
		sent := func() string {
			out.mu.Lock()
			defer out.mu.Unlock()
			return w.Body.String()
		}
		if pass(14 * time.Second); sent() != "" {
			t.Fatal("the headers were not held")
		}
		pass(17 * time.Second)
		out.finish(http.StatusBadRequest, &wire.Message{ID: wire.Int(1)})
		pass(time.Minute)
		want := ": keep-alive\n\n: keep-alive\n\n" + wire.EventPrefix + `{"jsonrpc":"2.0","id":1,"result":{}}` + wire.EventSuffix
		if sent() != want || w.Code != http.StatusOK || !w.Flushed {
			t.Errorf("got %d %q", w.Code, sent())
		}
	})
}

func TestRequestStateExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEndpoint(t)
		x := &exchange{Request: gateway.Request{Client: e.newClient(guest("caller"), "")}}
		sealed := e.seal(x, requestState{})
		pass(time.Hour)
		if _, err := e.unseal(x, sealed); err != nil {
			t.Error(err)
		}
		pass(time.Second)
		if _, err := e.unseal(x, sealed); !strings.Contains(fmt.Sprint(err), "expired") {
			t.Errorf("after an hour: %v", err)
		}
	})
}

func TestAbandonedCallStopsWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := waitingCalls{hold: func() func() { return func() {} }}
		w := &waitingCall{caller: "caller"}
		w.ctx, w.cancel = context.WithCancel(t.Context())
		const id = "call"
		_ = table.park(id, w)
		start := time.Now()
		_, err := w.ask(t.Context(), "roots/list", nil)
		if !strings.Contains(fmt.Sprint(err), "ended before it answered") || time.Since(start) != 10*time.Minute || table.take(id) != nil || len(table.perCaller) > 0 {
			t.Errorf("after %v: %v, with %v waiting", time.Since(start), err, table.perCaller)
		}
	})
}

func TestIdleSessionLeavesMemoryAndThenTheStore(t *testing.T) {
	t.Parallel()
	table, caller := &newEndpoint(t).sessions, guest("caller")
	id, s, err := table.create(caller, sessionState{Version: wire.LatestLegacy, Capabilities: wire.EmptyObject})
	if err != nil {
		t.Fatal(err)
	}
	expireAfter := func(d time.Duration) {
		if err := table.expire(time.Now().Add(d)); err != nil {
			t.Fatal(err)
		}
	}
	if expireAfter(9 * time.Hour); s.ctx.Err() != nil {
		t.Fatal("a session ended while it was in use")
	}
	table.release(s)
	if expireAfter(9 * time.Hour); s.ctx.Err() == nil {
		t.Fatal("an idle session stayed in memory")
	}
	if s, err = table.acquire(t.Context(), id, caller, ""); err != nil {
		t.Fatal(err)
	}
	table.release(s)
	expireAfter(31 * 24 * time.Hour)
	if _, err = table.acquire(t.Context(), id, caller, ""); !errors.Is(err, errUnknownSession) {
		t.Errorf("after a month: %v", err)
	}
}

func TestAtTheCapOnlyAnIdleSessionMakesWay(t *testing.T) {
	t.Parallel()
	table, caller := &newEndpoint(t).sessions, guest("caller")
	var last *session
	for i := range maxPerCaller {
		last, _ = table.admit(fmt.Sprint(i), caller, sessionState{})
	}
	if _, err := table.admit("one more", caller, sessionState{}); !errors.Is(err, errTooManySessions) {
		t.Errorf("with all in use: %v", err)
	}
	if _, err := table.admit("another's", guest("other"), sessionState{}); err != nil {
		t.Error(err)
	}
	table.release(last)
	if _, err := table.admit("one more", caller, sessionState{}); err != nil || last.ctx.Err() == nil {
		t.Errorf("with one idle: %v, and the idle one has %v", err, last.ctx.Err())
	}
}
