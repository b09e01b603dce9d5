package config

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// Limits on an added server.
const (
	maxHeaders    = 32
	maxValueBytes = 16 << 10 // of its URL, and of its headers together
)

// An Added server comes from the API, and not from the operator. So it is never
// a command, its values are never expanded, and its host is trusted no more
// than any other.
type Added struct {
	ID       string            `json:"id"` // new for each origin
	URL      string            `json:"url"`
	Headers  map[string]string `json:"headers,omitempty"`
	Disabled bool              `json:"disabled,omitempty"`
	Changes  string            `json:"changes,omitempty"`
	Limit    limit.Limit       `json:"limit,omitzero"`
	OAuth    oauth.Settings    `json:"oauth,omitzero"`
}

// reservedHeaders belong to HTTP or to the transport.
var reservedHeaders = []string{
	"Accept", "Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Expect", "Host",
	"Keep-Alive", "Last-Event-Id", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// Check returns an *invalid.Error, which quotes no value, if the server cannot be added.
func (a Added) Check() error {
	switch {
	case len(a.URL) > maxValueBytes:
		return invalid.Field("url", "it is longer than %d bytes", maxValueBytes)
	case a.OAuth.SubjectTokenFile != "":
		return invalid.Field("oauth.subject_token_file", "only the config file can name a file")
	case a.OAuth.Resource != "" && (upstream.Server{URL: a.OAuth.Resource}).Origin() != (upstream.Server{URL: strings.TrimSpace(a.URL)}).Origin():
		// Or people who log in would hand this server their tokens for another.
		return invalid.Field("oauth.resource", "it must be on the server's own origin; only the config file can name another")
	case len(a.Headers) > maxHeaders:
		return invalid.Field("headers", "there can be at most %d", maxHeaders)
	}
	seen, size := map[string]bool{}, 0
	for _, written := range slices.Sorted(maps.Keys(a.Headers)) {
		name, value := http.CanonicalHeaderKey(written), strings.TrimSpace(a.Headers[written])
		size += len(value)
		switch field := "headers." + name; {
		case !httpguts.ValidHeaderFieldName(name) || len(name) > 128:
			return invalid.Field("headers", "a name is not valid; it can have letters, digits and -, and no colon or space")
		case slices.Contains(reservedHeaders, name) || strings.HasPrefix(name, "Mcp-") || strings.HasPrefix(name, "Proxy-"):
			return invalid.Field(field, "the gateway sets this header itself")
		case seen[name]:
			return invalid.Field(field, "it is given twice")
		case value == "":
			return invalid.Field(field, "it has no value")
		case size > maxValueBytes:
			return invalid.Field("headers", "their values come to more than %d bytes", maxValueBytes)
		case !httpguts.ValidHeaderFieldValue(value):
			return invalid.Field(field, "its value holds a line break or a control character")
		}
		seen[name] = true
	}
	return cmp.Or(
		invalid.Within("url", checkURL(strings.TrimSpace(a.URL))),
		checkOAuth(a.OAuth, seen["Authorization"]),
		invalid.Within("changes", checkChanges(a.Changes)),
		invalid.Within("limit", a.Limit.Check()))
}

// Server returns the added server as the fleet runs it.
func (a Added) Server(name string) Server {
	e := entry{
		name: name, URL: literal(a.URL), Headers: map[string]template{},
		Disabled: a.Disabled, Changes: cmp.Or(a.Changes, reviewChanges), Limit: a.Limit, OAuth: a.OAuth,
	}
	for header, value := range a.Headers {
		e.Headers[http.CanonicalHeaderKey(header)] = literal(value)
	}
	s := new(file).resolve(e).Server
	s.AddedAs = a.ID
	return s
}
