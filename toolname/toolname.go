// Package toolname names the tools of many MCP servers so that they can share
// one list.
//
// A name is "ext_<server>_<tool>", in at most 64 characters of A-Z, a-z, 0-9,
// "_" and "-". Where that form would be too long, hold other characters or be
// ambiguous, the name keeps what it can and ends in a hash of the original pair.
//
// A name depends only on its server, its tool and the [Scheme], so it is safe
// to store. To route a call, look the name up in a [Table]; never parse it.
package toolname

import (
	"fmt"
	"strings"
)

// Namespaced returns the name of a server's tool under the default [Scheme].
func Namespaced(server, tool string) string { return Scheme{}.Name(server, tool) }

// A Scheme is a prefix and a cap on length. The zero value has the prefix "ext"
// and a cap of 64.
type Scheme struct {
	lead   string // the prefix and its underscore, or nothing
	maxLen int
}

// NewScheme returns the scheme whose names start with prefix and "_", and have
// at most maxLen characters. With an empty prefix they start with the server.
// The cap must leave 15 characters after that start.
func NewScheme(prefix string, maxLen int) (Scheme, error) {
	if !isLegal(prefix) {
		return Scheme{}, fmt.Errorf("toolname: prefix %q may hold only A-Z, a-z, 0-9, _ and -", prefix)
	}
	s := Scheme{maxLen: maxLen}
	if prefix != "" {
		s.lead = prefix + "_"
	}
	if least := len(s.lead) + len("s_t") + suffixLen; maxLen < least {
		return Scheme{}, fmt.Errorf("toolname: a cap of %d is too small: prefix %q needs at least %d", maxLen, prefix, least)
	}
	return s, nil
}

// Name returns the name of a server's tool. Any two strings are accepted.
func (s Scheme) Name(server, tool string) string {
	if s == (Scheme{}) {
		s = Scheme{lead: "ext_", maxLen: 64}
	}
	// The first underscore after the prefix ends the server, so a plain name
	// has one reading. It must not pass for a hashed one either.
	plain := s.lead + server + "_" + tool
	unambiguous := server != "" && tool != "" && !strings.Contains(server, "_") && !looksHashed(plain)
	if unambiguous && len(plain) <= s.maxLen && isLegal(plain) {
		return plain
	}
	return s.lead + stem(server, tool, s.maxLen-len(s.lead)-suffixLen) + suffix(server, tool)
}

// stem returns the readable part of a hashed name, in at most room characters.
// The server stays whole if it fits and gets no underscore, which keeps each
// server's names out of the reach of the others.
func stem(server, tool string, room int) string {
	server = strings.ReplaceAll(legalize(server), "_", "-")
	if len(server) >= room {
		server = server[:room/2]
	}
	both := server + "_" + legalize(tool)
	return both[:min(len(both), room)]
}

func isLegal(s string) bool { return legalize(s) == s }

// legalize replaces each character that clients reject with an underscore.
func legalize(s string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, s)
}
