package endpoint

import (
	"context"
	"errors"
	"strconv"

	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// converse serves a modern request that may take several rounds.
//
// A modern server's input_required passes through, with its state sealed. A
// legacy server asks in mid-call instead, so its call waits here while the
// question goes out as input_required.
func (e *Endpoint) converse(ctx context.Context, x *exchange) (reply gateway.Reply, err error) {
	var state requestState
	if sealed := x.Params.Get("requestState"); !wire.IsNull(sealed) {
		var invalid *wire.Error
		if state, invalid = e.unseal(x, sealed); invalid != nil {
			return reply, x.Refuse(invalid)
		}
		x.Params = x.Params.With("requestState", state.Upstream)
		if state.Upstream == nil && state.Waiting == "" {
			x.Params = x.Params.Without("inputResponses")
		}
	}
	switch {
	case state.Waiting != "":
		return e.resume(ctx, x, state.Waiting)
	case canAnswer(x.Client.Capabilities) && x.MayInterrupt():
		return e.interruptible(ctx, x)
	}
	x.Ask = refuseQuestions
	reply, err = x.Handle(ctx)
	if x.Invited {
		return e.interruptible(ctx, x) // it has not run, for want of a login that nobody foresaw
	}
	return e.finishRound(x, reply, err)
}

// interruptible serves a request whose call can outlast the round.
func (e *Endpoint) interruptible(ctx context.Context, x *exchange) (gateway.Reply, error) {
	w := e.startWaitable(x)
	reply, err := e.attend(ctx, x, w)
	select {
	case <-w.done:
	default:
		x.buf = nil // the call still uses it
		go w.payUntilOver(x.tab.Move())
	}
	return reply, err
}

func canAnswer(capabilities wire.Object) bool {
	return capabilities.Get("elicitation") != nil || capabilities.Get("sampling") != nil || capabilities.Get("roots") != nil
}

// finishRound prepares the server's own answer for the client.
func (e *Endpoint) finishRound(x *exchange, reply gateway.Reply, err error) (gateway.Reply, error) {
	if answer, ok := errors.AsType[*wire.Error](err); ok && answer.Code == wire.CodeURLRequired {
		return e.askToVisit(x, answer)
	}
	if own := reply.Result.Get("requestState"); !wire.IsNull(own) && reply.Result.Text("resultType") == "input_required" {
		reply.Result = reply.Result.With("requestState", e.seal(x, requestState{Upstream: own}))
	}
	return reply, err
}

// askToVisit translates the legacy error that means: have the user visit these
// URLs, then start again.
func (e *Endpoint) askToVisit(x *exchange, answer *wire.Error) (gateway.Reply, error) {
	data := wire.Members(answer.Data)
	var questions wire.Object
	for i, params := range wire.Elements(data.Get("elicitations")) {
		questions = append(questions, wire.Member{Name: strconv.Itoa(i + 1), Value: inputRequest("elicitation/create", wire.Members(params))})
	}
	if len(questions) == 0 {
		return gateway.Reply{}, &wire.Error{Code: wire.CodeInternal, Message: answer.Message, Data: answer.Data}
	}
	if !wire.IsObject(x.Client.Capabilities.At("elicitation", "url")) {
		// The URLs stay in the data, where a user may still find them.
		return gateway.Reply{}, wire.Errorf(wire.CodeMissingCapability,
			`the server needs the client capability "elicitation.url", which this client did not declare: %s`, answer.Message).
			WithData(data.With("requiredCapabilities", wire.Value(`{"elicitation":{"url":{}}}`)))
	}
	return gateway.Reply{Result: inputRequired(questions, e.seal(x, requestState{}))}, nil
}

func inputRequest(method string, params wire.Object) wire.Value {
	return wire.Object{}.With("method", wire.String(method)).With("params", params.Without("elicitationId").JSON()).JSON()
}

func inputRequired(questions wire.Object, state wire.Value) wire.Object {
	return wire.Object{}.
		With("resultType", wire.String("input_required")).
		With("inputRequests", questions.JSON()).
		With("requestState", state)
}

// attend stays with a call until it ends or has a question.
func (e *Endpoint) attend(ctx context.Context, x *exchange, w *waitingCall) (gateway.Reply, error) {
	defer w.detach(x)
	for {
		done := false
		select {
		case <-w.done:
			done = true
		case <-w.asked:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			w.cancel()
			return gateway.Reply{}, ctx.Err()
		}
		// Questions come before the result. On stdio and SSE, one may really be
		// about another call of this client's, which would be left waiting.
		questions := w.openQuestions()
		if len(questions) == 0 && done {
			w.cancel()
			return e.finishRound(x, w.reply, w.err)
		} else if len(questions) == 0 {
			continue
		}
		id := e.newID()
		if err := e.waiting.park(id, w); err != nil {
			w.refuseAll(err)
			continue
		}
		return gateway.Reply{Result: inputRequired(questions, e.seal(x, requestState{Waiting: id}))}, nil
	}
}

// resume hands a waiting call its answers. What is left unanswered is asked again.
func (e *Endpoint) resume(ctx context.Context, x *exchange, id string) (gateway.Reply, error) {
	answers := x.Params.Get("inputResponses")
	if !wire.IsNull(answers) && !wire.IsObject(answers) {
		return gateway.Reply{}, x.Refuse(wire.Errorf(wire.CodeInvalidParams, `"inputResponses" must be an object`))
	}
	w := e.waiting.take(id)
	if w == nil {
		return gateway.Reply{}, x.Refuse(wire.Errorf(wire.CodeInvalidParams,
			"the call that this requestState belongs to is no longer waiting: it was resumed already, or waited too long, or its gateway process has stopped"))
	}
	w.attach(x)
	w.answer(wire.Members(wire.Members(answers).JSON())) // a copy, which may outlast this round
	return e.attend(ctx, x, w)
}
