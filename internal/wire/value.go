package wire

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Value is the bytes of one valid JSON value, without surrounding space.
// Nil means absent.
type Value = json.RawMessage

// Values that need no encoding.
var (
	True        = Value("true")
	EmptyObject = Value("{}")
)

// AsSent keeps a server's JSON as it came, faults and all.
var AsSent = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// String returns s as a JSON string.
func String(s string) Value { return appendString(make(Value, 0, len(s)+2), s) }

// Int returns n as a JSON number.
func Int(n int64) Value { return strconv.AppendInt(nil, n, 10) }

// Array returns the values as a JSON array.
func Array(values ...Value) Value {
	out := Value{'['}
	for i, v := range values {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, v...)
	}
	return append(out, ']')
}

// Strings returns the texts as a JSON array of strings.
func Strings(texts []string) Value {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i] = String(text)
	}
	return Array(values...)
}

// IsString reports whether v is a JSON string.
func IsString(v Value) bool { return len(v) > 0 && v[0] == '"' }

// IsNumber reports whether v is a JSON number.
func IsNumber(v Value) bool { return len(v) > 0 && (v[0] == '-' || v[0]-'0' < 10) }

// IsObject reports whether v is a JSON object.
func IsObject(v Value) bool { return len(v) > 0 && v[0] == '{' }

// IsArray reports whether v is a JSON array.
func IsArray(v Value) bool { return len(v) > 0 && v[0] == '[' }

// IsTrue reports whether v is the literal true.
func IsTrue(v Value) bool { return string(v) == "true" }

// IsNull reports whether v is null or absent.
func IsNull(v Value) bool { return len(v) == 0 || v[0] == 'n' }

// Text returns the content of a JSON string, and "" for any other value.
func Text(v Value) string {
	switch {
	case len(v) < 2 || !IsString(v):
		return ""
	case bytes.IndexByte(v, '\\') < 0:
		return string(v[1 : len(v)-1])
	}
	return string(unescape(v))
}

// Is reports whether v is the JSON string of text, which needs no escapes.
func Is(v Value, text string) bool {
	return IsString(v) && (string(v[1:len(v)-1]) == text || bytes.IndexByte(v, '\\') >= 0 && Text(v) == text)
}

// Texts returns the strings of a JSON array, leaving out other elements.
func Texts(v Value) []string {
	var texts []string
	for element := range Each(v) {
		if IsString(element) {
			texts = append(texts, Text(element))
		}
	}
	return texts
}

// Elements returns the elements of a JSON array, and nil for any other value.
func Elements(v Value) []Value { return slices.Collect(Each(v)) }

// Each yields the elements of a JSON array, and nothing for any other value.
func Each(v Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if s := (scanner{data: v}); s.peek() == '[' {
			_ = s.walk(func([]byte) error {
				element, err := s.value()
				if err == nil && !yield(element) {
					return io.EOF
				}
				return err
			})
		}
	}
}

// LongerThan reports whether v is an array of more than n elements.
func LongerThan(v Value, n int) bool {
	for range Each(v) {
		if n--; n < 0 {
			return true
		}
	}
	return false
}

// Identical reports whether two values are the same memory, as when an edit has changed nothing.
func Identical(a, b Value) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// Canonical returns v in one spelling, whatever its spacing, escapes and order
// of members. Numbers stay as they are, so no two values become one. A value
// with a duplicate key or a lone surrogate is left as it is, for the same reason.
func Canonical(v Value) Value {
	out := jsontext.Value(slices.Clone(v))
	if out.Format(jsontext.ReorderRawObjects(true)) != nil {
		return v
	}
	return Value(out)
}

// unescape and appendString ignore the library's only possible complaint:
// invalid Unicode, which it has replaced with U+FFFD.

func unescape(quoted []byte) []byte {
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}

func appendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}
