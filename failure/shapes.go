package failure

import (
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// The patterns here find secrets by their shape, when their values are not known.

const (
	scheme = `[a-z][a-z0-9+.-]*:(?:\\*/){2}` // JSON may escape the slashes
	quoted = `(?:[^"\\]|\\.)*`               // the inside of a quoted string
)

var (
	// A URL runs to its closing quote or to the next space, less trailing punctuation.
	anyURL = regexp.MustCompile(`(?i)"` + scheme + quoted + `"|` + scheme + `\S*[^\s"'.,:;)>]`)
	// A host is kept only if it ends where a host should. In "user:pass/word@host" it does not.
	urlOrigin = regexp.MustCompile(`(?i)^(` + scheme + `)(?:[^/?#\\]*@)?((?:\[[0-9a-f:.]+\]|[\pL\pN._-]+)(?::\d+)?)(?:[/?#\\"'<,;)…]|$)`)
	// What is left of URLs that are escaped, relative, or begin with a masked secret.
	escapedURL = regexp.MustCompile(`(?i)[a-z]+%3A%2F%2F[^\s"]*`)
	urlTail    = regexp.MustCompile(`\?[\w.%-]+=[^\s"]*|(\[redacted\])[/?][^\s"]*`)

	jwt        = regexp.MustCompile(`eyJ[\w-]{8,}(?:\.[\w-]*)+|eyJ[\w-]{16,}`)
	authScheme = regexp.MustCompile(`(?i)(\b(?:bearer|basic) \\?["']?)([^\s"',;)]*[^\s"',;).:])`)
	cookies    = regexp.MustCompile(`(?i)(cookie: )[^\s=]+=[^\s;]*(?:; ?[^\s=]+=[^\s;]*)*`)
	secretPair = regexp.MustCompile(`(?i)((?:token|secret|pass(?:word|wd|phrase)?|pwd|key|auth|authorization|credential|signature|sig|session(?:[_-]?id)?|cookie)s?(?: provided)?` +
		`\\?["']? ?(?:=>|[=:]) ?(?:(?:bearer|basic|token|apikey|bot) )?)` +
		`("` + quoted + `"?|\\".*?(?:\\"|$)|'[^']*'?|[^\s"&,;)]+)`)

	// Words that follow "Bearer" or "token:" in sentences, challenges and net's errors, and our own mask.
	prose = regexp.MustCompile(`(?i)^(?:(?:tokens?|auth|authentication|authorization|credentials?|scheme|header|` +
		`required|missing|expired|invalid|revoked|is|no|not|or|the|dial|context|permission)[.:]?|(?:realm|error|scope|resource_metadata)=|\[redacted\]\W*)$`)
	// Hosts with names such as "auth" are no labels: `auth:8443`, `"https://auth": EOF`.
	hostPort = regexp.MustCompile(`^(?:auth|session):\d{1,5}:?$`)
	inOrigin = regexp.MustCompile(`://[\w.-]*$`)
)

// textOf returns err's message with the URL of a request cut to its origin,
// even if it is too malformed to be found by its shape.
func textOf(err error) string {
	text := err.Error()
	if e, ok := errors.AsType[*url.Error](err); ok {
		text = strings.ReplaceAll(text, strconv.Quote(e.URL), strconv.Quote(origin(e.URL)))
	}
	return text
}

// cutURLs cuts every URL to its origin: user info, path and query can all hold keys.
func cutURLs(text string) string {
	text = anyURL.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return `"` + origin(match[1:len(match)-1]) + `"`
		}
		return origin(match)
	})
	return urlTail.ReplaceAllString(escapedURL.ReplaceAllString(text, redacted), "$1")
}

func origin(rawURL string) string {
	m := urlOrigin.FindStringSubmatch(rawURL)
	if m == nil {
		return redacted
	}
	return strings.ReplaceAll(m[1], `\`, "") + m[2]
}

// maskCredentials hides JWTs, cookies, Bearer and Basic credentials, and the values of
// names that sound secret.
func maskCredentials(text string) string {
	text = jwt.ReplaceAllString(text, redacted)
	text = cookies.ReplaceAllString(text, "${1}"+redacted)
	return maskValues(secretPair, maskValues(authScheme, text))
}

// maskValues masks the second group of each match of a label and a value.
func maskValues(pair *regexp.Regexp, text string) string {
	var b strings.Builder
	for {
		m := pair.FindStringSubmatchIndex(text)
		if m == nil {
			return b.String() + text
		}
		match, value := text[m[0]:m[1]], text[m[4]:m[5]]
		b.WriteString(text[:m[4]])
		if prose.MatchString(value) || hostPort.MatchString(match) || inOrigin.MatchString(text[:m[0]]) {
			text = text[m[4]:] // the word may itself be a label, as in "auth: token: abc"
			continue
		}
		b.WriteString(redacted)
		text = text[m[5]:]
	}
}
