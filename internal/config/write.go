package config

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// addEntries returns the YAML text with more members in its servers block. It
// tries the gentlest edit first, and returns only a text that is sound.
func addEntries(text string, entries []entry, sound func(string) bool) (string, error) {
	for _, edit := range []func(string, []entry) string{insertLines, rewrite} {
		if edited := edit(text, entries); sound(edited) {
			return edited, nil
		}
	}
	return "", errors.New("the servers cannot be added without changing what is there or passing the file's limits")
}

var emptyBlock = lazyRegexp(`:[ \t]*(\{[ \t]*\}|null|~)`)

// insertLines adds lines at the end of the block and leaves the rest alone.
func insertLines(text string, entries []entry) string {
	root, _ := parseYAML(text)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	block := root.get("mcpServers")
	if block == nil {
		return text + "mcpServers:\n" + render(entries, "  ")
	}
	lines := slices.Collect(strings.Lines(text))
	end := len(lines)
	if next := slices.Index(root.items, block) + 1; next < len(root.items) {
		end = min(end, root.items[next].line-1)
	}
	if end < block.line {
		return text
	}
	for end > block.line && (strings.TrimSpace(lines[end-1]) == "" || lines[end-1][0] == '#') {
		end-- // these belong to what follows
	}
	indent := indentOf(lines[block.line-1]) + "  "
	if len(block.items) > 0 {
		indent = indentOf(lines[min(block.items[0].line, end)-1])
	} else if key, comment, found := strings.Cut(lines[block.line-1], "#"); found {
		lines[block.line-1] = emptyBlock().ReplaceAllString(key, ":") + "#" + comment
	} else {
		lines[block.line-1] = emptyBlock().ReplaceAllString(key, ":")
	}
	return strings.Join(slices.Insert(lines, end, render(entries, indent)), "")
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " "))] }

// rewrite serves a file written in braces, where lines cannot be inserted. It
// keeps comments but not layout.
func rewrite(text string, entries []entry) string {
	doc, _ := yamlDocument(text)
	more, _ := yamlDocument("mcpServers:\n" + render(entries, "  "))
	if doc == nil || more == nil {
		return text
	}
	root, block := doc.Content[0], more.Content[0].Content
	root.Style = 0
	for i := 0; i < len(root.Content); i += 2 {
		if old := root.Content[i+1]; root.Content[i].Value == "mcpServers" {
			old.Kind, old.Tag, old.Style = yaml.MappingNode, "", 0
			old.Content = append(old.Content, block[1].Content...)
			return encode(doc)
		}
	}
	root.Content = append(root.Content, block...)
	return encode(doc)
}

// render writes entries as the members of a servers block.
func render(entries []entry, indent string) string {
	var b strings.Builder
	for _, e := range entries {
		for line := range strings.Lines(encode(map[string]entry{e.name: e})) {
			b.WriteString(indent + line)
		}
	}
	return b.String()
}

// MarshalYAML keeps a value on one line: a block scalar would take in the blank
// lines that follow it in the file.
func (t template) MarshalYAML() (any, error) {
	text := t.String()
	if strings.ContainsAny(text, "\n\u0085\u2028\u2029") {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}, nil
	}
	return text, nil
}

// encode has no error to report: its callers load what it wrote.
func encode(value any) string {
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	_ = errors.Join(encoder.Encode(value), encoder.Close())
	return b.String()
}
