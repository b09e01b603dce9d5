package policy

import (
	"errors"
	"reflect"
	"slices"
	"sort"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const maxElements = 1_000_000 // in an array that a condition reads

// decode returns v as a CEL value. An object's members wait until they are read.
func (e *evaluation) decode(v wire.Value) ref.Val {
	switch {
	case wire.IsString(v):
		return types.String(wire.Text(v))
	case wire.IsNumber(v):
		return number(v)
	case wire.IsNull(v):
		return types.NullValue
	case wire.IsObject(v):
		return &object{e: e, raw: v}
	case !wire.IsArray(v):
		return types.Bool(wire.IsTrue(v))
	}
	e.spend(len(v) / 2) // dear, since each level of nesting reads it again
	var elements []ref.Val
	for raw := range wire.Each(v) {
		if len(elements) == maxElements {
			e.refuse("an array has more than %d elements", maxElements)
		}
		elements = append(elements, e.decode(raw))
	}
	return types.NewRefValList(types.DefaultTypeAdapter, elements)
}

// An object is a JSON object as a CEL map. Many servers match keys without
// regard to case, so it refuses any reading that would depend on case.
type object struct {
	e       *evaluation
	raw     wire.Value
	given   wire.Object // raw's members, if the caller had them
	isSplit bool
	members []member // by folded name
	vetted  *condition
}

type member struct {
	name, folded string
	raw          wire.Value
	value        ref.Val // once decoded
}

func (o *object) split() {
	if o.isSplit {
		return
	}
	o.e.spend(len(o.raw) / bytesPerStep)
	add := func(name string, raw wire.Value) bool {
		if len(o.members) == wire.MaxMembers {
			o.e.refuse("an object has more than %d members", wire.MaxMembers)
		}
		o.members = append(o.members, member{name: name, folded: fold(name), raw: raw})
		return true
	}
	for _, m := range o.given {
		add(m.Name, m.Value)
	}
	if o.given == nil {
		wire.EachMember(o.raw)(add)
	}
	if o.isSplit = wire.IsObject(o.raw); !o.isSplit {
		o.e.refuse("the arguments are not an object")
	}
	slices.SortFunc(o.members, func(a, b member) int { return strings.Compare(a.folded, b.folded) })
}

// member returns the one with that name, or nil.
func (o *object) member(key ref.Val) *member {
	name, ok := key.(types.String)
	if !ok {
		o.e.refuse("it looks for a key that is not a string")
	}
	o.split()
	o.e.spend(len(name) / bytesPerStep)
	folded := fold(string(name))
	i, found := sort.Find(len(o.members), func(i int) int { return strings.Compare(folded, o.members[i].folded) })
	if !found {
		return nil
	}
	if o.members[i].name != string(name) || i+1 < len(o.members) && o.members[i+1].folded == folded {
		o.refuseCase(string(name))
	}
	return &o.members[i]
}

// vet prepares for a reading of all the keys.
func (o *object) vet() {
	if o.split(); o.vetted == o.e.condition {
		return
	}
	for i, m := range o.members {
		if spellings := o.e.condition.constants[m.folded]; spellings != nil && !slices.Contains(spellings, m.name) {
			o.refuseCase(spellings[0])
		} else if i > 0 && o.members[i-1].folded == m.folded {
			o.refuseCase(m.name)
		}
	}
	o.vetted = o.e.condition
}

func (o *object) refuseCase(name string) {
	if o.e.condition.spells(name) {
		o.e.refuse("a key in the arguments differs from %q only by case", name)
	}
	o.e.refuse("a key in the arguments differs from another only by case")
}

// The rest implements traits.Mapper.

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	m := o.member(key)
	if m == nil {
		return nil, false
	}
	if m.value == nil {
		m.value = o.e.decode(m.raw)
	}
	return m.value, true
}

func (o *object) Get(key ref.Val) ref.Val {
	if v, found := o.Find(key); found {
		return v
	}
	return types.NewErr("no such key: %v", key)
}

func (o *object) Size() ref.Val {
	o.vet()
	return types.Int(len(o.members))
}

func (o *object) Iterator() traits.Iterator {
	o.vet()
	o.e.spend(len(o.members))
	names := make([]string, len(o.members))
	for i, m := range o.members {
		names[i] = m.name
	}
	return types.NewStringList(types.DefaultTypeAdapter, names).Iterator()
}

func (o *object) Contains(key ref.Val) ref.Val { return types.Bool(o.member(key) != nil) }
func (o *object) Equal(other ref.Val) ref.Val  { return o.e.equal(o, other) }
func (o *object) IsZeroValue() bool            { return o.Size() == types.IntZero }
func (o *object) Type() ref.Type               { return types.MapType }
func (o *object) Value() any                   { return o.raw }

func (o *object) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }

func (o *object) ConvertToType(t ref.Type) ref.Val {
	if t == types.TypeType {
		return types.MapType
	}
	return types.NoSuchOverloadErr()
}
