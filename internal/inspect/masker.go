// Package inspect looks into the content of messages, and masks the
// credentials that a server echoes.
package inspect

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const redacted = "[redacted]"

// A Masker replaces one server's credentials with "[redacted]", in each of
// their [failure.Spellings] and under JSON's escapes. It is safe for concurrent
// use, and a nil Masker changes nothing.
type Masker struct {
	spellings []string
	filter    func() *filter
}

// NewMasker returns nil if there is no credential of six bytes or more.
func NewMasker(credentials []string) *Masker {
	var spellings []string
	for _, credential := range credentials {
		spellings = append(spellings, slices.DeleteFunc(failure.Spellings(credential), func(s string) bool {
			return strings.Count(s, `\`) > strings.Count(credential, `\`) // escapes are undone instead
		})...)
	}
	if len(spellings) == 0 {
		return nil
	}
	slices.Sort(spellings)
	spellings = slices.Compact(spellings)
	return &Masker{spellings, sync.OnceValue(func() *filter { return newFilter(spellings, credentials) })}
}

// Text returns s with its credentials masked.
func (m *Masker) Text(s string) string {
	if m == nil || !m.filter().mayHold([]byte(s)) {
		return s
	}
	return redact(s, m.find(s, maxLayers-1))
}

// Value returns v itself if it is clean, and otherwise a masked copy. That is
// valid JSON: a number that holds a credential becomes a string.
func (m *Masker) Value(v wire.Value) wire.Value {
	if m == nil || !m.filter().mayHold(v) {
		return v
	}
	var out, previous wire.Value
	copied := 0
	for start, end := nextScalar(v, 0); start < end; start, end = nextScalar(v, end) {
		if masked := m.scalar(previous, v[start:end]); masked != nil {
			out, copied = append(append(out, v[copied:start]...), masked...), end
		}
		previous = v[start:end]
	}
	if out == nil {
		return v
	}
	return append(out, v[copied:]...)
}

// Object returns o itself if it is clean, and otherwise a masked copy.
func (m *Masker) Object(o wire.Object) wire.Object {
	if m == nil {
		return o
	}
	out := o
	for i, member := range o {
		name, value := m.Text(member.Name), m.Value(member.Value)
		if name == member.Name && bytes.Equal(value, member.Value) { // at once, if it is the same memory
			continue
		}
		if &out[0] == &o[0] {
			out = slices.Clone(o)
		}
		out[i] = wire.Member{Name: name, Value: value}
	}
	return out
}

// scalar returns the replacement for a string or number, or nil if it is clean.
func (m *Masker) scalar(previous, v wire.Value) wire.Value {
	if !m.filter().mayHold(v) {
		return nil
	}
	text := string(v)
	if wire.IsString(v) {
		text = text[1:max(1, len(text)-1)]
	}
	spans := m.findEscaped(text, maxLayers)
	switch {
	case len(spans) == 0:
		return nil
	case !wire.IsString(v):
		return wire.String(redacted)
	case wire.Is(previous, "blob") || wire.Is(previous, "data"):
		// Clients refuse a whole result if its binary content is not base64.
		if data, err := base64.StdEncoding.DecodeString(wire.Text(v)); err == nil {
			if masked := m.Text(string(data)); masked != string(data) {
				return wire.String(m.Text(base64.StdEncoding.EncodeToString([]byte(masked))))
			}
		}
	}
	return wire.Value(`"` + redact(text, spans) + `"`)
}

// nextScalar returns the bounds of the first name, string or number in v[from:].
// They are equal if there is none.
func nextScalar(v wire.Value, from int) (start, end int) {
	for start = from; start < len(v) && !wire.IsString(v[start:]) && !wire.IsNumber(v[start:]); {
		start++
	}
	if !wire.IsString(v[start:]) {
		return start, len(v) - len(bytes.TrimLeft(v[start:], "+-.0123456789eE"))
	}
	for end = start + 1; end < len(v) && v[end] != '"'; end++ {
		if v[end] == '\\' {
			end++
		}
	}
	return start, min(end+1, len(v))
}

// redact replaces the spans of text, joining those that overlap.
func redact(text string, spans [][2]int) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	var b strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] >= done {
			b.WriteString(text[done:span[0]])
			b.WriteString(redacted)
		}
		done = max(done, span[1])
	}
	return b.String() + text[done:]
}
