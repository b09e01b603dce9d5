package store

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// SQLite would store any string. PostgreSQL refuses NUL and invalid UTF-8 even in
// a question, and an index entry above 2,704 bytes. Both are held to its rules, so
// that they behave alike and any store can be moved.

// The most bytes in a name, and in a workspace's, which shares index entries with the others.
const maxName, maxWorkspace = 2 << 10, 256

var errNotText = errors.New("a name cannot be stored if it has a NUL, is not UTF-8, or is longer than 2 KiB")

func isText(s string) bool { return utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 }

func isName(s string) bool { return len(s) <= maxName && isText(s) }

// CanBeWorkspace reports whether anything can be stored under a workspace's name.
func CanBeWorkspace(name string) bool { return len(name) <= maxWorkspace && isText(name) }

// areText reports whether a statement's strings could be in a row.
func areText(args []any) bool {
	for _, arg := range args {
		if s, ok := arg.(string); ok && !isText(s) {
			return false
		}
	}
	return true
}
