package catalog

import "github.com/mcpgateway/mcp-gateway/internal/wire"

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

// render returns the definitions of a kind, with a comma after each.
func (l *Listing) render(kind wire.Kind, view View) []byte {
	if done, ok := l.rendered.Load(rendering{kind, view}); ok {
		return done.([]byte)
	}
	var out []byte
	for _, item := range l.kinds[kind].items {
		o := wire.Members(item.definition)
		if view.Namespaced {
			o = l.namespace.WrapResult(o).With(wire.Kinds[kind].Key, wire.String(item.Exposed))
		}
		if view.ObjectOutputs && o.Object("outputSchema").Text("type") != "object" {
			o = o.Without("outputSchema")
		}
		out = append(append(out, o.JSON()...), ',')
	}
	l.rendered.Store(rendering{kind, view}, out)
	return out
}

// Join returns the JSON array of the listings' items of a kind, after first if
// that is not nil.
func Join(kind wire.Kind, view View, first wire.Value, listings ...*Listing) wire.Value {
	size := len(first) + 2
	for _, l := range listings {
		size += len(l.render(kind, view))
	}
	out := append(make(wire.Value, 0, size+1), '[')
	if first != nil {
		out = append(append(out, first...), ',')
	}
	for _, l := range listings {
		out = append(out, l.render(kind, view)...)
	}
	if len(out) > 1 {
		out = out[:len(out)-1]
	}
	return append(out, ']')
}
