package policy

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	maxElements = 1_000_000 // in an array that a condition reads
	fewMembers  = 16        // more than these are looked up by an index
)

// decode returns a CEL value that reads no further into v than it is asked to.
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
	e.spend(len(v) / bytesPerStep)
	var elements []*element
	for raw := range wire.Each(v) {
		if len(elements) == maxElements {
			e.refuse(fmt.Sprintf("an array has more than %d elements", maxElements))
		}
		elements = append(elements, &element{raw: raw})
	}
	return types.NewList(e, elements)
}

type element struct {
	raw   wire.Value
	value ref.Val
}

// NativeToValue implements types.Adapter, to decode an element on first use.
func (e *evaluation) NativeToValue(native any) ref.Val {
	el, ok := native.(*element)
	if !ok {
		return types.DefaultTypeAdapter.NativeToValue(native)
	}
	if el.value == nil {
		el.value = e.decode(el.raw)
	}
	return el.value
}

// An object is a JSON object as a CEL map. Many servers match keys without
// regard to case, so it refuses any reading that would depend on case.
type object struct {
	e       *evaluation
	raw     wire.Value
	members wire.Object
	values  []ref.Val      // of the members, once decoded
	index   map[string]int // by foldKey; -1 for one that two members share
	vetted  *condition
}

func (o *object) split() {
	if o.members != nil {
		return
	}
	o.e.spend(len(o.raw) / bytesPerStep)
	if o.members = wire.Members(o.raw); o.members == nil {
		o.e.refuse(fmt.Sprintf("it needs an object of at most %d members", wire.MaxMembers))
	}
	o.values = make([]ref.Val, len(o.members))
	if len(o.members) > fewMembers {
		o.index = make(map[string]int, len(o.members))
		for i, m := range o.members {
			folded := foldKey(m.Name)
			if _, shared := o.index[folded]; shared {
				i = -1
			}
			o.index[folded] = i
		}
	}
}

// position returns the place of the member with that name, or -1.
func (o *object) position(name string) int {
	o.split()
	o.e.spend(len(name) / bytesPerStep)
	if o.index != nil {
		i, found := o.index[foldKey(name)]
		if !found {
			return -1
		}
		if i < 0 || o.members[i].Name != name {
			o.refuseCase(name)
		}
		return i
	}
	found := -1
	for i := range o.members {
		if other := o.members[i].Name; strings.EqualFold(other, name) {
			if found >= 0 || other != name {
				o.refuseCase(name)
			}
			found = i
		}
	}
	return found
}

// vet prepares for a reading of all the keys.
func (o *object) vet() {
	if o.split(); o.vetted == o.e.condition {
		return
	}
	for _, m := range o.members {
		if spellings := o.e.condition.constants[foldKey(m.Name)]; spellings != nil && !slices.Contains(spellings, m.Name) {
			o.refuseCase(spellings[0])
		}
		o.position(m.Name)
	}
	o.vetted = o.e.condition
}

func (o *object) refuseCase(name string) {
	if o.e.condition.spells(name) {
		o.e.refuse(fmt.Sprintf("a key in the arguments differs from %q only by case", name))
	}
	o.e.refuse("a key in the arguments differs from another only by case")
}

// foldKey gives the same text for two keys just when strings.EqualFold is true.
func foldKey(key string) string {
	return strings.Map(func(c rune) rune {
		least := c
		for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, key)
}

// The rest implements traits.Mapper.

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, ok := key.(types.String)
	if !ok {
		return nil, false
	}
	i := o.position(string(name))
	if i < 0 {
		return nil, false
	}
	if o.values[i] == nil {
		o.values[i] = o.e.decode(o.members[i].Value)
	}
	return o.values[i], true
}

func (o *object) Get(key ref.Val) ref.Val {
	if v, found := o.Find(key); found {
		return v
	}
	return types.NewErr("no such key: %v", key)
}

func (o *object) Contains(key ref.Val) ref.Val {
	name, ok := key.(types.String)
	return types.Bool(ok && o.position(string(name)) >= 0)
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
		names[i] = m.Name
	}
	return types.NewStringList(o.e, names).Iterator()
}

func (o *object) Equal(other ref.Val) ref.Val {
	m, ok := other.(traits.Mapper)
	if !ok || o.Size() != m.Size() {
		return types.False
	}
	for _, member := range o.members {
		key := types.String(member.Name)
		if v, found := m.Find(key); !found || types.Equal(o.Get(key), v) != types.True {
			return types.False
		}
	}
	return types.True
}

func (o *object) IsZeroValue() bool { return o.Size() == types.IntZero }
func (o *object) Type() ref.Type    { return types.MapType }
func (o *object) Value() any        { return o.raw }

func (o *object) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }

func (o *object) ConvertToType(t ref.Type) ref.Val {
	if t == types.TypeType {
		return types.MapType
	}
	return types.NewErr("an object is no %s", t.TypeName())
}
