// Package failure says why a request to an MCP server failed.
//
// [Classify] turns any error into one of eight reasons and a short detail that
// is safe to show. It also says whether the request may have run and whether
// another transport is worth trying. [Failure.Describe] puts that into words
// that a person or a model can act on.
//
// Errors are judged by type and HTTP status, never by their text, which the
// server often controls.
package failure

import "time"

// A Reason is the kind of a failure. The values are fixed, so they can be
// stored and used as metric labels.
type Reason string

// The eight reasons.
const (
	AuthRequired         Reason = "auth_required"         // credentials are missing or were rejected
	TransportUnsupported Reason = "transport_unsupported" // the URL does not speak the transport that was tried
	Timeout              Reason = "timeout"               // no answer in time
	BlockedHost          Reason = "blocked_host"          // an outbound guard refused the address
	Unreachable          Reason = "unreachable"           // no connection or process, or it was lost
	TLSFailed            Reason = "tls_failed"            // no trusted TLS connection
	RateLimited          Reason = "rate_limited"          // the server asks for fewer requests
	BadResponse          Reason = "bad_response"          // an unusable answer, and anything unknown
)

// A Failure is a classified error. Code that knows more than an error's type
// can tell may return a Failure of its own; [Classify] cleans its text.
type Failure struct {
	Reason Reason `json:"reason"`

	// Detail is what went wrong: one line of valid UTF-8, at most [MaxDetail]
	// bytes, without invisible characters or secrets. It may quote the server.
	Detail string `json:"detail,omitempty"`

	// Remedy, if set, is a whole sentence that replaces the reason's usual
	// advice in [Failure.Describe].
	Remedy string `json:"remedy,omitempty"`

	// AllowEntry is the allow entry that would admit a blocked host, if any would.
	AllowEntry string `json:"allow_entry,omitempty"`

	// Status is the HTTP status of the answer, or 0.
	Status int `json:"status,omitempty"`

	// RetryAfter is the wait that the server asked for, or 0.
	RetryAfter time.Duration `json:"retry_after_ns,omitempty"`

	// MayHaveRun is false only if the request provably did not run.
	MayHaveRun bool `json:"may_have_run"`

	// TryOtherTransport reports that the server refused the shape of the
	// request, so it may speak another transport at the same URL.
	TryOtherTransport bool `json:"try_other_transport"`

	// Err is the cause, for [errors.Is] and [errors.As]. Its text may hold
	// secrets, so a Failure never prints or marshals it.
	Err error `json:"-"`
}

// Error returns the reason and the detail.
func (f *Failure) Error() string {
	if f.Detail == "" {
		return string(f.Reason)
	}
	return string(f.Reason) + ": " + clean(f.Detail, nil)
}

// Unwrap returns the cause.
func (f *Failure) Unwrap() error { return f.Err }
