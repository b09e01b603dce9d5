package endpoint

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// stateLifetime is how long a client has to answer a modern server's question.
const stateLifetime = time.Hour

// requestState is what a client carries from one round of a request to the
// next, sealed. With neither Upstream nor Waiting, the request starts again.
type requestState struct {
	Expires  int64      `json:"e"`
	Upstream wire.Value `json:"u,omitempty"` // a modern server's own requestState
	Waiting  string     `json:"w,omitempty"` // the ID of a waiting call
}

func (e *Endpoint) seal(x *exchange, state requestState) wire.Value {
	state.Expires = time.Now().Add(stateLifetime).Unix()
	data, _ := json.Marshal(state) // its only raw part was validated on arrival
	return wire.String(e.vault.Seal(data, x.binding()))
}

func (e *Endpoint) unseal(x *exchange, sealed wire.Value) (state requestState, err *wire.Error) {
	data, ok := e.vault.Unseal(wire.Text(sealed), x.binding())
	if !ok || json.Unmarshal(data, &state) != nil {
		return state, wire.Errorf(wire.CodeInvalidParams, "the requestState is not valid: it was changed, or was issued for another caller or request")
	}
	if time.Now().Unix() > state.Expires {
		return state, wire.Errorf(wire.CodeInvalidParams, "the requestState has expired; send the request again without it")
	}
	return state, nil
}

// binding identifies the caller and what it asked for. The arguments count
// whatever their spacing, escapes and order, which a client need not keep.
func (x *exchange) binding() []byte {
	arguments := jsontext.Value(slices.Clone(x.Params.Get("arguments")))
	if wire.IsNull(wire.Value(arguments)) {
		arguments = jsontext.Value("{}")
	}
	// They are valid, so this cannot fail.
	_ = arguments.Format(jsontext.ReorderRawObjects(true), jsontext.AllowInvalidUTF8(true), jsontext.CanonicalizeRawFloats(true))
	hash := sha256.New()
	fmt.Fprintf(hash, "requestState %q %q %q %q ", x.Client.Key.ID, x.Client.Server, x.Method, x.Params.Text(wire.SubjectKey(x.Method)))
	hash.Write(arguments)
	return hash.Sum(nil)
}
