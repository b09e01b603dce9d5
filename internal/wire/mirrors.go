package wire

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"

	"golang.org/x/net/http/httpguts"
)

// A Mirror is a tool argument that x-mcp-header copies into a header.
type Mirror struct {
	Header string
	Path   []string
}

// argument returns the mirrored value, or nil if it has no header form.
func (m Mirror) argument(arguments Object) Value {
	if v := arguments.At(m.Path...); !IsNull(v) && !IsObject(v) && !IsArray(v) {
		return v
	}
	return nil
}

// Value returns the header's value for a call, and false if it is to be left out.
func (m Mirror) Value(arguments Object) (string, bool) {
	v := m.argument(arguments)
	if IsString(v) {
		return EncodeHeader(Text(v)), true
	}
	return plainInteger(string(v)), v != nil
}

// plainInteger writes 42.0 and 4.2e1 as 42. It leaves alone what is not a JSON
// number, and what a float64 would confuse with its neighbours.
func plainInteger(text string) string {
	end, problem := number([]byte(text), 0)
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) >= 1<<53 || problem != "" || end < len(text) {
		return text
	}
	return strconv.FormatInt(int64(n), 10)
}

// Matches reports whether a request's header agrees with its arguments.
func (m Mirror) Matches(header http.Header, arguments Object) bool {
	v, values := m.argument(arguments), header[m.Header]
	if v == nil || len(values) != 1 {
		return v == nil && len(values) == 0
	}
	got, ok := DecodeHeader(values[0])
	if IsString(v) {
		return ok && got == Text(v)
	}
	return ok && plainInteger(got) == plainInteger(string(v))
}

// MaxSchemaDepth is the deepest nesting of subschemas that is looked into.
const MaxSchemaDepth = 64

// Mirrors returns the x-mcp-header annotations of a tool's input schema. An
// error means that the specification has clients reject the tool.
func Mirrors(schema Value) ([]Mirror, error) {
	var found []Mirror
	err := findMirrors(&found, schema, nil, 0)
	return found, err
}

// findMirrors walks a subschema. It is reachable through properties alone if
// its path is as long as its depth.
func findMirrors(found *[]Mirror, schema Value, path []string, depth int) error {
	if !bytes.Contains(schema, []byte(`"x-mcp-header"`)) {
		return nil
	}
	if depth > MaxSchemaDepth {
		return fmt.Errorf("x-mcp-header is nested more than %d deep", MaxSchemaDepth)
	}
	o := Members(schema)
	var errs []error
	for _, m := range o {
		var others []Value
		switch {
		case m.Name == "x-mcp-header":
			errs = append(errs, addMirror(found, o, path, depth))
		case m.Name == "properties":
			for _, property := range Members(m.Value) {
				errs = append(errs, findMirrors(found, property.Value, append(path, property.Name), depth+1))
			}
		case NamesSchemas(m.Name):
			for _, entry := range Members(m.Value) {
				others = append(others, entry.Value)
			}
		case HoldsSchemas(m.Name):
			others = append(Elements(m.Value), m.Value)
		}
		for _, other := range others {
			errs = append(errs, findMirrors(found, other, nil, depth+1))
		}
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

func addMirror(found *[]Mirror, property Object, path []string, depth int) error {
	const maxMirrors = 100
	name := property.Text("x-mcp-header")
	header := http.CanonicalHeaderKey("Mcp-Param-" + name)
	types := append(Texts(property.Get("type")), property.Text("type"))
	types = slices.DeleteFunc(types, func(t string) bool { return t == "" || t == "null" })
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("x-mcp-header %.64q is not a header name", name)
	case depth == 0 || len(path) != depth:
		return fmt.Errorf("x-mcp-header %.64q is not on a plain property", name)
	case len(types) != 1 || !slices.Contains([]string{"string", "integer", "boolean"}, types[0]):
		return fmt.Errorf("x-mcp-header %.64q is not on a string, integer or boolean", name)
	case slices.ContainsFunc(*found, func(m Mirror) bool { return m.Header == header }):
		return fmt.Errorf("x-mcp-header %.64q is used twice", name)
	case len(*found) == maxMirrors:
		return fmt.Errorf("x-mcp-header is used more than %d times", maxMirrors)
	}
	*found = append(*found, Mirror{header, slices.Clone(path)})
	return nil
}
