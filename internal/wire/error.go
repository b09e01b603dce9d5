package wire

import (
	"bytes"
	"fmt"
	"strconv"
)

// Error codes of JSON-RPC and MCP.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeResourceNotFound   = -32002 // legacy revisions only
	CodeURLRequired        = -32042 // likewise
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022

	// CodeRefused is the gateway's own, from outside the range that JSON-RPC reserves.
	CodeRefused = -31000
)

// An Error is a JSON-RPC error. It owns its memory.
type Error struct {
	Code    int64
	Message string
	Data    Value // nil if there is none
}

// Errorf returns an Error with a formatted message.
func Errorf(code int64, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithData returns a copy of e that carries data.
func (e *Error) WithData(data Object) *Error {
	return &Error{Code: e.Code, Message: e.Message, Data: data.JSON()}
}

func (e *Error) Error() string { return fmt.Sprintf("%s (JSON-RPC error %d)", e.Message, e.Code) }

// Object returns the error as it is sent.
func (e *Error) Object() Object {
	return Object{}.With("code", Int(e.Code)).With("message", String(e.Message)).With("data", e.Data)
}

// parseError makes a valid error of whatever a peer put in "error".
func parseError(v Value) *Error {
	o := Members(v)
	e := &Error{Code: CodeInternal, Message: o.Text("message"), Data: bytes.Clone(o.Get("data"))}
	if code, err := strconv.ParseInt(string(bytes.Trim(o.Get("code"), `"`)), 10, 64); err == nil {
		e.Code = code
	}
	if IsString(v) {
		e.Message = Text(v)
	} else if !IsString(o.Get("message")) {
		e.Message = string(v)
	}
	return e
}
