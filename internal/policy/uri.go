package policy

import (
	"encoding/hex"
	"regexp"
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
	if slices.ContainsFunc(r.forms, func(form string) bool { return Match(g.normal, form) || r.climbs && Match(g.loose, form) }) {
		return maybe
	}
	return no
}

// readings are the normal forms of a URI.
type readings struct {
	forms  []string // the first is of the URI as it is
	climbs bool     // it has a ".." segment
}

func read(uri string) *readings {
	r := new(readings)
	spellings := []string{uri}
	for _, change := range []func(string) string{decode, withoutQuery, plainHost} {
		for _, spelling := range spellings { // those so far
			if changed := change(spelling); !slices.Contains(spellings, changed) {
				spellings = append(spellings, changed)
			}
		}
	}
	for _, spelling := range spellings {
		form := normalise(spelling)
		r.forms = append(r.forms, form, form+"/")
	}
	for segment := range strings.FieldsFuncSeq(r.forms[0], func(c rune) bool { return strings.ContainsRune("/:;?#=& ", c) }) {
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

var authority = regexp.MustCompile(`(?i)^(?:(file://)[^/]*|([a-z][a-z0-9+.-]*://)(?:[^/?#]*@)?([^/?#]*?)\.?(?::0*(?:80|443)?)?)([/?#]|$)`)

// plainHost drops what leads to the same place: a file's host, or else a user,
// a final dot and the web's default ports.
func plainHost(uri string) string {
	m := authority.FindStringSubmatch(uri)
	if m == nil {
		return uri
	}
	return strings.Join(m[1:], "") + uri[len(m[0]):]
}

// normalise decodes a URI or a glob, and drops its empty and "." segments.
func normalise(uri string) string {
	uri = decode(uri)
	if path, ok := strings.CutPrefix(uri, "file:"); ok {
		uri = "file:/" + strings.TrimPrefix(path, "//localhost/")
	}
	return strings.Join(slices.DeleteFunc(strings.Split(uri, "/"), func(s string) bool { return s == "" || s == "." }), "/")
}

// decode undoes escapes, folds case, and drops the characters that parsers ignore.
func decode(uri string) string {
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		switch {
		case c == '\\':
			return '/'
		case unicode.IsControl(c):
			return -1
		}
		return c
	}, fold(norm.NFKC.String(percentDecode(uri)))))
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

// fold gives one spelling to all the cases of a text. Unlike strings.EqualFold,
// it takes the Turkish ı and İ for i, as Java does.
func fold(text string) string {
	for _, c := range []byte(text) {
		if c >= 'A' && c <= 'Z' || c > unicode.MaxASCII {
			return strings.ToLower(strings.ToUpper(text))
		}
	}
	return text
}
