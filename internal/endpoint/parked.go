package endpoint

import (
	"maps"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// waitingCalls holds the calls that are between rounds.
type waitingCalls struct {
	hold func() (release func()) // keeps a replica from leaving

	mu        sync.Mutex
	parked    map[string]parked
	perCaller map[string]int
}

type parked struct {
	call    *waitingCall
	release func()
	expiry  *time.Timer
}

// park lets a call be taken once, by a new ID.
func (t *waitingCalls) park(id string, w *waitingCall) *wire.Error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.parked) >= maxWaiting || t.perCaller[w.caller] >= maxWaitingPerCaller {
		return wire.Errorf(wire.CodeInternal, "too many calls are already waiting for this client's answers")
	}
	if t.parked == nil {
		t.parked, t.perCaller = map[string]parked{}, map[string]int{}
	}
	t.perCaller[w.caller]++
	expire := func() {
		if t.take(id) != nil {
			w.cancel()
		}
	}
	t.parked[id] = parked{call: w, release: t.hold(), expiry: time.AfterFunc(answerTimeout, expire)}
	return nil
}

func (t *waitingCalls) take(id string) *waitingCall {
	t.mu.Lock()
	defer t.mu.Unlock()
	p, ok := t.parked[id]
	if !ok {
		return nil
	}
	p.expiry.Stop()
	p.release()
	delete(t.parked, id)
	t.perCaller[p.call.caller]--
	if t.perCaller[p.call.caller] == 0 {
		delete(t.perCaller, p.call.caller)
	}
	return p.call
}

// await returns when the parked calls have ended.
func (t *waitingCalls) await() {
	t.mu.Lock()
	all := maps.Clone(t.parked)
	t.mu.Unlock()
	for _, p := range all {
		<-p.call.done
	}
}
