package wire

import (
	"encoding/json"
	"slices"
)

// A Path is the names of the members that lead to a value, outermost first.
// Arrays add nothing to it.
type Path [][]byte

// Has reports whether the path leads through a member of that name.
func (p Path) Has(name string) bool {
	return slices.ContainsFunc(p, func(step []byte) bool { return string(step) == name })
}

// EndsIn reports whether the path's last member has that name.
func (p Path) EndsIn(name string) bool { return len(p) > 0 && string(p[len(p)-1]) == name }

// Rewrite passes each string value in v to edit, which returns its replacement
// or nil. All other bytes stay as they are, and v itself is never changed.
func Rewrite(v Value, edit func(at Path, quoted Value) Value) Value {
	if v == nil {
		return nil
	}
	r := rewriter{scanner: scanner{data: v}, edit: edit}
	if err := r.rewrite(); err != nil || r.out == nil {
		return v
	}
	return append(r.out, v[r.copied:]...)
}

type rewriter struct {
	scanner
	edit   func(Path, Value) Value
	path   Path
	out    Value
	copied int // how much of the input is in out
}

func (r *rewriter) rewrite() error {
	switch r.peek() {
	case '[':
		return r.walk(func([]byte) error { return r.rewrite() })
	case '{':
		return r.walk(func(name []byte) error {
			r.path = append(r.path, name)
			err := r.rewrite()
			r.path = r.path[:len(r.path)-1]
			return err
		})
	case '"':
		quoted, err := r.value()
		if err != nil {
			return err
		}
		if replacement := r.edit(r.path, quoted); replacement != nil {
			r.out = append(append(r.out, r.data[r.copied:r.pos-len(quoted)]...), replacement...)
			r.copied = r.pos
		}
		return nil
	}
	return r.skip()
}

// Mask applies to v a function that hides secrets in text. If hiding one that
// lies outside a string would break the JSON, it returns nil.
func Mask(v Value, mask func(string) string) Value {
	v = Rewrite(v, func(_ Path, quoted Value) Value {
		text := Text(quoted)
		if masked := mask(text); masked != text {
			return String(masked)
		}
		return nil
	})
	if masked := mask(string(v)); masked != string(v) { // in a name or a number
		if v = Value(masked); !json.Valid(v) {
			return nil
		}
	}
	return v
}
