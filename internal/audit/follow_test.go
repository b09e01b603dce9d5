package audit

import (
	"context"
	"iter"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
)

// follow returns a function that expects what Follow shows until it has next caught up.
func follow(t *testing.T, l *Log, f Filter, backlog int) func(want string) {
	next, stop := iter.Pull2(l.Follow(t.Context(), "", f, backlog))
	t.Cleanup(stop)
	return func(want string) {
		t.Helper()
		var got string
		for r, err, _ := next(); r != nil || err != nil; r, err, _ = next() {
			must(t, err)
			got += r.Tool + ":" + string(r.Outcome) + " "
		}
		if got != want {
			t.Errorf("Follow showed %q, want %q", got, want)
		}
	}
}

func TestFollowShowsACallOnceUnlessItIsSlow(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		writer, reader := open(t, at), open(t, at)
		for _, tool := range []string{"a", "b", "c"} {
			must(t, writer.Add(&Record{Tool: tool, Outcome: Refused}))
		}
		shows := follow(t, reader, Filter{}, 2)
		shows("b:refused c:refused ")

		quick := begin(t, writer, Record{Tool: "quick", Time: time.Now().Add(time.Minute)})
		slow := begin(t, writer, Record{Tool: "slow", Time: time.Now().Add(-slowCall)})
		begin(t, writer, Record{Tool: "lost", Time: time.Now().Add(time.Minute)})
		must(t, writer.Add(&Record{Workspace: "other"}))
		shows("slow:running ")
		must(t, fold(t.Context(), writer.tables))
		shows("")
		quick.End(OK, "", 0)
		slow.End(Cancelled, "", 0)
		must(t, writer.Close())
		shows("quick:ok slow:cancelled lost:unknown ")
		shows("")
	})
}

func TestFollowFiltersByTheOutcomeThatACallEndsWith(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		l := open(t, at)
		must(t, l.Add(&Record{Tool: "past", Outcome: Failed}))
		early := begin(t, l, Record{Tool: "early"})
		shows := follow(t, l, Filter{Outcome: Failed}, 0)
		shows("")
		good, bad := begin(t, l, Record{Tool: "good"}), begin(t, l, Record{Tool: "bad", Time: epoch})
		shows("")
		early.End(Failed, "", 0)
		good.End(OK, "", 0)
		bad.End(Failed, "", 0)
		l.queue.flush()
		shows("early:failed bad:failed ")
	})
}

func TestFollowEndsQuietlyWithItsContext(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		for r, err := range open(t, at).Follow(ctx, "", Filter{}, 10) {
			if r != nil || err != nil || ctx.Err() != nil {
				t.Fatalf("Follow gave %v, %v", r, err)
			}
			cancel()
		}
	})
}
