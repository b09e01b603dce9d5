package config

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// minSecret is the length below which hiding a value would only garble logs.
const minSecret = 4

var (
	secretName = lazyRegexp(`(?i)key|token|secret|pass|auth|credential|cookie|bearer|signature|(^|[_-])(pat|pwd|pw|dsn|sig)($|[_-])`)
	// Variables that say where things are, which a message about a path needs.
	placeVariables = []string{userHome, "HOME", "PWD", "PATH", "USER", "TMPDIR", "USERPROFILE", "APPDATA", "LOCALAPPDATA"}
)

// secrets collects the values of one server that must stay out of logs. It errs
// towards too many, where [credentials] must not.
type secrets []string

// addCredential adds a value such as "Bearer abc", and its last word alone.
func (s *secrets) addCredential(value string) {
	*s = append(*s, value)
	if scheme, token, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		*s = append(*s, token)
	}
}

// addNamed adds value if its name looks secret, and what is secret inside it
// if it is a URL.
func (s *secrets) addNamed(name, value string) {
	if secretName().MatchString(name) {
		s.addCredential(value)
	}
	u, err := url.Parse(value)
	if err != nil || u.Host == "" {
		return
	}
	if password, ok := u.User.Password(); ok {
		_, written, _ := strings.Cut(u.User.String(), ":")
		*s = append(*s, password, written)
	}
	for key, values := range u.Query() {
		if secretName().MatchString(key) {
			*s = append(*s, values[0], url.QueryEscape(values[0]))
		}
	}
}

var longWord = lazyRegexp(`[^\s"',;]{16,}`)

// addLongWords adds the long words of a command's variable, other than paths
// and URLs. In a log, hiding too much costs less than missing a key.
func (s *secrets) addLongWords(value string) {
	for _, word := range longWord().FindAllString(value, -1) {
		if !filepath.IsAbs(value) && !strings.Contains(word, "://") {
			*s = append(*s, word)
		}
	}
}

var namedArgument = lazyRegexp(`(?s)^([\w.-]+)(?:=|: ?)(.*)`)

// addArguments adds the values in --token abc, --token=abc, TOKEN=abc and
// "Authorization: abc".
func (s *secrets) addArguments(args []string) {
	option := ""
	for _, arg := range args {
		if strings.HasPrefix(arg, "--") {
			option = ""
		}
		s.addNamed(option, arg)
		m := namedArgument().FindStringSubmatch(arg)
		option = ""
		if m == nil && strings.HasPrefix(arg, "-") {
			option = arg
		}
		for range 2 { // --env=TOKEN=abc
			if m != nil {
				s.addNamed(m[1], m[2])
				m = namedArgument().FindStringSubmatch(m[2])
			}
		}
	}
}

// sorted puts longer values first, so that hiding one cannot leave part of
// another.
func (s secrets) sorted() []string {
	s = slices.DeleteFunc(s, func(value string) bool { return len(value) < minSecret || value == "true" || value == "false" })
	if len(s) == 0 {
		return nil
	}
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(s)
}
