package gateway

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// The gateway's own keys in _meta.
const (
	metaServer  = "mcp-gateway/server"  // on a question: who asks
	metaFailure = "mcp-gateway/failure" // on a tool's result: why there is no real one
	metaRefusal = "mcp-gateway/refusal" // likewise, if the gateway is why
	metaFailing = "mcp-gateway/failing" // on a list: the servers that do not work
)

// A refusal is the gateway's own no.
type refusal struct {
	decision, rule string
	sentence       string
	retryAfter     time.Duration
	approval       string // the ID of the request that it waits for
	ran            bool   // only what the server sent back is refused

	// If disguise is set, the client is told that instead, and only the record names the server.
	disguise *wire.Error
	server   string
}

func (r *refusal) Error() string { return r.sentence }

func refusalOf(d *policy.Decision) *refusal {
	return &refusal{decision: string(d.Action), rule: d.Rule, sentence: d.Reason}
}

var errNoAudit = &refusal{
	decision: unavailable, retryAfter: 5 * time.Second,
	sentence: "The gateway cannot write its audit log, so the request did not run. The gateway's own log says why.",
}

func (r *refusal) data() wire.Object {
	data := wire.Object{}.With("decision", wire.String(r.decision))
	if r.rule != "" {
		data = data.With("rule", wire.String(r.rule))
	}
	if r.approval != "" {
		data = data.With("approval", wire.String(r.approval))
	}
	if r.ran {
		data = data.With("ran", wire.True)
	}
	if r.retryAfter > 0 {
		data = data.With("retry_after_ms", wire.Int(int64((r.retryAfter+time.Millisecond-1)/time.Millisecond)))
	}
	return data
}

func failureData(u *fleet.Unavailable) wire.Object {
	data := wire.Object{}.With("server", wire.String(u.Server))
	if u.Failure != nil {
		data = data.With("reason", wire.String(string(u.Failure.Reason)))
	}
	if u.Link != "" {
		data = data.With("link", wire.String(u.Link))
	}
	return data.With("may_have_run", strconv.AppendBool(nil, u.Failure != nil && u.Failure.MayHaveRun))
}

// errorResult turns a refusal or a server's unavailability into a tool's result,
// and returns nil for any other error.
func errorResult(err error) wire.Object {
	var meta wire.Object
	if u, ok := errors.AsType[*fleet.Unavailable](err); ok {
		meta = meta.With(metaFailure, failureData(u).JSON())
	} else if r, ok := errors.AsType[*refusal](err); ok && r.disguise == nil {
		meta = meta.With(metaRefusal, r.data().JSON())
	} else {
		return nil
	}
	return textResult(err.Error()).With("isError", wire.True).WithMeta(meta)
}

// rpcError turns a refusal or a server's unavailability into a JSON-RPC error.
func rpcError(err error) error {
	if err == nil {
		return nil
	}
	if u, ok := errors.AsType[*fleet.Unavailable](err); ok {
		return wire.Errorf(wire.CodeInternal, "%s", u.Sentence).WithData(failureData(u))
	}
	if r, ok := errors.AsType[*refusal](err); ok {
		return cmp.Or(r.disguise, wire.Errorf(wire.CodeRefused, "%s", r.sentence).WithData(r.data()))
	}
	if errors.Is(err, fleet.ErrReplaced) {
		return wire.Errorf(wire.CodeInternal, "the gateway is shutting down; the request did not run")
	}
	return err
}

func isCode(err error, code int64) bool {
	e, ok := errors.AsType[*wire.Error](err)
	return ok && e.Code == code
}

// keyEnded is the error of a request whose key stopped working while it was in flight.
type keyEnded struct{ cause error }

func (e keyEnded) Error() string {
	return e.cause.Error() + ", so the request was cancelled; it may have run"
}

// OrKeyEnded returns a request's error, or the end of the guest's key if that is
// what lies behind it. Otherwise the client would wait, or blame the server.
func (g Guest) OrKeyEnded(err error) error {
	if err != nil && g.Key.Valid().Err() != nil {
		return keyEnded{context.Cause(g.Key.Valid())}
	}
	return err
}
