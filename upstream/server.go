package upstream

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Server says where an MCP server is: at a URL, or behind a command.
type Server struct {
	URL string

	// Header is sent with every request. It counts as a credential, so it
	// never goes over plain HTTP to a public address.
	Header http.Header

	// Command is run without a shell. Never take it from an untrusted user.
	Command string
	Args    []string
	Dir     string

	// Env is added to the few variables that a command inherits: those that
	// locate the user, programs, temporary files, proxies and certificates.
	Env map[string]string

	// Secrets are further values to mask in errors, beside those in Header and
	// URL, such as a key in Env. One that is part of the URL makes it a credential.
	Secrets []string
}

// Origin returns the URL's scheme and host, which unlike the rest cannot hold
// a key. It is "" for a command and for an invalid URL.
func (s Server) Origin() string {
	u, err := egress.ParseURL(s.URL)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// Mask replaces the server's secrets in text, such as a command's standard error.
func (s Server) Mask(text string) string { return s.secrets().Mask(text) }

// Masker returns Mask with its preparation done, for masking many texts.
func (s Server) Masker() func(text string) string { return s.secrets().Masker() }

// Classify is failure.Classify with the server's secrets masked. It also makes a
// failure of the server's own [*Error].
func (s Server) Classify(err error) *failure.Failure {
	f := s.secrets().Classify(err)
	if f != nil && errors.As(f.Err, new(*Error)) {
		f.Err = nil // errors.As would take the failure for an answer, and find it unmasked
	}
	return f
}

// maskError returns a copy of the server's answer without the secrets that it echoes.
func (s Server) maskError(e *Error) *Error {
	mask := s.Masker()
	masked := &Error{Code: e.Code, Message: mask(e.Message), Data: e.Data}
	// The URL that a person is asked to open may share a part with the server's.
	if e.Code != wire.CodeURLRequired {
		masked.Data = wire.Mask(e.Data, mask)
	}
	return masked
}

// secrets lists what the server might echo and nobody else may see.
func (s Server) secrets() failure.Secrets {
	secrets := slices.Concat(append(slices.Collect(maps.Values(s.Header)), s.Secrets)...)
	u, err := egress.ParseURL(s.URL)
	if err != nil {
		return secrets
	}
	password, _ := u.User.Password()
	secrets = append(secrets, password, u.User.Username(), basicAuth(u))
	for _, values := range u.Query() {
		secrets = append(secrets, values...)
	}
	for segment := range strings.SplitSeq(u.Path, "/") {
		if len(segment) >= 16 { // longer than the words that paths are made of
			secrets = append(secrets, segment)
		}
	}
	return secrets
}

// basicAuth returns the Authorization header that a URL's userinfo stands for.
func basicAuth(u *url.URL) string {
	if u.User == nil {
		return ""
	}
	r := http.Request{Header: http.Header{}}
	password, _ := u.User.Password()
	r.SetBasicAuth(u.User.Username(), password)
	return r.Header.Get("Authorization")
}

var keyInQuery = regexp.MustCompile(`(?i)(^|&)[^=&]*(key|token|secret|passw|auth|signature)[^=&]*=`)

func (s Server) hasCredentials(u *url.URL) bool {
	inURL := func(secret string) bool { return secret != "" && strings.Contains(u.Path+"?"+u.RawQuery, secret) }
	return len(s.Header) > 0 || u.User != nil || keyInQuery.MatchString(u.RawQuery) || slices.ContainsFunc(s.Secrets, inURL)
}
