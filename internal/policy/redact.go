package policy

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A redactor walks JSON once, and starts a copy at the first match.
type redactor struct {
	dec     jsontext.Decoder
	ahead   jsontext.Decoder
	filters Filters
	in, out wire.Value
	copied  int     // how much of in is in out
	found   Filters // the rules that have matched
	last    *rule   // the latest of them
}

func (r *redactor) walk(at place) error {
	kind := r.dec.PeekKind()
	if kind != '{' && kind != '[' {
		raw, err := r.dec.ReadValue()
		if err == nil && (kind == '"' || kind == '0') && !at.spares(wire.Value(raw)) {
			_, err = r.inspect(raw, decoded(raw))
		}
		return err
	}
	_, err := r.dec.ReadToken()
	if err == nil && kind == '{' {
		err = r.members(at)
	}
	for err == nil && kind == '[' && r.dec.PeekKind() != ']' {
		err = r.walk(at.element())
	}
	if err == nil {
		_, err = r.dec.ReadToken()
	}
	return err
}

func (r *redactor) members(at place) error {
	var marked map[string]bool // the names that hold the mark, which alone can collide
	media := at == inBlock && r.isMedia()
	for r.dec.PeekKind() != '}' {
		raw, err := r.dec.ReadValue()
		if err != nil {
			return err
		}
		name := decoded(raw)
		inner, fixed := at.member(name, media)
		if !fixed {
			if name, err = r.inspect(raw, name); err != nil {
				return err
			}
		}
		if bytes.Contains(name, []byte(redacted)) {
			if marked == nil {
				marked = map[string]bool{}
			}
			if marked[string(name)] {
				return errCollision
			}
			marked[string(name)] = true
		}
		if err := r.walk(inner); err != nil {
			return err
		}
	}
	return nil
}

// isMedia looks ahead for the type of the content block that was just opened.
func (r *redactor) isMedia() bool {
	r.ahead.Reset(bytes.NewBuffer(r.in[r.dec.InputOffset()-1:]), lenient...)
	_, err := r.ahead.ReadToken()
	for err == nil && r.ahead.PeekKind() == '"' {
		var name, value jsontext.Value
		name, _ = r.ahead.ReadValue()
		isType := wire.Is(wire.Value(name), "type")
		if value, err = r.ahead.ReadValue(); isType {
			return wire.Is(wire.Value(value), "image") || wire.Is(wire.Value(value), "audio")
		}
	}
	return false
}

// decoded returns a string's content, or a number as it is written.
func decoded(raw []byte) []byte {
	switch {
	case !wire.IsString(raw):
		return raw
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // invalid Unicode becomes U+FFFD
	return text
}

// inspect applies the patterns to the token just read, and returns its new text.
func (r *redactor) inspect(raw, text []byte) ([]byte, error) {
	var spans [][]int
	for _, c := range r.filters {
		if c.Action == Deny {
			if c.pattern.find(text, 1) != nil {
				r.last = c
				return nil, errFound
			}
		} else if found := c.pattern.find(text, -1); found != nil {
			spans, r.last = append(spans, found...), c
			if !slices.Contains(r.found, c) {
				r.found = append(r.found, c)
			}
		}
	}
	if spans == nil {
		return text, nil
	}
	slices.SortFunc(spans, func(a, b []int) int { return a[0] - b[0] })
	out, done := make([]byte, 0, len(text)+len(redacted)), 0
	for _, span := range spans {
		if span[0] >= done { // or else it overlaps the one before
			out = append(append(out, text[done:span[0]]...), redacted...)
		}
		done = max(done, span[1])
	}
	out = append(out, text[done:]...)
	end := int(r.dec.InputOffset())
	r.out, _ = jsontext.AppendQuote(append(r.out, r.in[r.copied:end-len(raw)]...), out)
	r.copied = end
	return out, nil
}
