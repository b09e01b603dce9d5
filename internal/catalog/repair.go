package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Clients validate a list as a whole, so one server's malformed definition
// would cost them every server's tools. repair mends what has only one possible
// meaning, and returns an error for the rest. A sound definition loses only its
// white space. An unusable part that the item works without goes to leftOut.
func repair(kind wire.Kind, definition wire.Value, leftOut func(why error)) (wire.Value, error) {
	compact, err := readable(definition)
	if err != nil {
		return nil, err
	}
	o, err := shapes[kind].check(wire.Members(compact), leftOut)
	if err != nil {
		return nil, err
	}
	switch kind {
	case wire.Tools:
		if o, err = repairTool(o, leftOut); err != nil {
			return nil, err
		}
	case wire.Resources, wire.Templates:
		o = o.WithDefault("name", o.Get(wire.Kinds[kind].Key))
	}
	if repaired := o.JSON(); !bytes.Equal(repaired, definition) {
		return repaired, nil
	}
	return definition, nil // so that one copy is kept
}

// maxNesting leaves room for the envelope within 128, where parsers start to give up.
const maxNesting = 120

// readable returns a definition as compact UTF-8, unless a client's JSON parser
// would fail on it.
func readable(definition wire.Value) (wire.Value, error) {
	v := jsontext.Value(bytes.ToValidUTF8(definition, []byte(string(utf8.RuneError))))
	if err := v.Compact(); err != nil {
		return nil, err
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(v), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := in.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return wire.Value(v), nil
		case err != nil:
			return nil, err
		case in.StackDepth() > maxNesting:
			return nil, fmt.Errorf("it is nested more than %d deep", maxNesting)
		case token.Kind() == '0':
			if _, err := strconv.ParseFloat(token.String(), 64); err != nil {
				return nil, fmt.Errorf("the number %.32s is too large for clients to read", token.String())
			}
		}
	}
}

var objectType = wire.String("object")

func repairTool(tool wire.Object, leftOut func(why error)) (wire.Object, error) {
	input := asObject(tool.Get("inputSchema"))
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
	input, err := repairRoot(schema)
	if err != nil {
		return nil, fmt.Errorf("in its inputSchema, %w", err)
	}
	tool = tool.With("inputSchema", input)

	output, err := repairOutput(asObject(tool.Get("outputSchema")))
	tool = tool.With("outputSchema", output)
	if err != nil {
		leftOut(fmt.Errorf("in its outputSchema, %w", err))
	}
	// Package upstream runs a tool that needs a legacy task, so clients just call it.
	if execution := tool.Get("execution"); execution != nil && wire.Members(execution).Text("taskSupport") != "forbidden" {
		tool = tool.Without("execution")
	}
	return tool, nil
}

// repairOutput returns nil if there is no usable schema.
func repairOutput(schema wire.Value) (wire.Value, error) {
	if wire.IsNull(schema) || wire.IsTrue(schema) {
		return nil, nil
	} else if !wire.IsObject(schema) {
		return nil, errors.New("the root is not an object")
	}
	schema, err := repairRoot(wire.Members(schema))
	if err == nil {
		err = checkCompiles(schema)
	}
	if err != nil {
		return nil, err
	}
	return schema, nil
}

var rootShape = shape{"$schema": text, "properties": objectOf(nil), "required": texts}

func repairRoot(schema wire.Object) (wire.Value, error) {
	schema, err := rootShape.check(schema, nil)
	if err != nil {
		return nil, err
	}
	repaired := spellOut(schema.JSON())
	for _, property := range wire.Members(repaired).Object("properties") {
		if !wire.IsObject(property.Value) {
			return nil, fmt.Errorf("the property %.64q has no schema", property.Name)
		}
	}
	return repaired, nil
}
