package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/signin"
)

// A form is what a person has typed, and what is wrong with it.
type form struct {
	values url.Values
	faults map[string]string // by field
	prefix string            // of the names that its methods are given
	// Problem is a fault of no one field.
	Problem string
}

// Get returns a field, without the space around it, and with line ends as they were typed.
func (f *form) Get(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(f.values.Get(f.prefix+name), "\r\n", "\n"))
}

// Edited is the exact name of what the form changes, or "" if it adds something.
func (f *form) Edited() string { return f.values.Get("edit") }

// Under returns the part of the form whose fields' names have a prefix.
func (f *form) Under(prefix string) *form {
	return &form{values: f.values, faults: f.faults, prefix: prefix}
}

// Any reports whether one of some fields is filled in or at fault.
func (f *form) Any(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.Get(name)+f.faults[f.prefix+name] != "" })
}

// Failed reports whether anything is wrong.
func (f *form) Failed() bool { return f.Problem != "" || f.faults != nil }

// blame marks the field that an error names, if the form has it. Errors begin
// with a field's path, of which the form may have only the start.
func (f *form) blame(prefix string, err error) {
	path, problem, _ := strings.Cut(err.Error(), ": ")
	for field := path; field != ""; field = field[:max(strings.LastIndexAny(field, ".["), 0)] {
		if f.values.Has(prefix+field) && problem != "" {
			if f.faults == nil {
				f.faults = map[string]string{}
			}
			f.faults[prefix+field] = signin.Sentence(partOf(path[len(field):]) + problem)
			return
		}
	}
	f.Problem = strings.TrimSpace(f.Problem + " " + signin.Sentence(err.Error()))
}

// partOf says which part of a field the rest of a path means, such as "[1]" or ".Host".
func partOf(rest string) string {
	var index int
	if _, err := fmt.Sscanf(rest, "[%d]", &index); err == nil {
		return fmt.Sprintf("item %d: ", index+1)
	} else if rest != "" {
		return rest[1:] + ": "
	}
	return ""
}

// fill gives the fields that the browser has not sent their present values.
func (f *form) fill(values map[string]string) {
	for name, value := range values {
		if !f.values.Has(name) {
			f.values.Set(name, value)
		}
	}
}

// A field is a control as the templates draw it.
type field struct {
	Name, Label, Hint, Value, Problem string
	Options                           []string
}

// Field returns one. A select's options are values, or "value=label".
func (f *form) Field(name, label, hint string, options ...string) field {
	name = f.prefix + name
	return field{Name: name, Label: label, Hint: hint, Value: f.values.Get(name), Problem: f.faults[name], Options: options}
}

// Among returns the field as a choice of names, or of none.
func (f field) Among(none string, names []string) field {
	f.Options = []string{"=" + none}
	for _, name := range names {
		f.Options = append(f.Options, url.QueryEscape(name)+"="+name)
	}
	return f
}

type option struct{ Value, Label string }

// Choices returns the options, with the value among them even if it is no longer one.
func (f field) Choices() (all []option) {
	for _, o := range f.Options {
		value, label, _ := strings.Cut(o, "=")
		value, _ = url.QueryUnescape(value)
		all = append(all, option{value, cmp.Or(label, value)})
	}
	if f.Value != "" && !slices.ContainsFunc(all, func(o option) bool { return o.Value == f.Value }) {
		all = append(all, option{f.Value, f.Value})
	}
	return all
}
