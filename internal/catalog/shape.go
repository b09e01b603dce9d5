package catalog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A shape says what the official clients accept in an object's known members.
type shape map[string]field

type field struct {
	is       func(wire.Value) bool
	what     string
	inner    shape  // of the object, or of each object in the array
	required string // a member that each of those must have
	hint     bool   // it only helps to display or rank the item, which works without it
}

var (
	text   = field{is: wire.IsString, what: "a string"}
	number = field{is: wire.IsNumber, what: "a number"}
	flag   = field{is: func(v wire.Value) bool { return v[0] == 't' || v[0] == 'f' }, what: "true or false"}
	texts  = field{is: every(wire.IsString), what: "an array of strings"}

	icons = arrayOf("src", shape{
		"src": text, "mimeType": text, "sizes": hint(texts.what, texts.is), "theme": hint("light or dark", oneOf("light", "dark")),
	})
)

func objectOf(s shape) field { return field{is: wire.IsObject, what: "an object", inner: s} }

func arrayOf(required string, s shape) field {
	return field{is: wire.IsArray, what: "an array", inner: s, required: required}
}

func hint(what string, is func(wire.Value) bool) field { return field{is: is, what: what, hint: true} }

func oneOf(words ...string) func(wire.Value) bool {
	return func(v wire.Value) bool { return slices.Contains(words, wire.Text(v)) }
}

func every(is func(wire.Value) bool) func(wire.Value) bool {
	return func(v wire.Value) bool {
		return wire.IsArray(v) && !slices.ContainsFunc(wire.Elements(v), func(element wire.Value) bool { return !is(element) })
	}
}

func isInteger(v wire.Value) bool {
	_, err := strconv.ParseInt(string(v), 10, 64)
	return err == nil
}

func isFraction(v wire.Value) bool {
	n, err := strconv.ParseFloat(string(v), 64)
	return err == nil && n >= 0 && n <= 1
}

// strictTime refuses what time.Parse lets pass, such as a decimal comma.
var strictTime = regexp.MustCompile(`T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`)

func isTime(v wire.Value) bool {
	_, err := time.Parse(time.RFC3339, wire.Text(v))
	return err == nil && strictTime.MatchString(wire.Text(v))
}

var resourceShape = shape{
	"name": text, "title": text, "description": text, "icons": icons, "_meta": objectOf(nil),
	"uri": text, "uriTemplate": text, "mimeType": text, "size": hint("an integer", isInteger),
	"annotations": objectOf(shape{
		"audience":     hint("an array of roles", every(oneOf("user", "assistant"))),
		"priority":     hint("between 0 and 1", isFraction),
		"lastModified": hint("a time with its zone", isTime),
	}),
}

var identityShape = shape{"name": text, "version": text, "title": text, "description": text, "websiteUrl": text, "icons": icons}

var shapes = [len(wire.Kinds)]shape{
	wire.Tools: {
		"name": text, "title": text, "description": text, "icons": icons, "_meta": objectOf(nil),
		"annotations": objectOf(shape{
			"title": text, "readOnlyHint": flag, "destructiveHint": flag, "idempotentHint": flag, "openWorldHint": flag,
		}),
	},
	wire.Prompts: {
		"name": text, "title": text, "description": text, "icons": icons, "_meta": objectOf(nil),
		"arguments": arrayOf("name", shape{"name": text, "title": text, "description": text, "required": flag}),
	},
	wire.Resources: resourceShape,
	wire.Templates: resourceShape,
}

// asObject reads [] where an object belongs as {}, which is how PHP writes it.
func asObject(v wire.Value) wire.Value {
	if string(v) == "[]" {
		return wire.EmptyObject
	}
	return v
}

// check drops the known members that are null, which is how many languages write
// "absent", and the unusable hints. It refuses any other that does not fit. Of a
// repeated member it keeps the last, as clients do.
func (s shape) check(o wire.Object, leftOut func(why error)) (wire.Object, error) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		f, value := s[name], o.Get(name)
		if f.is(wire.EmptyObject) {
			value = asObject(value)
		}
		var err error
		switch {
		case wire.IsNull(value):
			value = nil
		case !f.is(value):
			err = fmt.Errorf("its %q is not %s", name, f.what)
			if !f.hint {
				return nil, err
			}
			leftOut(err)
			value = nil
		case f.inner != nil:
			if value, err = f.checkInner(value, leftOut); err != nil {
				return nil, fmt.Errorf("in %q, %w", name, err)
			}
		}
		o = o.With(name, value)
	}
	return o, nil
}

func (f field) checkInner(v wire.Value, leftOut func(why error)) (wire.Value, error) {
	if wire.IsObject(v) {
		o, err := f.inner.check(wire.Members(v), leftOut)
		return o.JSON(), err
	}
	elements := wire.Elements(v)
	for i, element := range elements {
		o, err := f.inner.check(wire.Members(element), leftOut)
		if err != nil {
			return nil, err
		} else if o.Get(f.required) == nil {
			return nil, fmt.Errorf("an entry has no %q", f.required)
		}
		elements[i] = o.JSON()
	}
	return wire.Array(elements...), nil
}
