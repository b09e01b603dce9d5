package endpoint

import (
	"slices"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const maxBatch = 100

// serveBatch answers a JSON-RPC batch, which only revision 2025-03-26 and
// earlier allow. It returns the array of responses, or nil if there are none.
func (s *session) serveBatch(messages []wire.Value) (wire.Value, *wire.Error) {
	if s.version > wire.LastBatching {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "revision %s has no batches; send each message by itself", s.version)
	} else if len(messages) > maxBatch {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "a batch can have at most %d messages", maxBatch)
	}
	answers := make([]wire.Value, len(messages))
	var all sync.WaitGroup
	for i, raw := range messages {
		all.Go(func() { answers[i] = s.serveBatched(raw) })
	}
	all.Wait()
	if answers = slices.DeleteFunc(answers, wire.IsNull); len(answers) == 0 {
		return nil, nil
	}
	return wire.Array(answers...), nil
}

func (s *session) serveBatched(raw wire.Value) wire.Value {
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
		return (&wire.Message{ID: m.ID, Error: invalid}).Encode("", "").B
	}
	x.out = noSink{}
	ctx, done := s.begin(x.id)
	defer done()
	reply, err := s.serve(ctx, x)
	defer reply.Release()
	if answer := response(x.id, reply, err); answer != nil {
		return answer.Encode("", "").B
	}
	return nil
}

// noSink leaves a request's messages to the session's own stream.
type noSink struct{}

func (noSink) send(*wire.Message) bool { return false }
