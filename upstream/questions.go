package upstream

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	// maxQuestions bounds the questions that a server may have open at once.
	maxQuestions = 256
	// maxOwed bounds those together with the responses on their way. A server that
	// asks faster than it listens gets no response past it, not even a refusal.
	maxOwed = 2 * maxQuestions
	// fewOwed are taken even if memory is short, so that calls under way can end.
	fewOwed = 4
	// questionCost is for the goroutine and the connection that a response takes.
	questionCost = 32 << 10
)

// question answers a legacy server's request, in the background.
func (l *link) question(m incoming, via *call) {
	tab := l.conn.opts.Memory.Open()
	price := questionCost + budget.Message(len(m.buf.B))
	if owed := l.owed.Add(1); owed <= fewOwed {
		tab.Force(price)
	} else if owed > maxOwed || tab.Set(price) != nil {
		l.owed.Add(-1)
		return
	}
	respond := func(result Object, err error) {
		tab.Force(price + budget.Message(result.Size()))
		l.tellThen(wire.Message{ID: m.ID, Result: result, Error: asError(err)}, func() {
			tab.Close()
			l.owed.Add(-1)
		})
	}
	if m.Method == "ping" {
		respond(nil, nil)
		return
	}
	calls, sure := l.suspects(via)
	if !sure {
		respond(nil, errors.New("several clients have requests in flight, and this transport does not say which one is being asked"))
		return
	}
	if l.asking.Add(1) > maxQuestions {
		l.asking.Add(-1)
		respond(nil, errors.New("too many questions at once"))
		return
	}
	ask := l.conn.opts.Ask
	if len(calls) > 0 && calls[0].req.Ask != nil {
		ask = calls[0].req.Ask
	}

	// The question stands until every call that it may be about is over.
	ctx, cancel := context.WithCancel(l.ctx)
	l.questions.Store(string(m.ID), func() { cancel() })
	var left atomic.Int32
	left.Store(int32(len(calls)))
	releases := make([]func(), len(calls))
	for i, c := range calls {
		release, stop := c.hold(), c.ctx.AfterFunc(func() {
			if left.Add(-1) == 0 {
				cancel()
			}
		})
		releases[i] = func() {
			stop()
			release()
		}
	}
	go func() {
		defer cancel()
		result, err := answer(ctx, ask, m.Method, m.Params)
		for _, release := range releases {
			release()
		}
		l.questions.Delete(string(m.ID))
		l.asking.Add(-1)
		respond(result, err)
	}()
}

func answer(ctx context.Context, ask AskFunc, method string, params Object) (Object, error) {
	if ask == nil {
		return nil, wire.Errorf(wire.CodeMethodNotFound, "this client does not answer %.64q", method)
	}
	return ask(ctx, method, params)
}

func asError(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return wire.Errorf(wire.CodeInternal, "%v", err)
}

// converse sends a request, and repeats it with answers for as long as a modern
// server says input_required.
func (c *Conn) converse(ctx context.Context, req *Request) (*Reply, error) {
	const maxEmptyRounds = 100
	for empty := 0; ; {
		reply, err := c.exchangeWithHeaders(ctx, req)
		if err != nil || !needsInput(req, reply.Result) {
			return reply, err
		} else if req.Relay {
			reply.Result = reply.Result.WithDefault("resultType", wire.String("input_required"))
			return reply, nil
		}
		questions := reply.Result.Object("inputRequests")
		if len(questions) > maxQuestions {
			return nil, badResponse("it asked more than %d questions at once", maxQuestions)
		}
		if len(questions) == 0 { // the server only wants to be asked again
			if empty++; empty > maxEmptyRounds {
				return nil, badResponse("it asked for the request to be repeated %d times", maxEmptyRounds)
			}
			sleep(ctx, time.Duration(empty-1)*100*time.Millisecond)
		}
		next := *req
		next.Params = req.Params.With("requestState", reply.Result.Get("requestState")).Without("inputResponses")
		if answers, err := c.answerAll(ctx, req, questions); err != nil {
			return nil, err
		} else if len(answers) > 0 {
			next.Params = next.Params.With("inputResponses", answers.JSON())
		}
		req = &next
	}
}

// needsInput reports whether a result is input_required. In a legacy session the
// official Go SDK turns only a handler's first round into requests, and sends
// each later one as a result with questions and no resultType.
func needsInput(req *Request, result Object) bool {
	if kind := result.Get("resultType"); kind != nil {
		return wire.Is(kind, "input_required")
	}
	return wire.HasRounds(req.Method) && len(result.Object("inputRequests")) > 0
}

func (c *Conn) answerAll(ctx context.Context, req *Request, questions Object) (Object, error) {
	ask := req.Ask
	if ask == nil {
		ask = c.opts.Ask
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	var answers Object
	for _, q := range questions {
		question := wire.Members(q.Value)
		result, err := answer(ctx, ask, question.Text("method"), question.Object("params"))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, asError(err)
		}
		answers = answers.With(q.Name, result.JSON())
	}
	return answers, nil
}
