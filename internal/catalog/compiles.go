package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

var (
	isTypeName = oneOf("object", "array", "string", "number", "integer", "boolean", "null")
	array      = field{is: wire.IsArray, what: "an array"}

	keywordShape = shape{
		"type":                 {is: func(v wire.Value) bool { return isTypeName(v) || every(isTypeName)(v) }, what: "a JSON type"},
		"enum":                 {is: func(v wire.Value) bool { return len(wire.Elements(v)) > 0 }, what: "an array of values"},
		"pattern":              {is: isPattern, what: "a JavaScript regular expression"},
		"id":                   {is: func(wire.Value) bool { return false }, what: "a keyword since draft 4"},
		"additionalProperties": {is: isSchema, what: "a schema"},
		"required":             array, "allOf": array, "anyOf": array, "oneOf": array,
		"properties": objectOf(nil), "format": text, "$ref": text,
		"minimum": number, "maximum": number, "exclusiveMinimum": number, "exclusiveMaximum": number,
		"minLength": number, "maxLength": number, "minItems": number, "maxItems": number, "multipleOf": number, "uniqueItems": flag,
	}
)

func isSchema(v wire.Value) bool { return wire.IsObject(v) || flag.is(v) }

var (
	soundEscape = regexp.MustCompile(`\\[\^$\\.*+?()[\]{}|/\-\dbBcdDfknpPrsStuvwWx]`)
	// Any other escape, and the groups and flags that Go and Python have.
	foreignSyntax = regexp.MustCompile(`\\|\(\?([P#>]|[a-zA-Z]+\))`)
)

// isPattern catches the usual ways in which other languages' patterns differ.
func isPattern(v wire.Value) bool {
	return wire.IsString(v) && !foreignSyntax.MatchString(soundEscape.ReplaceAllString(wire.Text(v), "."))
}

// checkCompiles finds what keeps a validator from being built for a schema. The
// TypeScript SDK builds one for each output schema as it lists, and one that
// fails takes the list with it.
func checkCompiles(root wire.Value) (err error) {
	document := &node{value: root}
	rebased := bytes.Contains(root, []byte(`"$id"`)) // a reference then depends on where it is
	var check func(string, wire.Value) wire.Value
	check = func(keyword string, schema wire.Value) wire.Value {
		members := wire.Members(schema)
		if !isSchema(schema) {
			err = cmp.Or(err, fmt.Errorf("something in %q is not a schema", keyword))
		} else if members.Get("nullable") != nil && members.Get("type") == nil {
			err = cmp.Or(err, errors.New(`a "nullable" has no "type"`))
		}
		for _, m := range members {
			if f, known := keywordShape[m.Name]; known && !f.is(m.Value) {
				err = cmp.Or(err, fmt.Errorf("one %q is not %s", m.Name, f.what))
			} else if m.Name == "$ref" && !rebased && document.lacks(wire.Text(m.Value)) {
				err = cmp.Or(err, fmt.Errorf("the $ref %.64q leads nowhere", wire.Text(m.Value)))
			}
		}
		return editSubschemas(schema, check)
	}
	check("", root)
	return err
}

// A node is a JSON value that is split once, however many references pass through it.
type node struct {
	value    wire.Value
	children map[string]*node
}

var unescapeStep = strings.NewReplacer("~1", "/", "~0", "~")

// lacks reports whether a reference is certain to lead nowhere from this root.
func (n *node) lacks(ref string) bool {
	pointer, ok := strings.CutPrefix(ref, "#/")
	if !ok { // no client fetches a schema, but the metaschema is built in
		return ref != "" && ref[0] != '#' && !strings.Contains(ref, "://json-schema.org/")
	}
	if pointer == "" {
		return false
	}
	for step := range strings.SplitSeq(pointer, "/") {
		if n.children == nil {
			n.children = map[string]*node{}
			for _, m := range wire.Members(n.value) {
				n.children[m.Name] = &node{value: m.Value}
			}
			for i, element := range wire.Elements(n.value) {
				n.children[strconv.Itoa(i)] = &node{value: element}
			}
		}
		step, _ = url.PathUnescape(step)
		n = n.children[unescapeStep.Replace(step)]
		if n == nil {
			return true
		}
	}
	return false
}
