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
