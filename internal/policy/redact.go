package policy

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// deepestBlock leaves room for an image in a tool's result in a task's sampling request.
const deepestBlock = 16

// A redactor walks JSON once, and starts a copy at the first match.
type redactor struct {
	dec     jsontext.Decoder
	search  search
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
// Looking ahead at every level would read deep nesting over and over.
func (r *redactor) isMedia() bool {
	if r.dec.StackDepth() > deepestBlock {
		return false
	}
	for name, value := range wire.EachMember(r.in[r.dec.InputOffset()-1:]) {
		if name == "type" {
			return wire.Is(value, "image") || wire.Is(value, "audio")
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
	r.search.spans = nil
	for _, c := range r.filters {
		before := len(r.search.spans)
		r.search.find(c.pattern, text)
		if len(r.search.spans) == before {
			continue
		}
		r.last = c
		switch {
		case c.Action == Deny:
			return nil, errFound
		case r.search.steps < 0:
			return nil, errTooSlow
		case !slices.Contains(r.found, c):
			r.found = append(r.found, c)
		}
	}
	spans := r.search.spans
	if spans == nil {
		return text, nil
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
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
