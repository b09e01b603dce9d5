package catalog

import (
	"bytes"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// editSubschemas passes each of a schema's own subschemas to edit, with the
// keyword that holds it. What edit leaves alone keeps its bytes.
func editSubschemas(schema wire.Value, edit func(keyword string, sub wire.Value) wire.Value) wire.Value {
	return editValues(schema, func(keyword string, v wire.Value) wire.Value {
		each := func(_ string, sub wire.Value) wire.Value { return edit(keyword, sub) }
		switch {
		case keyword == "dependencies": // some of its entries are lists of names
		case wire.NamesSchemas(keyword):
			return editValues(v, each)
		case wire.HoldsSchemas(keyword):
			if !wire.IsArray(v) {
				return edit(keyword, v)
			}
			subs := wire.Elements(v)
			for i, sub := range subs {
				subs[i] = edit(keyword, sub)
			}
			return wire.Array(subs...)
		}
		return v
	})
}

// editValues edits an object's values. It encodes the object again, which may
// respell its names, only if one of them changes.
func editValues(object wire.Value, edit func(name string, v wire.Value) wire.Value) wire.Value {
	members, changed := wire.Members(object), false
	for i, m := range members {
		members[i].Value = edit(m.Name, m.Value)
		changed = changed || !bytes.Equal(members[i].Value, m.Value)
	}
	if changed {
		return members.JSON()
	}
	return object
}

// spellOut replaces a property's schema true, and false, with the objects that
// mean the same. Some clients know only those.
func spellOut(schema wire.Value) wire.Value {
	return editSubschemas(schema, func(keyword string, sub wire.Value) wire.Value {
		switch named := keyword == "properties" || keyword == "$defs" || keyword == "definitions"; {
		case named && wire.IsTrue(sub):
			return wire.EmptyObject
		case named && string(sub) == "false":
			return wire.Value(`{"not":{}}`)
		case named:
			sub = asObject(sub)
		}
		return spellOut(sub)
	})
}
