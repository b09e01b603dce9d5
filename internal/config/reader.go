package config

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A reader takes typed values from nodes. It keeps the first fault and goes on
// with zero values, so that its callers read as a list of keys.
type reader struct {
	*file
	about string // begins each message, such as "server docs: "
	err   error
}

func (r *reader) fail(n *node, format string, args ...any) {
	if r.err == nil {
		r.err = r.errorAt(n, r.about+format, args...)
	}
}

// expect reports whether n is of kind k. An absent or empty value is not, but
// is no fault.
func (r *reader) expect(n *node, k kind, want string) bool {
	if n == nil || n.kind == blank || n.kind == null {
		return false
	}
	if n.kind != k && !n.spellsNull() {
		what := "this value"
		if isWord(n.key) {
			what = quoteKey(n.key)
		}
		r.fail(n, "%s must be %s", what, want)
	}
	return n.kind == k
}

func (r *reader) text(n *node) string {
	if !r.expect(n, scalar, "text") {
		return ""
	}
	return n.text
}

func (r *reader) members(n *node) []*node {
	if !r.expect(n, mapping, "a mapping of names to values") {
		return nil
	}
	return n.items
}

// scalars returns the items of a list of texts.
func (r *reader) scalars(n *node) []*node {
	if !r.expect(n, list, "a list") {
		return nil
	}
	for _, item := range n.items {
		if item.kind != scalar {
			r.fail(item, "each item of %q must be text; put it in quotes", n.key)
			return nil
		}
	}
	return n.items
}

// set returns the texts of a list, or nil if it is absent.
func (r *reader) set(n *node) map[string]bool {
	if n == nil {
		return nil
	}
	set := map[string]bool{}
	for _, item := range r.scalars(n) {
		set[item.text] = true
	}
	return set
}

func (r *reader) flag(n *node) bool {
	if n == nil {
		return false
	}
	switch strings.ToLower(strings.TrimSpace(n.text)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		r.fail(n, "%q must be true or false", n.key)
	}
	return false
}

// duration returns zero if n is absent, or is a client's own timeout: those
// are bare numbers, in a unit that differs from client to client.
func (r *reader) duration(n *node) time.Duration {
	if n == nil {
		return 0
	}
	d, err := time.ParseDuration(strings.ReplaceAll(n.text, " ", ""))
	if err == nil && d > 0 {
		return d
	}
	if !r.ours {
		return 0
	}
	if number, err := strconv.ParseFloat(n.text, 64); err == nil && number > 0 {
		r.fail(n, "%q needs a unit, as in 90s or 5m", n.key)
	}
	r.fail(n, "%q must be a length of time above zero, such as 90s or 5m", n.key)
	return 0
}

// pick returns the member of n under whichever of these synonyms it has.
func (r *reader) pick(n *node, keys ...string) (found *node) {
	for _, key := range keys {
		if member := n.get(key); member != nil && found != nil {
			r.fail(member, "%q and %q mean the same; keep one", found.key, key)
		} else if member != nil {
			found = member
		}
	}
	return found
}

// known checks that n is a mapping of these keys only, if the file is ours.
func (r *reader) known(n *node, keys ...string) {
	if !r.ours {
		return
	}
	for _, member := range r.members(n) {
		switch {
		case slices.Contains(keys, member.key):
		case !isWord(member.key):
			r.fail(member, "unknown key; is a colon or the space after it missing?")
		default:
			r.fail(member, "unknown key %q%s", member.key, suggestion(member.key, keys))
		}
	}
}
