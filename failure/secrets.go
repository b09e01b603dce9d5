package failure

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	redacted = "[redacted]"

	// minSecret keeps values such as "1", "true" and "debug" from shredding ordinary text.
	minSecret = 6
)

// Secrets are values that must not appear in text. Each is masked as it is and
// in its URL-escaped, JSON-escaped and base64 forms. So are the lines of a value
// that has several, the credential in a value such as "Bearer abc123", and the
// user info, path and query of a URL. Values shorter than six bytes are ignored.
type Secrets []string

// Mask replaces each secret in text with "[redacted]". It changes nothing else,
// and keeps the number of lines.
func (s Secrets) Mask(text string) string { return s.spellings().mask(text) }

// Masker returns Mask with its preparation done, for masking many texts.
func (s Secrets) Masker() func(text string) string { return s.spellings().mask }

// spellings are all the forms in which some secrets may show up.
type spellings []string

func (s Secrets) spellings() spellings {
	var all spellings
	for _, secret := range s {
		for _, part := range parts(secret) {
			all = append(all, Spellings(part)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Spellings returns value as it is and in its URL-escaped, JSON-escaped and
// base64 forms, or nothing if it is shorter than six bytes. Unlike [Secrets], it
// does not take the value apart.
func Spellings(value string) []string {
	if len(value) < minSecret {
		return nil
	}
	all := base64s(value)
	for _, escaped := range escapes(value) {
		all = append(all, escaped, oneLine(escaped))
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return len(s) < minSecret })
}

// parts returns a secret and the pieces of it that a server may echo alone.
func parts(secret string) []string {
	decoded, _ := url.PathUnescape(secret) // empty if it is not an escaped value
	all := []string{secret, decoded}
	for line := range strings.Lines(secret) {
		all = append(all, strings.TrimSpace(line))
	}
	if u, err := url.Parse(secret); err == nil && u.Host != "" {
		all = append(all, urlParts(u)...)
	}
	if words := strings.Fields(secret); len(words) == 2 {
		all = append(all, words[1])
		if login, err := base64.StdEncoding.DecodeString(words[1]); err == nil && strings.EqualFold(words[0], "Basic") {
			user, password, _ := strings.Cut(string(login), ":")
			all = append(all, user, password) // some APIs put the key in the user name
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// urlParts returns the pieces of u that can hold a key.
func urlParts(u *url.URL) []string {
	password, _ := u.User.Password()
	all := []string{u.User.Username(), password, u.Path, u.RawQuery}
	for _, values := range u.Query() {
		all = append(all, values...)
	}
	for segment := range strings.SplitSeq(u.Path, "/") {
		if len(segment) >= 2*minSecret { // longer than words such as "message"
			all = append(all, segment)
		}
	}
	return all
}

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

// escapes returns s as it is and as common encoders write it in URLs and strings.
func escapes(s string) []string {
	query := url.QueryEscape(s)
	all := []string{
		s, query, url.PathEscape(s),
		strings.ReplaceAll(query, "+", "%20"),
		strings.ReplaceAll(url.PathEscape(s), "%2F", "/"),
		percentEscape.ReplaceAllStringFunc(query, strings.ToLower),
	}
	asJSON, _ := json.Marshal(s) // a string always marshals
	for _, quoted := range []string{string(asJSON), strconv.Quote(s), strconv.QuoteToASCII(s)} {
		inner := quoted[1 : len(quoted)-1]
		all = append(all, inner, strings.ReplaceAll(inner, "/", `\/`))
	}
	return all
}

// base64s returns s in base64, both alone and inside a longer value. There it
// can start at three offsets, and shares its outer characters with its neighbours.
func base64s(s string) []string {
	var all []string
	for _, enc := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		alone := enc.EncodeToString([]byte(s))
		all = append(all, alone, strings.TrimRight(alone, "="), url.QueryEscape(alone))
		for offset := range 3 {
			shifted := enc.EncodeToString(append(make([]byte, offset), s...))
			all = append(all, shifted[(offset*8+5)/6:(offset+len(s))*8/6])
		}
	}
	return all
}

// Spans returns the start and end of each place where text holds one of the
// spellings, ordered by start. They may overlap.
func Spans(text string, spellings []string) [][2]int {
	var spans [][2]int
	for _, spelling := range spellings {
		for from := 0; from < len(text); from++ {
			i := strings.Index(text[from:], spelling)
			if i < 0 {
				break
			}
			from += i
			spans = append(spans, [2]int{from, from + len(spelling)})
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	return spans
}

// mask hides every byte that is part of any spelling, so that a secret which
// overlaps or contains another leaves nothing behind.
func (known spellings) mask(text string) string {
	var b strings.Builder
	done := 0
	for _, span := range Spans(text, known) {
		if span[0] >= done {
			b.WriteString(text[done:span[0]] + redacted)
			done = span[0]
		}
		if span[1] > done {
			b.WriteString(strings.Repeat("\n", strings.Count(text[done:span[1]], "\n")))
			done = span[1]
		}
	}
	return b.String() + text[done:]
}

// maskStump hides the start of a secret at the end of a text that has been cut.
func (known spellings) maskStump(text string) string {
	kept, wasCut := strings.CutSuffix(text, ellipsis)
	if !wasCut {
		return text
	}
	stump := 0
	for _, spelling := range known {
		for n := max(minSecret, stump); n <= min(len(spelling), len(kept)); n++ {
			if strings.HasSuffix(kept, spelling[:n]) {
				stump = n
			}
		}
	}
	if stump == 0 {
		return text
	}
	return kept[:len(kept)-stump] + redacted + ellipsis
}
