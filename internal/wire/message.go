package wire

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/segmentio/asm/utf8"
)

// A Message is a JSON-RPC request, notification or response. A parsed message
// shares the memory that it was parsed from.
type Message struct {
	ID     Value  // nil in a notification, and in an error that names no request
	Method string // empty in a response
	Params Object
	Result Object
	Error  *Error

	// Arguments are the members of the parameter "arguments", if ParseStrict
	// found it worth keeping them.
	Arguments Object

	// Meta, unless empty, is encoded as the _meta of the parameters or the
	// result, which then must have none. Parsing leaves it empty.
	Meta Object
}

// IsRequest reports whether m expects a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether m is a result or an error.
func (m *Message) IsResponse() bool { return m.Method == "" }

// An envelope is a message's top level before it has been judged.
type envelope struct {
	version, id, method, params, result, failure Value
	paramsBody, resultBody                       Object // split

	// These two are set even if the member's value is malformed.
	asks    bool // it has a method or params
	answers bool // it has a result or an error
}

var envelopeNames = []string{"jsonrpc", "id", "method", "params", "result", "error"}

// scan validates the whole message and splits its body, in one pass. It
// returns the first ambiguity apart from the error that ended the scan.
func (e *envelope) scan(s *scanner) (ambiguity, err error) {
	if s.peek() != '{' {
		if _, err := s.value(); err != nil {
			return nil, err
		}
		return errors.New("a message must be a JSON object"), s.end()
	}
	err = s.walk(func(name []byte) (err error) {
		var field *Value
		var body *Object
		switch string(name) {
		case "jsonrpc":
			field = &e.version
		case "id":
			field = &e.id
		case "method":
			field, e.asks = &e.method, true
		case "params":
			field, body, e.asks = &e.params, &e.paramsBody, true
		case "result":
			field, body, e.answers = &e.result, &e.resultBody, true
		case "error":
			field, e.answers = &e.failure, true
		default:
			if ambiguity == nil {
				ambiguity = checkCase(string(name), envelopeNames)
			}
			return s.skip()
		}
		value := EmptyObject
		if body != nil && s.peek() == '{' {
			*body, err = s.members()
		} else {
			value, err = s.value()
		}
		if err == nil {
			*field = value
		}
		return err
	})
	if err == nil {
		err = s.end()
	}
	return ambiguity, err
}

func (e *envelope) message() Message {
	m := Message{Method: Text(e.method)}
	if IsString(e.id) || IsNumber(e.id) {
		m.ID = e.id
	}
	switch {
	case m.Method != "":
		if IsObject(e.params) {
			m.Params = e.paramsBody
		}
	case !IsNull(e.failure):
		m.Error = parseError(e.failure)
	case IsObject(e.result):
		m.Result = e.resultBody
	}
	return m
}

// ParseStrict reads a client's message. It refuses whatever the gateway and a
// server could read differently: invalid UTF-8, a duplicate key at any depth,
// and an envelope key in the wrong case. The message has its ID even when it
// is refused, if that much could be read.
func ParseStrict(data []byte) (Message, *Error) {
	if !utf8.Valid(data) {
		return Message{}, Errorf(CodeParse, "the message is not valid UTF-8")
	}
	var e envelope
	names := nameRooms.Get().(*nameRoom)
	s := scanner{data: data, unique: true, names: nameStack{few: names[:0]}}
	ambiguity, err := e.scan(&s)
	*names = nameRoom{}
	nameRooms.Put(names)
	if syntax, ok := errors.AsType[*SyntaxError](err); ok && syntax.wellFormed {
		return Message{ID: e.message().ID}, Errorf(CodeInvalidRequest, "%v", err)
	} else if err != nil {
		return Message{}, Errorf(CodeParse, "%v", err)
	}
	m := e.message()
	if m.Arguments = s.arguments; ambiguity == nil {
		ambiguity = e.check(&m)
	}
	if ambiguity != nil {
		return m, Errorf(CodeInvalidRequest, "%v", ambiguity)
	}
	return m, nil
}

// A nameRoom is enough for the scanner's names in a usual message.
type nameRoom [24]seenName

var nameRooms = sync.Pool{New: func() any { return new(nameRoom) }}

func (e *envelope) check(m *Message) error {
	switch {
	case !Is(e.version, "2.0"):
		return errors.New(`"jsonrpc" must be "2.0"`)
	case e.method == nil && (e.result == nil) == IsNull(e.failure):
		return errors.New(`a message needs a "method", or else one of "result" and "error"`)
	case e.method == nil && e.result != nil && !IsObject(e.result):
		return errors.New(`"result" must be an object`)
	case e.method == nil:
		return nil
	case m.Method == "":
		return errors.New(`"method" must be a string that is not empty`)
	case e.result != nil || e.failure != nil:
		return errors.New(`a message with a "method" cannot have a "result" or an "error"`)
	case e.id != nil && m.ID == nil:
		return errors.New(`"id" must be a string or a number`)
	case !IsNull(e.params) && !IsObject(e.params):
		return errors.New(`"params" must be an object`)
	}
	return nil
}

// Parse reads a server's message, and accepts all that has one clear meaning:
// a null result, a null error beside a result, an error that is only a string,
// a response that repeats the method, a missing version. Invalid UTF-8 becomes
// U+FFFD. What is recognisably a response but cannot be used gives
// ErrBrokenResponse, and the message then has its ID if that could be found.
func Parse(data []byte) (Message, error) {
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	var e envelope
	_, err := e.scan(&scanner{data: data})
	if IsObject(e.result) && slices.Contains([]string{"false", `""`, "0", "{}"}, string(e.failure)) {
		e.failure = nil // other ways to write "no error"
	}
	if e.id != nil && (IsObject(e.result) || IsObject(e.failure)) {
		e.method, e.asks = nil, false
	}
	m := e.message()
	switch {
	case err != nil:
	case e.version == nil && (e.id == nil || !IsObject(e.result) && !IsObject(e.failure)):
		return Message{}, errNotJSONRPC // such as a log line in JSON
	case m.Method != "" || m.Error != nil:
	case e.result == nil:
		err = errors.New("it has no result and no error")
	case !IsNull(e.result) && !IsObject(e.result):
		err = errors.New("the result is not a JSON object")
	}
	if err == nil {
		return m, nil
	}
	if e.asks || !e.answers && (e.version == nil || e.id == nil) {
		return Message{}, err
	}
	if e.id == nil {
		if match := trailingID.FindSubmatch(data[max(len(data)-128, 0):]); match != nil {
			m.ID = match[1]
		}
	}
	return Message{ID: m.ID}, fmt.Errorf("%w: %w", ErrBrokenResponse, err)
}

// ErrBrokenResponse tells a response that is unusable from noise on a stream.
var ErrBrokenResponse = errors.New("malformed response")

var errNotJSONRPC = errors.New("the JSON is not a JSON-RPC message")

// trailingID finds the ID beyond a malformed result, where the TypeScript SDK
// writes it. Without it the request would wait for its timeout.
var trailingID = regexp.MustCompile(`"jsonrpc": ?"2\.0", ?"id": ?([1-9]\d*)}\s*$`)

// MaxBatch is the most messages in a JSON-RPC batch.
const MaxBatch = 100

// Batch returns the messages of a JSON-RPC batch, or nil if data is not one. Of
// a batch that is too long it returns the first MaxBatch+1.
func Batch(data []byte) (messages []Value) {
	if s := (scanner{data: data}); s.peek() != '[' || s.skip() != nil || s.end() != nil {
		return nil
	}
	for message := range Each(data) {
		if messages = append(messages, message); len(messages) > MaxBatch {
			break
		}
	}
	return messages
}

// Encode returns m as one line of JSON between a prefix and a suffix, which
// are the framing.
func (m *Message) Encode(prefix, suffix string) *Buffer {
	buf := NewBuffer(len(prefix) + len(m.ID) + len(m.Method) + m.Params.Size() + m.Result.Size() + m.Meta.Size() + 64)
	b := append(append(buf.B, prefix...), `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		b = append(append(b, `,"id":`...), m.ID...)
	}
	switch {
	case m.Method != "":
		b = appendString(append(b, `,"method":`...), m.Method)
		if m.Params != nil || len(m.Meta) > 0 {
			b = m.appendBody(append(b, `,"params":`...), m.Params)
		}
	case m.Error != nil:
		b = m.Error.Object().appendTo(append(b, `,"error":`...))
	default:
		b = m.appendBody(append(b, `,"result":`...), m.Result)
	}
	// In valid JSON a line break can only be white space.
	blank(b[len(prefix):], '\n')
	blank(b[len(prefix):], '\r')
	buf.B = append(append(b, '}'), suffix...)
	return buf
}

func (m *Message) appendBody(dst []byte, body Object) []byte {
	if dst = body.appendTo(dst); len(m.Meta) == 0 {
		return dst
	}
	if dst = dst[:len(dst)-1]; len(body) > 0 {
		dst = append(dst, ',')
	}
	return append(m.Meta.appendTo(append(dst, `"_meta":`...)), '}')
}

func blank(b []byte, c byte) {
	for i := bytes.IndexByte(b, c); i >= 0; i = bytes.IndexByte(b, c) {
		b[i] = ' '
		b = b[i:]
	}
}
