package gateway

import (
	"errors"
	"strconv"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// The gateway's own keys in _meta.
const (
	metaServer  = "mcp-gateway/server"  // on a question: who asks
	metaFailure = "mcp-gateway/failure" // on a tool's result: why there is no real one
	metaFailing = "mcp-gateway/failing" // on a list: the servers that do not work
)

// rpcError turns a server's unavailability into a JSON-RPC error.
func rpcError(err error) error {
	if u, ok := errors.AsType[*fleet.Unavailable](err); ok {
		return wire.Errorf(wire.CodeInternal, "%s", u.Sentence).WithData(failureData(u))
	}
	if errors.Is(err, fleet.ErrReplaced) {
		return wire.Errorf(wire.CodeInternal, "the gateway is shutting down; the request did not run")
	}
	return err
}

func failureData(u *fleet.Unavailable) wire.Object {
	data := wire.Object{}.With("server", wire.String(u.Server))
	if u.Failure != nil {
		data = data.With("reason", wire.String(string(u.Failure.Reason)))
	}
	return data.With("may_have_run", strconv.AppendBool(nil, u.Failure != nil && u.Failure.MayHaveRun))
}

func isCode(err error, code int64) bool {
	e, ok := errors.AsType[*wire.Error](err)
	return ok && e.Code == code
}
