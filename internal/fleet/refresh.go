package fleet

import (
	"context"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
)

// refreshState joins the requests for a slot's lists into few fetches.
type refreshState struct {
	sync.Mutex
	next    chan struct{} // closed when the next fetch has ended
	latest  chan struct{} // the same, for the one that was last asked for
	running bool          // whether refreshSibling is
	asked   time.Time     // when a request last caused one
}

// interrupted makes up for the announcements that may have been missed. While
// the server fails, or if this keeps happening, the monitor's own pace decides.
func (sl *slot) interrupted() {
	s := sl.server
	if (sl == s.primary || s.fleet.owned.get(sl) != nil) && s.health.Load().state == Healthy && sl.recoveries.Allow() {
		sl.scheduleRefresh()
	}
}

// requestRefresh is scheduleRefresh at the rate that requests may cause it. If
// it is too soon, the channel is that of the latest fetch, which may yet help.
func (sl *slot) requestRefresh() <-chan struct{} {
	sl.refresh.Lock()
	defer sl.refresh.Unlock()
	if time.Since(sl.refresh.asked) >= minRetryPeriod {
		sl.refresh.asked = time.Now()
		sl.wantRefresh()
	}
	return sl.refresh.latest
}

// scheduleRefresh has the lists fetched.
func (sl *slot) scheduleRefresh() {
	sl.refresh.Lock()
	defer sl.refresh.Unlock()
	sl.wantRefresh()
}

// wantRefresh needs sl.refresh.
func (sl *slot) wantRefresh() {
	sl.refresh.latest = sl.refresh.next
	trySend(sl.wanted, struct{}{})
	if sl != sl.server.primary && !sl.refresh.running {
		sl.refresh.running = true
		go sl.refreshSibling()
	}
}

// refreshOnce runs one fetch, which satisfies all who have asked for one so far.
func (sl *slot) refreshOnce(ctx context.Context, fetch func()) {
	paced := sl.pace.Wait(ctx) == nil
	sl.refresh.Lock()
	done := sl.refresh.next
	sl.refresh.next = make(chan struct{})
	select {
	case <-sl.wanted:
	default:
	}
	sl.refresh.Unlock()
	defer close(done)
	if paced {
		fetch()
	}
}

// refreshSibling fetches a sibling's own lists for as long as they are wanted.
func (sl *slot) refreshSibling() {
	for again := true; again; {
		sl.refreshOnce(sl.ctx, func() {
			// A failure here shows in the owner's next call.
			if offer, _, err := sl.fetch(sl.ctx, sl.keep); err == nil {
				_ = sl.keep(offer)
			} else if f := failure.Classify(err); f != nil && f.Reason == failure.Timeout {
				sl.restartIfUnused()
			}
		})
		sl.refresh.Lock()
		again = len(sl.wanted) > 0 && sl.ctx.Err() == nil
		sl.refresh.running = again
		sl.refresh.Unlock()
	}
}

// refreshSiblings keeps current the lists that the primary's do not stand for:
// those of other processes, and of sessions that have lists of their own.
func (s *Server) refreshSiblings() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.slots {
		if sl != s.primary && (s.config.Command != "" && sl.conn.Connected() || s.fleet.owned.get(sl) != nil) {
			sl.scheduleRefresh()
		}
	}
}
