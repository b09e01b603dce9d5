package policy

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// In plain CEL, "true" == true is false. But many servers take one for the
// other, so here a comparison of two JSON types is an error, at any depth.
var mismatch = types.NewErrWithNodeID(1, "compared values of different types") // with an ID, CEL leaves it unchanged

func (e *evaluation) equal(a, b ref.Val) ref.Val {
	e.spend(1 + min(len(textOf(a)), len(textOf(b)))/bytesPerStep)
	if a.Type() != b.Type() && (!isNumber(a) || !isNumber(b)) {
		return mismatch
	}
	switch a := a.(type) {
	case *types.Optional:
		if b := b.(*types.Optional); a.HasValue() && b.HasValue() {
			return e.equal(a.GetValue(), b.GetValue())
		}
	case collection:
		return e.equalItems(a, b.(collection))
	}
	return a.Equal(b)
}

// A collection is a list or a map.
type collection interface {
	traits.Sizer
	traits.Iterable
	traits.Indexer
	traits.Container
}

func (e *evaluation) equalItems(a, b collection) ref.Val {
	if a.Size() != b.Size() {
		return types.False
	}
	_, isMap := a.(traits.Mapper)
	for it, i := a.Iterator(), types.IntZero; it.HasNext() == types.True; i++ {
		key := it.Next()
		if !isMap {
			key = i
		} else if found := b.Contains(key); found != types.True {
			return found
		}
		if same := e.equal(a.Get(key), b.Get(key)); same != types.True {
			return same
		}
	}
	return types.True
}

// in looks for v among a list's elements or a map's keys. What the rule wrote
// may mix types, as in [true, 'true'], and then v need have only one of them.
func (e *evaluation) in(v, among ref.Val, written bool) ref.Val {
	if o, ok := among.(*object); ok {
		return o.Contains(v)
	}
	items, ok := among.(collection)
	if !ok {
		return mismatch
	}
	var found, differs, mismatched bool
	for it := items.Iterator(); it.HasNext() == types.True; {
		switch e.equal(v, it.Next()) {
		case types.True:
			found = true
		case types.False:
			differs = true
		default:
			mismatched = true
		}
	}
	if mismatched && !found && (!written || !differs) {
		return mismatch
	}
	return types.Bool(found)
}
