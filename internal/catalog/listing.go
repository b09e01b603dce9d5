// Package catalog holds what each server offers, under the names that clients
// see. A Listing is one server's, and never changes; a Catalog joins them.
package catalog

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/toolname"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// names caps a name at 48 characters, since clients add a prefix of their own
// within their 64.
var names, _ = toolname.NewScheme("ext", 48)

// An Offer is what a server said when asked. It is stored as JSON.
type Offer struct {
	Info     upstream.Info                      `json:"info"`
	Lists    [len(wire.Kinds)][]json.RawMessage `json:"lists"` // by wire.Kind
	Warnings []string                           `json:"warnings,omitempty"`
}

// An Item is a tool, prompt, resource or template.
type Item struct {
	Name    string     // the server's own name or URI for it
	Quoted  wire.Value // the same, exactly as the server wrote it
	Exposed string     // its name or URI on /mcp
	Mirrors []wire.Mirror

	definition wire.Value
}

// A View is a way of presenting a list.
type View struct {
	Namespaced bool
	// ObjectOutputs leaves out the output schemas that describe anything but
	// an object. A legacy client would reject the whole list over one.
	ObjectOutputs bool
}

// A Listing is one server's offer, checked and named.
type Listing struct {
	Server   string
	Info     upstream.Info
	Identity wire.Value // Info.Server as clients may see it; nil if it is unusable
	Warnings []string

	kinds [len(wire.Kinds)]struct {
		items           []*Item
		byName, exposed map[string]*Item
		digest          uint64
	}
	offered   [len(wire.Kinds)][]json.RawMessage
	namespace Namespace
	rendered  sync.Map // a rendering, to its bytes
}

type rendering struct {
	kind wire.Kind
	view View
}

var digestSeed = maphash.MakeSeed()

// Build makes the listing of an offer, with the tools that allowed admits.
func Build(server string, offer Offer, allowed func(tool string) bool) *Listing {
	l := &Listing{Server: server, Info: offer.Info, offered: offer.Lists, Warnings: append([]string(nil), offer.Warnings...)}
	l.namespace = Namespace{Server: server, HasResources: offer.Info.Offers("resources")}
	if identity, err := identityShape.check(wire.Members(offer.Info.Server), func(error) {}); err == nil && identity.Get("name") != nil {
		l.Identity = identity.WithDefault("version", wire.String("")).JSON()
	}
	for i, definitions := range offer.Lists {
		kind, k := wire.Kind(i), &l.kinds[i]
		k.byName, k.exposed = map[string]*Item{}, map[string]*Item{}
		table := toolname.Table{Scheme: names}
		for _, definition := range definitions {
			quoted := wire.Members(definition).Get(wire.Kinds[kind].Key)
			item := &Item{Name: wire.Text(quoted), Quoted: quoted, definition: definition}
			if kind == wire.Tools && !allowed(item.Name) {
				continue
			}
			if err := l.prepare(kind, item, &table); err != nil {
				l.warn("%.64q is withheld from its %s: %v.", item.Name, wire.Kinds[kind].Field, err)
				continue
			}
			k.items = append(k.items, item)
			k.byName[item.Name], k.exposed[item.Exposed] = item, item
			// A sum, since some servers list in another order each time.
			k.digest += maphash.Bytes(digestSeed, item.definition)
		}
	}
	return l
}

func (l *Listing) warn(format string, args ...any) {
	if len(l.Warnings) < 40 {
		l.Warnings = append(l.Warnings, fmt.Sprintf(format, args...))
	}
}

func (l *Listing) prepare(kind wire.Kind, item *Item, table *toolname.Table) (err error) {
	leftOut := func(why error) {
		l.warn("%.64q is listed without a part that clients would reject: %v.", item.Name, why)
	}
	if item.definition, err = repair(kind, item.definition, leftOut); err != nil {
		return err
	}
	if kind == wire.Resources || kind == wire.Templates {
		item.Exposed = l.namespace.Wrap(item.Name)
		return nil
	}
	if item.Mirrors, err = wire.Mirrors(wire.Members(item.definition).Get("inputSchema")); err != nil {
		return err
	}
	item.Exposed, err = table.Add(l.Server, item.Name)
	return err
}

// Namespace returns the one for the server's URIs.
func (l *Listing) Namespace() Namespace { return l.namespace }

// Offered returns the definitions of a kind as the server sent them. Nil has none.
func (l *Listing) Offered(kind wire.Kind) []json.RawMessage {
	if l == nil {
		return nil
	}
	return l.offered[kind]
}

// Count returns the number of items of a kind.
func (l *Listing) Count(kind wire.Kind) int { return len(l.kinds[kind].items) }

// Find returns an item by its exposed name or else its own, or nil.
func (l *Listing) Find(kind wire.Kind, name string, exposed bool) *Item {
	if exposed {
		return l.kinds[kind].exposed[name]
	}
	return l.kinds[kind].byName[name]
}

// Changes returns the kinds in which two listings differ. Nil lists nothing.
func Changes(a, b *Listing) []wire.Kind {
	var changed []wire.Kind
	for i := range wire.Kinds {
		if kind := wire.Kind(i); a.digest(kind) != b.digest(kind) {
			changed = append(changed, kind)
		}
	}
	return changed
}

func (l *Listing) digest(kind wire.Kind) uint64 {
	if l == nil {
		return 0
	}
	return l.kinds[kind].digest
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
