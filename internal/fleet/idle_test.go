package fleet_test

import (
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/review"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// bare runs one server without a gateway, so that a test can hold leases and move time.
func bare(t *testing.T, entry mcptest.Entry) *fleet.Server {
	t.Helper()
	state, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	pins := &review.Pins{Workspace: "default", Store: state, Audit: audit.Open(state, log)}
	f, cfg := fleet.New(pins.Workspace, state, pins, log), config.Default()
	t.Cleanup(func() {
		f.Close()
		pins.Audit.Close()
		state.Close()
	})
	timeout, _ := time.ParseDuration(entry.Timeout) // zero is the default
	cfg.Servers = []config.Server{{Name: "s", URL: entry.URL, Command: entry.Command, Env: entry.Env, Timeout: timeout, StartTimeout: time.Minute, AcceptChanges: true}}
	f.Apply(cfg, nil)
	if err := f.Server("s").Ready(t.Context()); err != nil {
		t.Fatal(err)
	}
	return f.Server("s")
}

func acquire(t *testing.T, s *fleet.Server, c *fleet.Client) fleet.Lease {
	t.Helper()
	lease, err := s.Acquire(c)
	if err != nil {
		t.Fatal(err)
	}
	return lease
}

// use calls a tool, and also reports whether the result would say that the child restarted.
func use(t *testing.T, s *fleet.Server, c *fleet.Client, tool string) (text string, restarted bool) {
	t.Helper()
	lease := acquire(t, s, c)
	params := wire.Object{}.With("name", wire.String(tool)).With("arguments", wire.Value(`{"text":"own"}`))
	reply, err := lease.Conn.Call(t.Context(), &upstream.Request{Method: "tools/call", Params: params})
	if err = lease.Release(err); err != nil {
		t.Fatal(err)
	}
	return wire.Members(wire.Elements(reply.Result.Get("content"))[0]).Text("text"), lease.Conn.Restarted()
}

func newSession() *fleet.Session {
	return &fleet.Session{Notify: func(*fleet.Server, string, wire.Object) {}}
}

func TestAnIdleChildStopsAndItsNextResultSaysSo(t *testing.T) {
	t.Parallel()
	s := bare(t, mcptest.Start(t, mcptest.LegacyStdio))
	for _, c := range []*fleet.Client{{Caller: "first"}, {Caller: "second"}} {
		before, _ := use(t, s, c, "whoami")
		use(t, s, c, "grow")
		hasOwn := func() bool { return s.Listing(c).Find(wire.Tools, "own", false) != nil }
		mcptest.Eventually(t, "the child lists a tool of its own", hasOwn)
		s.SweepLater()
		mcptest.Eventually(t, "the child has gone", func() bool { return !running(before) })
		if hasOwn() {
			t.Error("its tool outlived it")
		}
		// A child that was woken only for its lists is stopped again.
		s.Refresh(t.Context(), c)
		mcptest.Eventually(t, "no child runs", func() bool { return s.SweepLater() && s.AdminStatus().Processes == 0 })
		if after, restarted := use(t, s, c, "whoami"); after == before || !restarted {
			t.Errorf("after %q came %q, with restarted=%v", before, after, restarted)
		}
		if _, restarted := use(t, s, c, "whoami"); restarted {
			t.Error("the restart was reported twice")
		}
	}
}

func TestAChildInUseIsNeverIdle(t *testing.T) {
	t.Parallel()
	for name, hold := range map[string]func(*testing.T, *fleet.Server) (release func()){
		"session": func(t *testing.T, s *fleet.Server) func() {
			c := &fleet.Client{Caller: "a", Session: newSession()}
			use(t, s, c, "echo")
			return c.Session.End
		},
		"subscription": func(t *testing.T, s *fleet.Server) func() {
			stop, err := s.Subscribe(t.Context(), &fleet.Client{Caller: "a"}, mcptest.NoteURI, func(wire.Object) {})
			if err != nil {
				t.Fatal(err)
			}
			return stop
		},
		"call": func(t *testing.T, s *fleet.Server) func() {
			lease := acquire(t, s, &fleet.Client{Caller: "a"})
			return func() { _ = lease.Release(nil) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := bare(t, mcptest.Start(t, mcptest.LegacyStdio))
			release := hold(t, s)
			if s.SweepLater() || s.AdminStatus().Processes != 1 {
				t.Error("it was stopped while in use")
			}
			if release(); !s.SweepLater() || s.AdminStatus().Processes != 0 {
				t.Error("it was not stopped afterwards")
			}
		})
	}
}

func TestOnlySessionsWithoutALiveClientAreClosed(t *testing.T) {
	t.Parallel()
	s := bare(t, mcptest.Start(t, mcptest.LegacyHTTP))
	live := &fleet.Client{Caller: "a", Session: newSession()}
	before, _ := use(t, s, live, "whoami")
	use(t, s, &fleet.Client{Caller: "a"}, "echo")
	s.SweepLater()
	if after, _ := use(t, s, live, "whoami"); after != before || s.Slots() != 1 {
		t.Errorf("after %q came %q, and %d sessions are open", before, after, s.Slots())
	}
	live.Session.End()
	if use(t, s, live, "echo"); s.Slots() != 0 {
		t.Error("a request that came as its session ended left an upstream session open")
	}
}

func TestAtTheCapTheOldestIdleConnectionMakesWay(t *testing.T) {
	t.Parallel()
	for flavor, limit := range map[mcptest.Flavor]int{mcptest.LegacyStdio: fleet.MaxChildren, mcptest.LegacyHTTP: fleet.MaxSessions} {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			s, idle := bare(t, mcptest.Start(t, flavor)), &fleet.Client{Caller: "idle"}
			var last fleet.Lease // a lease alone starts no process
			for i := range limit - 1 {
				last = acquire(t, s, &fleet.Client{Caller: strconv.Itoa(i)})
			}
			before, _ := use(t, s, idle, "whoami")
			acquire(t, s, &fleet.Client{Caller: "one more"})
			if _, err := s.Acquire(idle); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("all %d of its", limit)) {
				t.Fatalf("past the cap: %v", err)
			}
			_ = last.Release(nil)
			if after, restarted := use(t, s, idle, "whoami"); after == before || restarted != flavor.Stdio() {
				t.Errorf("after %q came %q, with restarted=%v", before, after, restarted)
			}
		})
	}
}

func TestAChildThatIsBusyWithACallIsKeptAndOthersAreServed(t *testing.T) {
	t.Parallel()
	entry := mcptest.Child(t, "freezing")
	entry.Timeout = "2s"
	s, busy, other := bare(t, entry), &fleet.Client{Caller: "busy"}, &fleet.Client{Caller: "other"}
	acquire(t, s, busy) // as a long call would
	before, _ := use(t, s, busy, "whoami")
	use(t, s, busy, "freeze")
	s.Refresh(t.Context(), busy)
	mcptest.Eventually(t, "its lists time out", func() bool { return s.AdminStatus().Reason == failure.Timeout })
	if err := s.Ready(t.Context()); err != nil || s.AdminStatus().Processes != 1 {
		t.Fatalf("%d processes run, and the server is not ready: %v", s.AdminStatus().Processes, err)
	}
	if theirs, _ := use(t, s, other, "whoami"); theirs == before {
		t.Error("another caller got the busy child")
	}
}
