package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Clients validate a list as a whole, so one server's malformed definition
// would cost them every server's tools. repair mends what has only one possible
// meaning, and returns an error for the rest. A sound definition is not touched.
func repair(kind wire.Kind, definition wire.Value) (wire.Value, error) {
	o, err := checkShape(wire.Members(definition), shapes[kind])
	if err != nil {
		return nil, err
	}
	switch kind {
	case wire.Tools:
		if o, err = repairTool(o); err != nil {
			return nil, err
		}
	case wire.Resources, wire.Templates:
		o = o.WithDefault("name", o.Get(wire.Kinds[kind].Key))
	}
	if repaired := o.JSON(); !bytes.Equal(repaired, definition) {
		return repaired, nil
	}
	return definition, nil
}

// A shape gives the types of an object's known members.
type shape map[string]field

type field struct {
	is       func(wire.Value) bool
	what     string
	inner    shape  // of the object, or of each object in the array
	required string // a member that each of those must have
}

var (
	text    = field{is: wire.IsString, what: "a string"}
	number  = field{is: wire.IsNumber, what: "a number"}
	flag    = field{is: func(v wire.Value) bool { return v[0] == 't' || v[0] == 'f' }, what: "true or false"}
	texts   = field{is: func(v wire.Value) bool { return wire.IsArray(v) && len(wire.Texts(v)) == len(wire.Elements(v)) }, what: "an array of strings"}
	icons   = arrayOf("src", shape{"src": text, "mimeType": text, "sizes": texts, "theme": text})
	details = objectOf(shape{"audience": texts, "priority": number, "lastModified": text})
)

func objectOf(s shape) field { return field{is: wire.IsObject, what: "an object", inner: s} }

func arrayOf(required string, s shape) field {
	return field{is: wire.IsArray, what: "an array", inner: s, required: required}
}

var resourceShape = shape{
	"name": text, "title": text, "description": text, "icons": icons, "_meta": objectOf(nil),
	"mimeType": text, "size": number, "annotations": details,
}

var identityShape = shape{"name": text, "version": text, "title": text, "description": text, "websiteUrl": text, "icons": icons}

var shapes = [len(wire.Kinds)]shape{
	wire.Tools: {
		"title": text, "description": text, "icons": icons, "_meta": objectOf(nil),
		"annotations": objectOf(shape{
			"title": text, "readOnlyHint": flag, "destructiveHint": flag, "idempotentHint": flag, "openWorldHint": flag,
		}),
	},
	wire.Prompts: {
		"title": text, "description": text, "icons": icons, "_meta": objectOf(nil),
		"arguments": arrayOf("name", shape{"name": text, "title": text, "description": text, "required": flag}),
	},
	wire.Resources: resourceShape,
	wire.Templates: resourceShape,
}

// checkShape drops the known members that are null, which is how many
// languages write "absent", and refuses those of another wrong type.
func checkShape(o wire.Object, s shape) (wire.Object, error) {
	for _, m := range o {
		f, known := s[m.Name]
		switch {
		case !known:
		case wire.IsNull(m.Value):
			o = o.Without(m.Name)
		case !f.is(m.Value):
			return nil, fmt.Errorf("its %q is not %s", m.Name, f.what)
		case f.inner != nil:
			value, err := checkInner(m.Value, f)
			if err != nil {
				return nil, fmt.Errorf("in %q, %w", m.Name, err)
			}
			o = o.With(m.Name, value)
		}
	}
	return o, nil
}

func checkInner(v wire.Value, f field) (wire.Value, error) {
	if wire.IsObject(v) {
		o, err := checkShape(wire.Members(v), f.inner)
		return o.JSON(), err
	}
	elements := wire.Elements(v)
	for i, element := range elements {
		o, err := checkShape(wire.Members(element), f.inner)
		if err != nil {
			return nil, err
		} else if o.Get(f.required) == nil {
			return nil, fmt.Errorf("an entry has no %q", f.required)
		}
		elements[i] = o.JSON()
	}
	return wire.Array(elements...), nil
}

var objectType = wire.String("object")

func repairTool(tool wire.Object) (wire.Object, error) {
	input := tool.Get("inputSchema")
	if !wire.IsNull(input) && !wire.IsTrue(input) && !wire.IsObject(input) {
		return nil, errors.New("its inputSchema is not an object")
	}
	// Arguments are always an object, so saying so changes nothing.
	schema := wire.Members(input).WithDefault("type", objectType)
	if slices.Contains(wire.Texts(schema.Get("type")), "object") {
		schema = schema.With("type", objectType)
	}
	if schema.Text("type") != "object" {
		return nil, errors.New("its inputSchema does not describe an object")
	}
	schema, err := repairRoot(schema)
	if err != nil {
		return nil, fmt.Errorf("in its inputSchema, %w", err)
	}
	tool = tool.With("inputSchema", schema.JSON())

	if output := tool.Get("outputSchema"); wire.IsObject(output) {
		if schema, err = repairRoot(wire.Members(output)); err != nil {
			return nil, fmt.Errorf("in its outputSchema, %w", err)
		}
		tool = tool.With("outputSchema", schema.JSON())
	} else if wire.IsNull(output) || wire.IsTrue(output) {
		tool = tool.Without("outputSchema")
	} else {
		return nil, errors.New("its outputSchema is not an object")
	}
	// Package upstream runs a tool that needs a legacy task, so clients just call it.
	if execution := tool.Get("execution"); execution != nil && wire.Members(execution).Text("taskSupport") != "forbidden" {
		tool = tool.Without("execution")
	}
	return tool, nil
}

func repairRoot(schema wire.Object) (wire.Object, error) {
	if properties := schema.Get("properties"); wire.IsArray(properties) && wire.Elements(properties) == nil {
		schema = schema.With("properties", wire.EmptyObject) // PHP's empty object
	}
	schema, err := checkShape(schema, shape{"$schema": text, "properties": objectOf(nil), "required": texts})
	if err != nil {
		return nil, err
	}
	for _, property := range schema.Object("properties") {
		if !wire.IsObject(property.Value) && !flag.is(property.Value) {
			return nil, fmt.Errorf("the property %.64q has no schema", property.Name)
		}
	}
	return spellOutBooleans(schema, 0), nil
}

// spellOutBooleans replaces a property's schema true, and false, with the
// objects that mean the same. Some clients know only those.
func spellOutBooleans(schema wire.Object, depth int) wire.Object {
	if depth == wire.MaxSchemaDepth {
		return schema
	}
	descend := func(v wire.Value) wire.Value {
		if !wire.IsObject(v) || !bytes.Contains(v, []byte(`"properties"`)) {
			return v
		}
		return spellOutBooleans(wire.Members(v), depth+1).JSON()
	}
	for _, m := range schema {
		switch m.Name {
		case "properties", "$defs", "definitions":
			entries := wire.Members(m.Value)
			for i, entry := range entries {
				switch string(entry.Value) {
				case "true":
					entries[i].Value = wire.EmptyObject
				case "false":
					entries[i].Value = wire.Value(`{"not":{}}`)
				default:
					entries[i].Value = descend(entry.Value)
				}
			}
			if entries != nil {
				schema = schema.With(m.Name, entries.JSON())
			}
		case "items", "additionalProperties":
			schema = schema.With(m.Name, descend(m.Value))
		case "allOf", "anyOf", "oneOf":
			if branches := wire.Elements(m.Value); branches != nil {
				for i, branch := range branches {
					branches[i] = descend(branch)
				}
				schema = schema.With(m.Name, wire.Array(branches...))
			}
		}
	}
	return schema
}
