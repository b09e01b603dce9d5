package config

import (
	"errors"
	"io"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

func parseYAML(text string) (*node, error) {
	doc, err := yamlDocument(text)
	switch {
	case errors.As(err, new(*lineError)):
		return nil, err
	case err != nil:
		return nil, yamlSyntaxError(text, err)
	case doc == nil:
		return &node{kind: blank, line: 1}, nil
	}
	if strings.Contains(text, "when:") {
		if at := negatedCondition().FindStringIndex(text); at != nil {
			return nil, errorAt(indexLines(text).at(at[1]-1), "YAML would drop this !; quote a value that starts with one")
		}
	}
	return new(builder).fromYAML(doc.Content[0], 0)
}

// negatedCondition finds a lone ! before a rule's condition. The parser takes it
// for an empty tag and leaves no trace, which would invert the rule.
var negatedCondition = lazyRegexp(`(?m)^[^#\n]*\bwhen:\s+!\s`)

// yamlDocument returns the one document in text, or nil if there is none.
func yamlDocument(text string) (*yaml.Node, error) {
	var found *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		doc := new(yaml.Node)
		switch err := decoder.Decode(doc); {
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, err
		case isBlank(doc.Content[0]):
		case found != nil:
			return nil, errorAt(doc.Line, "a second YAML document starts here; the file takes one")
		default:
			found = doc
		}
	}
}

func isBlank(y *yaml.Node) bool { return y.Tag == "!!null" && y.Value == "" }

var yamlErrorPrefix = lazyRegexp(`^yaml: (line \d+: )?`)

// yamlSyntaxError finds the line at fault. The parser reports where the
// enclosing block began, so the line is the first at which the text so far
// fails in the same way.
func yamlSyntaxError(text string, err error) error {
	starts := indexLines(text)
	line := sort.Search(len(starts), func(lines int) bool {
		_, partial := yamlDocument(text[:starts[lines]])
		return partial != nil && partial.Error() == err.Error()
	})
	cause := yamlErrorPrefix().ReplaceAllString(err.Error(), "")
	switch {
	case strings.HasPrefix(cause, "unknown anchor"): // goes on to quote the value
		cause = "an alias names no anchor; quote a value that starts with *"
	case strings.HasPrefix(strings.TrimLeft(text[starts[max(line, 1)-1]:], " "), "\t"):
		cause = "indent with spaces, not tabs"
	case strings.Contains(cause, "expected ','"):
		cause += "; inside [ ] or { }, quote a value that holds ${...}"
	}
	return errorAt(line, "not valid YAML: %s", cause)
}

func (b *builder) fromYAML(y *yaml.Node, depth int) (*node, error) {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	k := scalar
	switch {
	case y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!str":
		return nil, errorAt(y.Line, "YAML tags are not supported; quote a value that starts with !")
	case y.Kind == yaml.MappingNode:
		k = mapping
	case y.Kind == yaml.SequenceNode:
		k = list
	case isBlank(y):
		k = blank
	}
	n, err := b.node(k, y.Value, y.Line, depth)
	if err != nil {
		return nil, err
	}
	for _, child := range y.Content {
		item, err := b.fromYAML(child, depth+1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	if k == mapping {
		return n, pairUp(n)
	}
	return n, nil
}

// pairUp turns alternating keys and values into the members of n. What a
// merge key (<<) brings in gives way to n's own members.
func pairUp(n *node) error {
	pairs := n.items
	n.items = nil
	var merged []*node
	for i := 0; i < len(pairs); i += 2 {
		switch key, value := pairs[i], pairs[i+1]; {
		case key.kind != scalar:
			return errorAt(key.line, "a key must be text; quote a value that starts with {")
		case key.text == "<<" && value.kind == list:
			merged = append(merged, value.items...)
		case key.text == "<<":
			merged = append(merged, value)
		default:
			if err := n.add(key.text, key.line, value); err != nil {
				return err
			}
		}
	}
	for _, base := range merged {
		if base.kind != mapping {
			return errorAt(base.line, "<< takes a mapping")
		}
		for _, member := range base.items {
			_ = n.add(member.key, member.line, member) // refused if already set
		}
	}
	return nil
}
