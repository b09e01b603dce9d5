package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on a parsed file. Values are counted with YAML aliases expanded.
const (
	maxDepth  = 64
	maxValues = 1_000_000
)

// A node is a value of a YAML, JSON or TOML file. A nil *node is an absent
// value, and reads as empty.
type node struct {
	kind  kind
	line  int
	key   string  // its key in the enclosing mapping
	text  string  // a scalar, spelled as in the file
	items []*node // the elements of a list or the members of a mapping, in order

	byKey map[string]*node
}

type kind int

const (
	null  kind = iota // JSON's null
	blank             // a YAML key with nothing after it
	scalar
	list
	mapping
)

// get returns the member of a mapping, or nil if it is absent or null.
func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	if member := n.byKey[key]; member != nil && member.kind != null {
		return member
	}
	return nil
}

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

// hasAny reports whether n is a mapping with one of the keys.
func (n *node) hasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.get(key) != nil })
}

// spellsNull reports whether n is one of YAML's words for no value, which are
// otherwise kept as written.
func (n *node) spellsNull() bool { return n.is(scalar) && (n.text == "null" || n.text == "~") }

// add makes member a member of the mapping n, under the key at line.
func (n *node) add(key string, line int, member *node) error {
	if first := n.byKey[key]; first != nil {
		return errorAt(line, "%s is given twice, first on line %d", quoteKey(key), first.line)
	}
	if n.byKey == nil {
		n.byKey = map[string]*node{}
	}
	member.key, member.line = key, line
	n.byKey[key] = member
	n.items = append(n.items, member)
	return nil
}

// A builder makes the nodes of one tree and holds it to the limits.
type builder struct{ values int }

func (b *builder) node(k kind, text string, line, depth int) (*node, error) {
	b.values += 1 + len(text)/64 // an alias can repeat a long text too
	switch {
	case depth > maxDepth:
		return nil, errTooDeep(line)
	case b.values > maxValues:
		return nil, errorAt(line, "the file holds more than %d values", maxValues)
	}
	return &node{kind: k, text: text, line: line}, nil
}

func errTooDeep(line int) error {
	return errorAt(line, "values are nested more than %d deep", maxDepth)
}

// A lineError is a fault at one line of a file.
type lineError struct {
	line  int
	cause string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.cause) }

func errorAt(line int, format string, args ...any) error {
	return &lineError{max(line, 1), fmt.Sprintf(format, args...)}
}

// inFile turns a [lineError] into "file:line: cause".
func inFile(path string, err error) error { return fmt.Errorf("%s:%w", path, err) }

// isWord reports whether a key is short, and has only letters, digits and _.$-.
func isWord(key string) bool {
	other := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) && !strings.ContainsRune("_.$-", r) }
	return key != "" && utf8.RuneCountInString(key) <= 40 && !strings.ContainsFunc(key, other)
}

// quoteKey names a key in a message. A forgotten colon makes a key of a whole
// line, secret included, so only a single word is shown.
func quoteKey(key string) string {
	if isWord(key) {
		return `"` + key + `"`
	}
	return "this key"
}

// lineStarts holds the offset at which each line of a text begins.
type lineStarts []int

func indexLines(text string) lineStarts {
	var starts lineStarts
	offset := 0
	for line := range strings.Lines(text) {
		starts = append(starts, offset)
		offset += len(line)
	}
	return starts
}

// at returns the number of the line that holds offset.
func (s lineStarts) at(offset int) int {
	line, _ := slices.BinarySearch(s, offset+1)
	return cmp.Or(line, 1)
}

// given returns n unless it is empty, as forms that write every key leave it.
func given(n *node) *node {
	if n == nil || n.text == "" && len(n.items) == 0 {
		return nil
	}
	return n
}

// without returns a mapping less one member.
func (n *node) without(key string) *node {
	if n.get(key) == nil {
		return n
	}
	rest := *n
	rest.items = slices.DeleteFunc(slices.Clone(n.items), func(member *node) bool { return member.key == key })
	return &rest
}
