package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// parseJSON reads JSON that may have comments and trailing commas.
func parseJSON(text string) (*node, error) {
	if strings.TrimSpace(text) == "" {
		return &node{kind: blank, line: 1}, nil
	}
	lines := indexLines(text)
	if offset, found := overlyDeep(text); found {
		return nil, errTooDeep(lines.at(offset))
	}
	value, err := hujson.Parse([]byte(text + "\n")) // a last comment needs its line end
	if err != nil {
		return nil, jsonSyntaxError(err, len(lines))
	}
	return new(builder).fromJSON(value, lines, 0)
}

var jsonToken = lazyRegexp(`(?s)"(?:[^"\\]|\\.)*"?|//[^\n]*|/\*.*?(?:\*/|$)|[][{}]`)

// overlyDeep finds the first bracket past the nesting limit, ahead of a
// parser that has no limit of its own.
func overlyDeep(text string) (offset int, found bool) {
	for depth := 0; depth <= maxDepth; {
		token := jsonToken().FindStringIndex(text[offset:])
		if token == nil {
			return 0, false
		}
		switch text[offset+token[0]] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		offset += token[1]
	}
	return offset - 1, true
}

func jsonSyntaxError(err error, lastLine int) error {
	var line int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line)
	cause := errors.Unwrap(err).Error()
	if literal, ok := strings.CutPrefix(cause, "invalid literal: "); ok {
		cause = "text must be in straight double quotes"
		if strings.HasPrefix(literal, `"`) {
			cause = `a string holds a line break, a tab or a lone backslash (write \\)`
		}
	}
	return errorAt(min(line, lastLine), "not valid JSON: %s", cause)
}

func (b *builder) fromJSON(v hujson.Value, lines lineStarts, depth int) (*node, error) {
	n, err := b.node(null, "", lines.at(v.StartOffset), depth)
	if err != nil {
		return nil, err
	}
	switch value := v.Value.(type) {
	case hujson.Literal:
		if value.Kind() != 'n' {
			n.kind, n.text = scalar, value.String()
		}
	case *hujson.Array:
		n.kind = list
		for _, element := range value.Elements {
			item, err := b.fromJSON(element, lines, depth+1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	case *hujson.Object:
		n.kind = mapping
		for _, m := range value.Members {
			member, err := b.fromJSON(m.Value, lines, depth+1)
			if err != nil {
				return nil, err
			}
			key := m.Name.Value.(hujson.Literal).String()
			if err := n.add(key, lines.at(m.Name.StartOffset), member); err != nil {
				return nil, err
			}
		}
	}
	return n, nil
}
