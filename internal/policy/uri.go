package policy

import (
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A uriGlob matches a URI in every way that its server might read it.
type uriGlob struct {
	text   string
	normal string
	loose  string // matches if some choice of the URI's segments would match
}

func newURIGlob(text string) uriGlob {
	normal := normalise(text)
	return uriGlob{text, normal, "*" + strings.ReplaceAll(normal, "/", "*") + "*"}
}

func (g uriGlob) fit(uri string, r *readings) fit {
	if Match(g.text, uri) {
		// In docs/*.md, neither docs/../x.md nor docs/x.key#.md is what was meant.
		contained := !r.climbs && (strings.ContainsAny(g.text, "?#") || Match(g.text, withoutQuery(uri)))
		if contained || g.text == "*" || g.text == uri {
			return surely
		}
		return maybe
	}
	// Servers disagree on what ".." removes: before or after decoding, with or
	// without empty segments, up to the host or past it. So assume the worst.
	if r.climbs && Match(g.loose, r.forms[0]) || slices.ContainsFunc(r.forms, func(form string) bool { return Match(g.normal, form) }) {
		return maybe
	}
	return no
}

// readings are the normal forms of a URI.
type readings struct {
	forms  []string // the first is of the whole URI
	climbs bool     // it has a ".." segment
}

func read(uri string) *readings {
	whole := normalise(uri)
	r := &readings{forms: []string{whole, whole + "/"}}
	if strings.ContainsAny(whole, "?#") {
		r.forms = append(r.forms, normalise(withoutQuery(uri)), normalise(withoutQuery(whole)))
	}
	for segment := range strings.FieldsFuncSeq(whole, func(c rune) bool { return strings.ContainsRune("/:;?#=& ", c) }) {
		r.climbs = r.climbs || segment == ".."
	}
	return r
}

func withoutQuery(uri string) string {
	if i := strings.IndexAny(uri, "?#"); i >= 0 {
		return uri[:i]
	}
	return uri
}

// normalise decodes a URI or a glob, folds its case, and drops what parsers
// ignore: control characters, empty and "." segments, a file's localhost.
func normalise(uri string) string {
	uri = strings.Map(func(c rune) rune {
		switch {
		case c == '\\':
			return '/'
		case unicode.IsControl(c):
			return -1
		}
		return foldRune(c)
	}, norm.NFKC.String(percentDecode(uri)))
	uri = strings.TrimSpace(uri)
	if path, ok := strings.CutPrefix(uri, "file:"); ok {
		uri = "file:/" + strings.TrimPrefix(path, "//localhost/")
	}
	return strings.Join(slices.DeleteFunc(strings.Split(uri, "/"), func(s string) bool { return s == "" || s == "." }), "/")
}

// percentDecode decodes until no escape is left, in one pass. It skips the tabs
// and line breaks that a WHATWG parser removes before it looks for escapes.
func percentDecode(text string) string {
	out := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if c != '\t' && c != '\n' && c != '\r' {
			out = append(out, c)
		}
		for n := len(out); n >= 3 && out[n-3] == '%'; n = len(out) {
			if _, err := hex.Decode(out[n-3:], out[n-2:]); err != nil {
				break
			}
			out = out[:n-2]
		}
	}
	return string(out)
}

// foldRune gives one spelling to all the cases of a letter.
func foldRune(c rune) rune { return unicode.ToLower(unicode.ToUpper(c)) }
