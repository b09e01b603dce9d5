package config

import (
	"encoding"
	"errors"
	"reflect"
	"strconv"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// decode reads a node into one of the types that the API takes too, by their
// JSON names, so that the file and the API cannot drift apart.
func decode[T any](r *reader, n *node, into *T) { r.decode(n, reflect.ValueOf(into).Elem()) }

func (r *reader) decode(n *node, v reflect.Value) {
	if n == nil || n.kind == blank || n.kind == null {
		return
	}
	if text, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		r.check(n, text.UnmarshalText([]byte(r.text(n))))
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(r.text(n))
	case reflect.Bool:
		v.SetBool(r.flag(n))
	case reflect.Int:
		number, err := strconv.Atoi(r.text(n))
		if err != nil {
			r.fail(n, "%q must be a whole number", n.key)
		}
		v.SetInt(int64(number))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		r.decode(n, v.Elem())
	case reflect.Slice:
		r.decodeList(n, v)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, member := range r.members(n) {
			item := reflect.New(v.Type().Elem()).Elem()
			if member.kind == blank && item.Kind() != reflect.Struct {
				r.fail(member, "%s has no value", quoteKey(member.key))
			}
			r.decode(member, item)
			v.SetMapIndex(reflect.ValueOf(member.key), item)
		}
	case reflect.Struct:
		r.decodeFields(n, v)
	}
}

func (r *reader) decodeList(n *node, v reflect.Value) {
	items := n.items
	if n.kind == scalar && v.Type().Elem().Kind() == reflect.String {
		items = []*node{n}
		if strings.Contains(n.text, ",") {
			r.fail(n, "%q is a list; write its items in brackets, as in [a, b]", n.key)
		}
	} else if !r.expect(n, list, "a list") {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		r.decode(item, v.Index(i))
	}
}

func (r *reader) decodeFields(n *node, v reflect.Value) {
	var names []string
	for _, field := range reflect.VisibleFields(v.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		names = append(names, name)
		member := n.get(name)
		tooShort := member.is(scalar) && member.text == "" && field.Tag.Get("minLength") != ""
		if member.is(blank) || member.spellsNull() || tooShort {
			// A rule that lost its "tools" this way would match every tool.
			r.fail(member, "%q has no value; give one, or leave the key out", name)
		}
		r.decode(member, v.FieldByIndex(field.Index))
	}
	r.known(n, names...)
}

// check reports an error at the line of the field that it names within n.
func (r *reader) check(n *node, err error) {
	if err == nil {
		return
	}
	if isWord(n.key) {
		err = invalid.Within(n.key, err)
	}
	if fault, ok := errors.AsType[*invalid.Error](err); ok {
		path := strings.TrimPrefix(fault.Field, n.key)
		for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return strings.ContainsRune(".[]", c) }) {
			if i, err := strconv.Atoi(step); err == nil && n.is(list) && i < len(n.items) {
				n = n.items[i]
			} else if member := n.get(step); member != nil {
				n = member
			}
		}
	}
	r.fail(n, "%v", err)
}
