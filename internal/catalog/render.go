package catalog

import (
	"bytes"
	"weak"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A View is a way of presenting a list.
type View struct {
	Namespaced bool
	// ObjectOutputs leaves out the output schemas that describe anything but
	// an object. A legacy client would reject the whole list over one.
	ObjectOutputs bool
}

type rendering struct {
	kind wire.Kind
	view View
}

// A splice turns a definition into what a view shows, by replacing its bytes
// from start to end. That is mostly just a prefix for its name, so it is kept
// instead of a second copy.
type splice struct {
	start, end int
	with       []byte
}

// spliceBetween returns the shortest splice that turns from into to.
func spliceBetween(from, to []byte) splice {
	s := splice{end: len(from)}
	for s.start < min(len(from), len(to)) && from[s.start] == to[s.start] {
		s.start++
	}
	to = to[s.start:]
	for s.end > s.start && len(to) > 0 && from[s.end-1] == to[len(to)-1] {
		s.end, to = s.end-1, to[:len(to)-1]
	}
	s.with = bytes.Clone(to)
	return s
}

// splices returns one for each listed item of a kind.
func (l *Listing) splices(kind wire.Kind, view View) []splice {
	if done, ok := l.rendered.Load(rendering{kind, view}); ok {
		return done.([]splice)
	}
	all := make([]splice, l.Count(kind))
	for i, item := range l.Items(kind) {
		o := wire.Members(item.definition)
		if view.Namespaced {
			o = l.namespace.WrapResult(o).With(wire.Kinds[kind].Key, wire.String(item.Exposed))
		}
		if view.ObjectOutputs && o.Object("outputSchema").Text("type") != "object" {
			o = o.Without("outputSchema")
		}
		all[i] = spliceBetween(item.definition, o.JSON())
	}
	l.rendered.Store(rendering{kind, view}, all)
	return all
}

// Join returns the JSON array of the listings' items of a kind, after first if
// that is not nil.
func Join(kind wire.Kind, view View, first wire.Value, listings ...*Listing) wire.Value {
	size := len(first) + len("[,]")
	for _, l := range listings {
		items := l.Items(kind)
		for i, s := range l.splices(kind, view) {
			size += len(items[i].definition) - (s.end - s.start) + len(s.with) + len(",")
		}
	}
	out := append(make(wire.Value, 0, size), '[')
	if first != nil {
		out = append(append(out, first...), ',')
	}
	for _, l := range listings {
		items := l.Items(kind)
		for i, s := range l.splices(kind, view) {
			out = append(out, items[i].definition[:s.start]...)
			out = append(out, s.with...)
			out = append(out, items[i].definition[s.end:]...)
			out = append(out, ',')
		}
	}
	return append(bytes.TrimSuffix(out, []byte(",")), ']')
}

// A joining is what a snapshot's array is kept under.
type joining struct {
	rendering
	first int // its length
}

// Join is the function Join over all listings. Two firsts of one length must be
// the same. The array is a second copy of every definition, for each view, so it
// is kept only until the next garbage collection.
func (s *Snapshot) Join(kind wire.Kind, view View, first wire.Value) wire.Value {
	key := joining{rendering{kind, view}, len(first)}
	if kept, ok := s.joined.Load(key); ok {
		if array := kept.(weak.Pointer[wire.Value]).Value(); array != nil {
			return *array
		}
	}
	array := Join(kind, view, first, s.Listings...)
	s.joined.Store(key, weak.Make(&array))
	return array
}
