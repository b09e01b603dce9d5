package config

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

const (
	defaultTimeout      = 10 * time.Minute
	defaultURLStart     = 30 * time.Second
	defaultCommandStart = 3 * time.Minute // npx and docker may have to download first
)

// A Server is one upstream, with its variables expanded. It has a URL or a
// Command unless it is Disabled or has a Problem. An entry that did not change
// loads to an equal Server by [reflect.DeepEqual].
type Server struct {
	// Name is 1 to 24 of a-z, 0-9 and -, derived from the entry's key alone.
	Name string

	URL    string
	Header http.Header
	OAuth  oauth.Settings
	// Transport is "sse" if the entry says so, else empty. It is only a hint.
	Transport string

	Command string
	Args    []string
	Env     map[string]string
	// Dir is the absolute directory in which Command runs.
	Dir string
	// Shared gives all callers one child process.
	Shared bool
	// Roots lets clients' roots reach Command, where they replace a file
	// server's configured directories.
	Roots bool

	// AddedAs is the ID of an [Added] server, and empty for one of the file's.
	AddedAs string
	// AcceptChanges lets changed definitions through without review.
	AcceptChanges bool
	Limit         limit.Limit

	Disabled bool
	// Timeout limits a call that makes no progress.
	Timeout time.Duration
	// StartTimeout limits starting or connecting.
	StartTimeout time.Duration

	// IncludeTools and ExcludeTools are read through [Server.Offers]. A nil
	// IncludeTools includes every tool; an empty one, none.
	IncludeTools, ExcludeTools []string

	// Secrets are the values to keep out of logs and errors, longest first.
	Secrets []string
	// Credentials are the Secrets that grant access, and so are masked even in
	// a successful result.
	Credentials []string
	// Problem says why this server cannot start, and holds no secret. A
	// disabled server has none.
	Problem string
}

// Offers reports whether the entry's restrictions let tool through. An
// exclusion wins, and ignores case as mcp-remote's does.
func (s Server) Offers(tool string) bool {
	includes := func(pattern string) bool { return policy.Match(pattern, tool) }
	excludes := func(pattern string) bool { return policy.Match(strings.ToLower(pattern), strings.ToLower(tool)) }
	return (s.IncludeTools == nil || slices.ContainsFunc(s.IncludeTools, includes)) &&
		!slices.ContainsFunc(s.ExcludeTools, excludes)
}

// The values of an entry's "changes".
const (
	reviewChanges = "review"
	acceptChanges = "accept"
)

func checkChanges(value string) error {
	if value != "" && value != reviewChanges && value != acceptChanges {
		return errors.New("it must be review or accept")
	}
	return nil
}

// isLocal reports whether the server runs on this machine, where the operator
// decides when it changes.
func (s Server) isLocal() bool {
	u, err := egress.ParseURL(s.URL)
	return s.Command != "" || err == nil && socketOf(u).host == "localhost"
}
