package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An Error is a JSON-RPC error that a server answered with, or that an
// [AskFunc] answers with. Its fields are Code, Message and the raw Data.
type Error = wire.Error

// An unsentError is the cause of a request's never having left.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

func unsent(err error) error { return unsentError{err} }

func isUnsent(err error) bool {
	_, ok := errors.AsType[unsentError](err)
	return ok
}

// asAnswer returns err if it is the server's answer to the request itself, and
// nil if an Error is only its cause, as in a failed handshake.
func asAnswer(err error) *Error {
	answer, _ := err.(*Error) //nolint:errorlint // unwrapping is what it must not do
	return answer
}

var errSessionEnded = lost(errors.New("the server ended the session"))

// A refusal is an HTTP error status. If its body held a JSON-RPC error, that
// may be the server's answer or may be about the session.
type refusal struct {
	*failure.StatusError
	rpc       *Error
	addressed bool // rpc bears the request's ID
}

func (r *refusal) Unwrap() error { return r.StatusError }

// turnedAway reports whether the status says that the request, as it was
// shaped or addressed, is not one that the server takes.
func (r *refusal) turnedAway() bool {
	switch r.Code {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone:
		return true
	}
	return false
}

// rpcError returns the JSON-RPC error in err, whatever status it came with.
func rpcError(err error) *Error {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.rpc
	}
	answer, _ := errors.AsType[*Error](err)
	return answer
}

func hasCode(err error, code int64) bool {
	answer := rpcError(err)
	return answer != nil && answer.Code == code
}

// lost reports a connection that ended while a request was in flight.
func lost(cause error) error {
	return &failure.Failure{Reason: failure.Unreachable, Detail: cause.Error(), MayHaveRun: true, Err: cause}
}

func timeout(format string, limit time.Duration) *failure.Failure {
	if limit > time.Second {
		limit = limit.Round(100 * time.Millisecond)
	}
	return &failure.Failure{Reason: failure.Timeout, Detail: fmt.Sprintf(format, limit.Round(time.Millisecond)), MayHaveRun: true}
}

func badResponse(format string, args ...any) *failure.Failure {
	return &failure.Failure{Reason: failure.BadResponse, Detail: fmt.Sprintf(format, args...), MayHaveRun: true}
}

// notMCP reports an answer that another transport might explain.
func notMCP(format string, args ...any) error {
	f := badResponse(format, args...)
	f.TryOtherTransport = true
	return f
}

// unreadable gives the failure for an error in reading a message.
func unreadable(err error) error {
	if tooLarge, ok := errors.AsType[*wire.TooLargeError](err); ok {
		f := badResponse("%v", tooLarge)
		f.Remedy = "Ask it for less at a time, or raise the limit."
		return f
	}
	if errors.Is(err, budget.ErrFull) {
		return &failure.Failure{
			Reason: failure.RateLimited, Detail: "no memory was free for its answer", MayHaveRun: true, RetryAfter: time.Second, Err: err,
		}
	}
	return err
}
