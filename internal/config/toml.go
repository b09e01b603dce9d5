package config

import (
	"errors"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A tomlTree builds a tree from go-toml's expressions, which, unlike its
// decoder's values, keep their position and spelling.
type tomlTree struct {
	builder
	lines  lineStarts
	headed map[*node]int // the line of each table's [header]
}

// A tomlPlace is a table, and how deep it lies.
type tomlPlace struct {
	table *node
	depth int
}

func parseTOML(text string) (*node, error) {
	t := tomlTree{lines: indexLines(text), headed: map[*node]int{}}
	root := tomlPlace{table: &node{kind: mapping, line: 1}}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for current := root; parser.NextExpression(); {
		var err error
		if expr := parser.Expression(); expr.Kind == unstable.KeyValue {
			err = t.assign(current, expr)
		} else {
			current, err = t.header(root, expr)
		}
		if err != nil {
			return nil, err
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		offset := len(text)
		if len(syntax.Highlight) > 0 {
			offset = int(parser.Range(syntax.Highlight).Offset)
		}
		return nil, errorAt(t.lines.at(offset), "not valid TOML: %s", syntax.Message)
	}
	return root.table, parser.Error()
}

// header opens the table that a [header] or [[header]] names.
func (t *tomlTree) header(root tomlPlace, expr *unstable.Node) (tomlPlace, error) {
	at, key, line, err := t.descend(root, expr)
	if err != nil {
		return at, err
	}
	if expr.Kind == unstable.ArrayTable {
		tables := at.table.byKey[key]
		if !tables.is(list) {
			tables = &node{kind: list}
			if err := at.table.add(key, line, tables); err != nil {
				return at, err
			}
		}
		table, err := t.node(mapping, "", line, at.depth+1)
		tables.items = append(tables.items, table)
		return tomlPlace{table, at.depth + 1}, err
	}
	if at, err = t.enter(at, key, line); err != nil {
		return at, err
	}
	if first, twice := t.headed[at.table]; twice {
		return at, errorAt(line, "%s is given twice, first on line %d", quoteKey(key), first)
	}
	t.headed[at.table] = line
	return at, nil
}

func (t *tomlTree) assign(at tomlPlace, expr *unstable.Node) error {
	at, key, line, err := t.descend(at, expr)
	if err != nil {
		return err
	}
	value, err := t.value(expr.Value(), line, at.depth+1)
	if err != nil {
		return err
	}
	return at.table.add(key, line, value)
}

// descend follows a dotted key up to its last part, which it returns.
func (t *tomlTree) descend(at tomlPlace, expr *unstable.Node) (_ tomlPlace, key string, line int, err error) {
	for parts := expr.Key(); err == nil && parts.Next(); {
		key, line = string(parts.Node().Data), t.lines.at(int(parts.Node().Raw.Offset))
		if !parts.IsLast() {
			at, err = t.enter(at, key, line)
		}
	}
	return at, key, line, err
}

// enter returns the table under key, made if need be. Of an array of tables
// it is the latest.
func (t *tomlTree) enter(at tomlPlace, key string, line int) (tomlPlace, error) {
	table := at.table.byKey[key]
	if table.is(list) && len(table.items) > 0 {
		table = table.items[len(table.items)-1]
	}
	var err error
	if !table.is(mapping) {
		if table, err = t.node(mapping, "", line, at.depth+1); err == nil {
			err = at.table.add(key, line, table)
		}
	}
	return tomlPlace{table, at.depth + 1}, err
}

func (t *tomlTree) value(v *unstable.Node, line, depth int) (*node, error) {
	if v.Kind != unstable.Array && v.Kind != unstable.InlineTable {
		return t.node(scalar, string(v.Data), line, depth)
	}
	k := mapping
	if v.Kind == unstable.Array {
		k = list
	}
	n, err := t.node(k, "", line, depth)
	for children := v.Children(); err == nil && children.Next(); {
		if k == mapping {
			err = t.assign(tomlPlace{n, depth}, children.Node())
			continue
		}
		var item *node
		item, err = t.value(children.Node(), line, depth+1)
		n.items = append(n.items, item)
	}
	return n, err
}
