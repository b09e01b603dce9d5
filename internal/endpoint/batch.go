package endpoint

import (
	"slices"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// checkBatch refuses a JSON-RPC batch, unless it is small and of revision
// 2025-03-26 or earlier.
func checkBatch(version string, messages []wire.Value) *wire.Error {
	if version > wire.LastBatching {
		return wire.Errorf(wire.CodeInvalidRequest, "revision %s has no batches; send each message by itself", version)
	} else if len(messages) > wire.MaxBatch {
		return wire.Errorf(wire.CodeInvalidRequest, "a batch can have at most %d messages", wire.MaxBatch)
	}
	return nil
}

// serveBatch delivers the array of a batch's responses, or nil if there are none.
func (s *session) serveBatch(messages []wire.Value, out sink, deliver func(wire.Value)) {
	answers, tabs := make([]wire.Value, len(messages)), make([]budget.Tab, len(messages))
	var all sync.WaitGroup
	for i, raw := range messages {
		tabs[i] = s.client.Gateway.Fleet.Memory[budget.Traffic].Open()
		defer tabs[i].Close()
		all.Go(func() { answers[i] = s.serveBatched(raw, out, &tabs[i]) })
	}
	all.Wait()
	answers = slices.DeleteFunc(answers, wire.IsNull)
	if len(answers) == 0 {
		deliver(nil)
	} else {
		deliver(wire.Array(answers...))
	}
}

func (s *session) serveBatched(raw wire.Value, out sink, tab *budget.Tab) wire.Value {
	m, invalid := wire.ParseStrict(raw)
	if invalid == nil && !m.IsRequest() {
		s.receive(&m)
		return nil
	}
	var x *exchange
	if invalid == nil {
		x, invalid = newExchange(&m, nil)
	}
	if invalid != nil {
		s.client.RecordInvalid(m.Method, invalid)
		return encodeError(m.ID, invalid)
	}
	x.out, x.tab = out, tab.Move()
	defer func() { *tab = x.tab.Move() }()
	if err := x.payForFields(); err != nil {
		return encodeError(m.ID, overloadError(err))
	}
	if overHTTP, ok := out.(*responder); ok {
		x.HTTP = overHTTP.r
	}
	ctx, done := s.calls.begin(s.ctx, x.id)
	defer done()
	reply, err := s.serve(ctx, x)
	defer reply.Release()
	answer := response(x.id, reply, err)
	if answer == nil {
		return nil
	}
	if err := x.payFor(answer); err != nil {
		return encodeError(m.ID, overloadError(err))
	}
	return answer.Encode("", "").B
}

func encodeError(id wire.Value, err *wire.Error) wire.Value {
	return (&wire.Message{ID: id, Error: err}).Encode("", "").B
}
