package wire

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// A Message is a JSON-RPC request, notification or response. A parsed message
// shares the memory that it was parsed from.
type Message struct {
	ID     Value  // nil in a notification, and in an error that names no request
	Method string // empty in a response
	Params Object
	Result Object
	Error  *Error
}

// IsRequest reports whether m expects a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether m is a result or an error.
func (m *Message) IsResponse() bool { return m.Method == "" }

// An envelope is a message's top level before it has been judged.
type envelope struct {
	version, id, method, params, result, failure Value
	body                                         Object // params or result, split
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
	err = s.object(func(name []byte) (err error) {
		var field *Value
		switch string(name) {
		case "jsonrpc":
			field = &e.version
		case "id":
			field = &e.id
		case "method":
			field = &e.method
		case "params":
			field = &e.params
		case "result":
			field = &e.result
		case "error":
			field = &e.failure
		default:
			if ambiguity == nil {
				ambiguity = checkCase(string(name), envelopeNames)
			}
			return s.skip()
		}
		value := EmptyObject
		if (field == &e.params || field == &e.result) && s.peek() == '{' {
			var body Object
			if body, err = s.members(); field == &e.result || e.result == nil {
				e.body = body
			}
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
		m.Params = e.body
	case !IsNull(e.failure):
		m.Error = parseError(e.failure)
	case IsObject(e.result):
		m.Result = e.body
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
	var names [16][]byte
	ambiguity, err := e.scan(&scanner{data: data, unique: true, names: names[:0]})
	if syntax, ok := errors.AsType[*SyntaxError](err); ok && syntax.wellFormed {
		return Message{ID: e.message().ID}, Errorf(CodeInvalidRequest, "%v", err)
	} else if err != nil {
		return Message{}, Errorf(CodeParse, "%v", err)
	}
	m := e.message()
	if ambiguity == nil {
		ambiguity = e.check(&m)
	}
	if ambiguity != nil {
		return m, Errorf(CodeInvalidRequest, "%v", ambiguity)
	}
	return m, nil
}

func (e *envelope) check(m *Message) error {
	switch {
	case Text(e.version) != "2.0":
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
// a missing version. Invalid UTF-8 becomes U+FFFD. With an error, the message
// has an ID only if it was recognisably a response.
func Parse(data []byte) (Message, error) {
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	var e envelope
	_, err := e.scan(&scanner{data: data})
	m := e.message()
	switch {
	case err != nil:
	case e.version == nil && (e.id == nil || !IsObject(e.result) && !IsObject(e.failure)):
		err = errNotJSONRPC // such as a log line in JSON
	case m.Method != "" || m.Error != nil:
	case e.result == nil:
		err = errNotJSONRPC
	case !IsNull(e.result) && !IsObject(e.result):
		err = errors.New("the result is not a JSON object")
	}
	if err != nil && (e.version == nil || e.method != nil) {
		return Message{}, err
	} else if err != nil {
		return Message{ID: m.ID}, err
	}
	return m, nil
}

var errNotJSONRPC = errors.New("the JSON is not a JSON-RPC message")

// Batch returns the messages of a JSON-RPC batch, or nil if data is not one.
func Batch(data []byte) []Value {
	if s := (scanner{data: data}); s.peek() != '[' {
		return nil
	}
	messages, err := parseArray(data)
	if err != nil {
		return nil
	}
	return messages
}

// Encode returns m as one line of JSON between a prefix and a suffix, which
// are the framing.
func (m *Message) Encode(prefix, suffix string) *Buffer {
	buf := NewBuffer(len(prefix) + len(m.ID) + len(m.Method) + m.Params.size() + m.Result.size() + 64)
	b := append(append(buf.B, prefix...), `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		b = append(append(b, `,"id":`...), m.ID...)
	}
	switch {
	case m.Method != "":
		b = appendString(append(b, `,"method":`...), m.Method)
		if m.Params != nil {
			b = m.Params.appendTo(append(b, `,"params":`...))
		}
	case m.Error != nil:
		b = m.Error.object().appendTo(append(b, `,"error":`...))
	default:
		b = m.Result.appendTo(append(b, `,"result":`...))
	}
	// In valid JSON a line break can only be white space.
	blank(b[len(prefix):], '\n')
	blank(b[len(prefix):], '\r')
	buf.B = append(append(b, '}'), suffix...)
	return buf
}

func blank(b []byte, c byte) {
	for i := bytes.IndexByte(b, c); i >= 0; i = bytes.IndexByte(b, c) {
		b[i] = ' '
		b = b[i:]
	}
}
