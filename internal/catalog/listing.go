// Package catalog holds what each server offers, under the names that clients
// see. A Listing is one server's, and never changes; a Catalog joins them.
package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpgateway/mcp-gateway/internal/policy"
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

	// Partial means that all lists but the tools are still being read.
	Partial bool `json:"partial,omitzero"`
	// Holds has the items whose changes wait for review.
	Holds map[Ref]Hold `json:"-"`
}

// A Ref names an item within its server.
type Ref struct {
	Kind wire.Kind
	Name string
}

// A Hold keeps an item from being used until its definition is approved.
type Hold uint8

// The holds.
const (
	Frozen   Hold = iota + 1 // it is listed, as it was when last approved
	Withheld                 // it was never approved, and is not listed
)

// An Item is a tool, prompt, resource or template.
type Item struct {
	Name    string     // the server's own name or URI for it
	Quoted  wire.Value // the same, exactly as the server wrote it
	Exposed string     // its name or URI on /mcp
	Mirrors []wire.Mirror
	Hints   policy.Hints
	Hold    Hold

	definition wire.Value
}

// A Listing is one server's offer, checked and named.
type Listing struct {
	Server   string
	Info     upstream.Info
	Identity wire.Value // Info.Server as clients may see it; nil if it is unusable
	Warnings []string
	// Source is what the server really offered, for whoever built the listing.
	Source Offer

	kinds     [len(wire.Kinds)]itemSet
	namespace Namespace
	rendered  sync.Map                // a rendering, to its splices
	index     atomic.Pointer[[]sieve] // to search in
}

// Build makes the listing of an offer.
func Build(server string, offer Offer) *Listing {
	l := &Listing{Server: server, Info: offer.Info, Warnings: slices.Clone(offer.Warnings)}
	l.namespace = Namespace{Server: server, HasResources: offer.Info.Offers("resources")}
	identity, err := identityShape.check(wire.Members(offer.Info.Server), func(error) {})
	if err == nil && identity.Get("name") != nil {
		l.Identity = identity.WithDefault("version", wire.String("")).JSON()
	}
	for i, definitions := range offer.Lists {
		kind, k := wire.Kind(i), &l.kinds[i]
		var usable []*Item
		table := toolname.Table{Scheme: names}
		for _, definition := range definitions {
			quoted := wire.Members(definition).Get(wire.Kinds[kind].Key)
			item := &Item{Name: wire.Text(quoted), Quoted: quoted, definition: definition}
			item.Hold = offer.Holds[Ref{kind, item.Name}]
			if err := l.prepare(kind, item, &table); err != nil {
				l.warn(item, "is withheld from its "+wire.Kinds[kind].Field, err)
				continue
			}
			usable = append(usable, item)
			if item.Hold != Withheld {
				k.list(item)
			}
		}
		k.byName, k.exposed = newIndex(usable, ownName), newIndex(usable, exposedName)
	}
	return l
}

// Only returns l with just the items listed that keep admits. Find still knows the others.
func (l *Listing) Only(keep func(wire.Kind, *Item) bool) *Listing {
	out := &Listing{Server: l.Server, Info: l.Info, Identity: l.Identity, namespace: l.namespace}
	whole := true
	for i, k := range l.kinds {
		out.kinds[i].byName, out.kinds[i].exposed = k.byName, k.exposed
		for _, item := range k.items {
			if keep(wire.Kind(i), item) {
				out.kinds[i].list(item)
			} else {
				whole = false
			}
		}
	}
	if whole {
		return l
	}
	return out
}

const maxWarnings = 40

// warn says nothing of an item that was never approved, since models read warnings too.
func (l *Listing) warn(item *Item, what string, why error) {
	if len(l.Warnings) < maxWarnings && item.Hold != Withheld {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%.64q %s: %v.", item.Name, what, why))
	}
}

// prepare repairs and names an item, or says why it cannot be listed.
func (l *Listing) prepare(kind wire.Kind, item *Item, table *toolname.Table) (err error) {
	leftOut := func(why error) { l.warn(item, "is listed without a part that clients would reject", why) }
	if item.definition, err = repair(kind, item.definition, leftOut); err != nil {
		return err
	}
	if kind == wire.Resources || kind == wire.Templates {
		item.Exposed = l.namespace.Wrap(item.Name)
		return nil
	}
	definition := wire.Members(item.definition)
	item.Hints = policy.HintsOf(definition.Get("annotations"))
	if item.Mirrors, err = wire.Mirrors(definition.Get("inputSchema")); err != nil {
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
	return l.Source.Lists[kind]
}

// Count returns the number of items of a kind.
func (l *Listing) Count(kind wire.Kind) int { return len(l.kinds[kind].items) }

// Items returns the listed items of a kind, which must not be changed.
func (l *Listing) Items(kind wire.Kind) []*Item { return l.kinds[kind].items }

// Empty reports whether nothing at all is listed.
func (l *Listing) Empty() bool { return Changes(l, nil) == nil }

// Unlisted returns the item that a tool or prompt would be, if its server listed
// it with a name alone.
func Unlisted(server, name string, exposed bool) *Item {
	if exposed {
		name = strings.TrimPrefix(name, "ext_"+server+"_")
	}
	return &Item{Name: name, Exposed: names.Name(server, name), Hints: policy.HintsOf(nil)}
}

// Definition returns the item's JSON, under the server's own names.
func (item *Item) Definition() wire.Value { return item.definition }

// Find returns an item by its exposed name or else its own, or nil.
func (l *Listing) Find(kind wire.Kind, name string, exposed bool) *Item {
	if exposed {
		return l.kinds[kind].exposed.find(name)
	}
	return l.kinds[kind].byName.find(name)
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
