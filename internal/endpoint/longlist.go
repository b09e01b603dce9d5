package endpoint

import (
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// longList is the size from which a list is not copied into its response. The
// tools of a thousand servers are a fifth of all that the gateway holds.
const longList = 1 << 20

// finishLongList is finish for a response whose result has a list in a field. It
// does nothing, and reports false, if the list is short or the stream has begun.
func (out *responder) finishLongList(m *wire.Message, field string) bool {
	list := m.Result.Get(field)
	out.mu.Lock()
	defer out.mu.Unlock()
	if len(list) < longList || out.streaming {
		return false
	}
	// The list is made the last member, so only two braces follow its stand-in.
	const standIn, tail = "[]", "}}"
	frame := (&wire.Message{ID: m.ID, Result: m.Result.Without(field).With(field, wire.Value(standIn))}).Encode("", "")
	defer frame.Release()
	head := frame.B[:len(frame.B)-len(standIn+tail)]
	out.json(http.StatusOK, head, list, []byte(tail))
	out.close()
	return true
}
