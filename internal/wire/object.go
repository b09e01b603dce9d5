package wire

import (
	"fmt"
	"slices"
	"strings"
)

// MaxMembers is the most members in an object that is split into an Object.
// Values inside it, such as a tool's arguments, have no such limit.
const MaxMembers = 100_000

// A Member is one name and value of an Object.
type Member struct {
	Name  string
	Value Value

	// What the scanner saw of it, which spares a second look.
	bareName bool // the name needs no escapes
	noURI    bool
}

// MayHoldURI is false if the value certainly has no member "uri" or "_meta" at
// any depth, and no string that begins with "ui:/" or "ext+". Most large values
// have none, and then need not be searched.
func (m Member) MayHoldURI() bool { return !m.noURI }

// An Object is a JSON object split into its members, in their order. Its
// methods never change it. The zero value is empty.
type Object []Member

// ParseObject validates data and splits it. The values share data's memory.
func ParseObject(data []byte) (Object, error) {
	s := scanner{data: data}
	o, err := s.members()
	if err != nil {
		return nil, err
	}
	return o, s.end()
}

// Members splits a JSON object, and returns nil for any other value.
func Members(v Value) Object {
	if !IsObject(v) {
		return nil
	}
	o, _ := ParseObject(v)
	return o
}

func (s *scanner) members() (Object, error) {
	if s.peek() != '{' {
		return nil, s.fail(s.pos, "expected an object")
	}
	o := make(Object, 0, 4)
	err := s.walk(func(name []byte) error {
		if len(o) == MaxMembers {
			return s.refuse(s.pos, fmt.Sprintf("more than %d members", MaxMembers))
		}
		bare, uris := !s.escapedName, s.uris
		read := s.value
		if s.unique && len(s.data) > worthSplitting && string(name) == "arguments" && s.peek() == '{' {
			read = s.splitArguments
		}
		value, err := read()
		o = append(o, Member{intern(name), value, bare, s.uris == uris})
		return err
	})
	return o, err
}

// worthSplitting is the size of a message from which scanning its arguments a
// second time would cost more than noting their members.
const worthSplitting = 2 << 10

// splitArguments is value, for an object whose members are kept if they are few.
func (s *scanner) splitArguments() (Value, error) {
	const few = 64
	start := s.pos
	err := s.walk(func(name []byte) error {
		value, err := s.value()
		if len(s.arguments) <= few {
			s.arguments = append(s.arguments, Member{Name: string(name), Value: value})
		}
		return err
	})
	if len(s.arguments) > few {
		s.arguments = nil
	}
	return s.data[start:s.pos:s.pos], err
}

// intern spares an allocation for the names that every call has.
func intern(name []byte) string {
	for _, common := range commonNames {
		if common == string(name) {
			return common
		}
	}
	return string(name)
}

var commonNames = []string{
	"name", "arguments", "_meta", MetaVersion, MetaCapabilities, MetaClientInfo, MetaProgressToken,
	"content", "resultType", "structuredContent", "isError", MetaServerInfo, "elicitation", "sampling", "roots",
}

// Get returns the named member's value, or nil. Where a name repeats, the last
// counts, as it does in JavaScript, Python and Go.
func (o Object) Get(name string) Value {
	for i := range slices.Backward(o) {
		if o[i].Name == name {
			return o[i].Value
		}
	}
	return nil
}

// Text returns the named member if it is a string, and otherwise "".
func (o Object) Text(name string) string { return Text(o.Get(name)) }

// Object returns the named member if it is an object, and otherwise nil.
func (o Object) Object(name string) Object { return Members(o.Get(name)) }

// At returns the value at the end of a path through nested objects, or nil.
func (o Object) At(path ...string) Value {
	for _, name := range path[:len(path)-1] {
		o = o.Object(name)
	}
	return o.Get(path[len(path)-1])
}

// With returns a copy of o in which the named member has the given value. An
// existing member keeps its place, and a nil value removes it.
func (o Object) With(name string, value Value) Object {
	if value == nil {
		return o.Without(name)
	}
	out := make(Object, 0, len(o)+1)
	for _, m := range o {
		switch {
		case m.Name != name:
			out = append(out, m)
		case value != nil:
			out, value = append(out, Member{Name: name, Value: value, bareName: m.bareName}), nil
		}
	}
	if value != nil {
		out = append(out, Member{Name: name, Value: value})
	}
	return out
}

// WithDefault returns o with the named member set, unless it has one already.
func (o Object) WithDefault(name string, value Value) Object {
	if !IsNull(o.Get(name)) {
		return o
	}
	return o.With(name, value)
}

// Without returns o less the named members.
func (o Object) Without(names ...string) Object {
	named := func(m Member) bool { return slices.Contains(names, m.Name) }
	switch first := slices.IndexFunc(o, named); first {
	case -1:
		return o
	case len(o) - 1:
		return o[:first:first]
	}
	return slices.DeleteFunc(slices.Clone(o), named)
}

// JSON returns o encoded, in memory of its own.
func (o Object) JSON() Value { return o.appendTo(make(Value, 0, o.Size())) }

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) { return o.JSON(), nil }

// optionalJSON is JSON, but absent for an empty object.
func (o Object) optionalJSON() Value {
	if len(o) == 0 {
		return nil
	}
	return o.JSON()
}

// WithMeta returns o with the given _meta, or with none if meta is empty.
func (o Object) WithMeta(meta Object) Object { return o.With("_meta", meta.optionalJSON()) }

// Size is the encoded length, unless a name needs escapes.
func (o Object) Size() int {
	n := 2
	for _, m := range o {
		n += len(m.Name) + len(m.Value) + 4
	}
	return n
}

func (o Object) appendTo(dst []byte) []byte {
	dst = append(dst, '{')
	for i, m := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		if m.bareName {
			dst = append(append(append(dst, '"'), m.Name...), `":`...)
		} else {
			dst = append(appendString(dst, m.Name), ':')
		}
		dst = append(dst, m.Value...)
	}
	return append(dst, '}')
}

// CheckCase refuses a member whose name differs from one of the given names
// only by case. Go's encoding/json, among others, would take it for that
// field, and so act on another value than the one that was routed.
func (o Object) CheckCase(names ...string) error {
	for _, m := range o {
		if err := checkCase(m.Name, names); err != nil {
			return err
		}
	}
	return nil
}

func checkCase(name string, names []string) error {
	if slices.Contains(names, name) {
		return nil
	}
	for _, want := range names {
		if strings.EqualFold(name, want) {
			return fmt.Errorf("key %q differs from %q only by case", name, want)
		}
	}
	return nil
}
