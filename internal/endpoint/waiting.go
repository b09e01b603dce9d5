package endpoint

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Limits on the calls that wait for a client's answer.
const (
	answerTimeout       = 10 * time.Minute
	maxWaitingPerCaller = 256
	maxWaiting          = 4096
)

// A waitingCall runs by itself, so that it can outlast the request that began it.
type waitingCall struct {
	caller string
	ctx    context.Context // ends when no client will come back for the call
	cancel context.CancelFunc
	asked  chan struct{} // signalled when there may be open questions

	done  chan struct{} // closed when reply and err are set
	reply gateway.Reply
	err   error

	mu        sync.Mutex
	open      []*question
	questions int

	delivering sync.Mutex
	round      *exchange // nil between rounds
}

type question struct {
	ctx     context.Context // ends when the server withdraws it
	key     string
	request wire.Value
	outcome chan wire.Message // with a result or an error
}

func (e *Endpoint) startWaitable(x *exchange) *waitingCall {
	w := &waitingCall{caller: x.Client.Key.ID, round: x, asked: make(chan struct{}, 1), done: make(chan struct{})}
	w.ctx, w.cancel = e.until(x.lifetime, e.alive)
	req := x.Request
	req.Notify, req.Ask = w.notify, w.ask
	e.workers.run(func() {
		w.reply, w.err = req.Handle(w.ctx)
		close(w.done)
	})
	return w
}

func (w *waitingCall) attach(x *exchange) {
	w.delivering.Lock()
	defer w.delivering.Unlock()
	w.round = x
}

// detach ends x's round, unless the next has begun already.
func (w *waitingCall) detach(x *exchange) {
	w.delivering.Lock()
	defer w.delivering.Unlock()
	if w.round == x {
		w.round = nil
	}
}

// notify passes a notification to the current round, under its progress token.
func (w *waitingCall) notify(method string, params wire.Object) {
	w.delivering.Lock()
	defer w.delivering.Unlock()
	if w.round == nil {
		return
	}
	if method == "notifications/progress" {
		token := w.round.Meta.Get(wire.MetaProgressToken)
		if token == nil {
			return
		}
		params = params.With(wire.MetaProgressToken, token)
	}
	w.round.Notify(method, params)
}

func (w *waitingCall) ask(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
	w.mu.Lock()
	w.questions++
	q := &question{ctx: ctx, key: strconv.Itoa(w.questions), request: inputRequest(method, params), outcome: make(chan wire.Message, 1)}
	w.open = append(w.open, q)
	w.mu.Unlock()
	w.signal()
	select {
	case m := <-q.outcome:
		return outcome(m)
	case <-ctx.Done():
		w.settle(func(other *question) (wire.Message, bool) { return wire.Message{}, other == q })
		return nil, ctx.Err()
	case <-w.ctx.Done():
		return nil, wire.Errorf(wire.CodeInternal, "the client's request ended before it answered %s", method)
	}
}

func outcome(m wire.Message) (wire.Object, error) {
	if m.Error != nil {
		return nil, m.Error
	}
	return m.Result, nil
}

func (w *waitingCall) signal() {
	select {
	case w.asked <- struct{}{}:
	default:
	}
}

func (w *waitingCall) openQuestions() (all wire.Object) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, q := range w.open {
		if q.ctx.Err() == nil {
			all = append(all, wire.Member{Name: q.key, Value: q.request})
		}
	}
	return all
}

// settle closes each open question for which decide has an outcome.
func (w *waitingCall) settle(decide func(*question) (wire.Message, bool)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open = slices.DeleteFunc(w.open, func(q *question) bool {
		m, ok := decide(q)
		if ok {
			q.outcome <- m
		}
		return ok
	})
}

func (w *waitingCall) answer(answers wire.Object) {
	w.settle(func(q *question) (wire.Message, bool) {
		return wire.Message{Result: answers.Object(q.key)}, wire.IsObject(answers.Get(q.key))
	})
	w.signal()
}

func (w *waitingCall) refuseAll(err *wire.Error) {
	w.settle(func(*question) (wire.Message, bool) { return wire.Message{Error: err}, true })
}
