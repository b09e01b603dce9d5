package config

import (
	"cmp"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
)

// An entry is one server as its file describes it, in the one spelling that
// [Import] writes. Nothing in it comes from the environment.
type entry struct {
	name  string
	fault error // why the entry is malformed, with its file and line

	Type    string              `yaml:"type,omitempty"`
	URL     template            `yaml:"url,omitempty"`
	Headers map[string]template `yaml:"headers,omitempty"`

	Command template            `yaml:"command,omitempty"`
	Args    []template          `yaml:"args,omitempty,flow"`
	Env     map[string]template `yaml:"env,omitempty"`
	EnvFile template            `yaml:"envFile,omitempty"`
	Dir     template            `yaml:"cwd,omitempty"`
	Shared  bool                `yaml:"shared,omitempty"`
	Roots   bool                `yaml:"roots,omitempty"`

	Disabled     bool          `yaml:"disabled,omitempty"`
	Timeout      time.Duration `yaml:"timeout,omitempty"`
	StartTimeout time.Duration `yaml:"start_timeout,omitempty"`
	Include      toolList      `yaml:"includeTools,omitempty,flow"`
	Exclude      toolList      `yaml:"excludeTools,omitempty,flow"`
	Changes      string        `yaml:"changes,omitempty"`
	Limit        limit.Limit   `yaml:"limit,omitempty"`

	OAuth       oauth.Settings      `yaml:"oauth,omitempty"`
	oauthValues map[string]template // by key
}

type toolList []string

// IsZero keeps an empty list, which offers nothing, from being omitted.
func (l toolList) IsZero() bool { return l == nil }

var entryKeys = []string{
	"url", "headers", "type", "command", "args", "env", "envFile", "cwd", "shared", "roots",
	"disabled", "timeout", "start_timeout", "includeTools", "excludeTools", "changes", "limit", "oauth",
	// Clients' spellings of the same.
	"httpUrl", "serverUrl", "transport", "transportType", "enabled", "tools",
	"http_headers", "env_http_headers", "bearer_token_env_var", "env_vars",
	"enabled_tools", "disabled_tools", "disabledTools",
	// Clients' own settings, accepted so that a pasted block loads.
	"alwaysAllow", "autoApprove", "trust", "name", "description", "icon", "source",
	"dev", "gallery", "version", "required", "auth", "authProviderType", "scopes",
	"startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec",
}

// entry reads one member of a servers block.
func (f *file) entry(n *node) entry {
	e := entry{name: serverName(n.key)}
	r := &reader{file: f, about: "server " + e.name + ": "}
	r.members(n) // which fails unless it is a mapping
	r.known(n, entryKeys...)

	leftOut := f.excluded[n.key] || f.allowed != nil && !f.allowed[n.key]
	e.Disabled = r.flag(n.get("disabled")) || n.get("enabled") != nil && !r.flag(n.get("enabled")) || leftOut
	e.Timeout, e.StartTimeout = r.duration(n.get("timeout")), r.duration(n.get("start_timeout"))
	r.readRestrictions(&e, n)
	e.Changes = r.text(n.get("changes"))
	if r.ours || n.get("limit").hasAny("rate", "concurrency") {
		decode(r, n.get("limit"), &e.Limit)
	}
	r.check(n.get("changes"), checkChanges(e.Changes))
	r.check(n.get("limit"), e.Limit.Check())
	e.Env, e.EnvFile = r.environment(n), r.path(n.get("envFile"))

	url := cmp.Or(given(n.get("httpUrl")), given(n.get("serverUrl")), given(n.get("url")))
	if r.ours {
		r.pick(n, "url", "httpUrl", "serverUrl") // which fails if there are two
	}
	command, transport := given(n.get("command")), r.transport(n)
	switch {
	case url == nil && command == nil:
		r.fail(n, `it needs a "url" or a "command"`)
	case url != nil && command != nil && (r.ours || transport == ""):
		r.fail(n, `it has both a URL and a "command"; keep one`)
	case url == nil || command != nil && transport == "stdio":
		r.misplaced(n, "a URL", "headers", "http_headers", "env_http_headers", "bearer_token_env_var")
		r.readCommand(&e, n)
	default:
		r.misplaced(n, "a command", "args", "cwd", "shared", "roots")
		e.URL, e.Headers = r.template(url), r.headers(n)
		if transport == "sse" {
			e.Type = transport
		}
	}
	if e.URL != nil {
		r.finishURL(&e, cmp.Or(url, n.get("args")))
	}
	r.readOAuth(&e, n.get("oauth"))
	e.fault = r.err
	return e
}

// misplaced fails an entry of our own file that has keys of the other kind of server.
func (r *reader) misplaced(n *node, needs string, keys ...string) {
	for _, key := range keys {
		if r.ours && given(n.get(key)) != nil {
			r.fail(n.get(key), "%q applies only to a server that has %s", key, needs)
		}
	}
}

// transport returns "stdio", "sse", "http", or "" if the entry does not say.
func (r *reader) transport(n *node) string {
	key := given(cmp.Or(n.get("type"), n.get("transport"), n.get("transportType")))
	if key == nil {
		return ""
	}
	switch name := strings.ToLower(strings.TrimSpace(key.text)); name {
	case "sse":
		return name
	case "stdio", "local":
		return "stdio"
	case "http", "streamable-http", "streamable_http", "streamablehttp", "remote":
		return "http"
	}
	if r.ours {
		r.fail(key, "%q must be http, sse or stdio, or be left out", key.key)
	}
	return ""
}

func (r *reader) readRestrictions(e *entry, n *node) {
	includeKeys := []string{"includeTools", "enabled_tools"}
	if n.get("tools").is(list) { // Copilot's; Codex has a table of approvals here
		includeKeys = append(includeKeys, "tools")
	}
	if include := r.pick(n, includeKeys...); include != nil {
		e.Include = toolList{}
		for _, tool := range r.scalars(include) {
			name, _, _ := strings.Cut(tool.text, "(") // Gemini CLI allows name(arguments)
			e.Include = append(e.Include, strings.TrimSpace(name))
		}
	}
	for _, key := range []string{"excludeTools", "disabled_tools", "disabledTools"} {
		for _, tool := range r.scalars(n.get(key)) {
			e.Exclude = append(e.Exclude, strings.TrimSpace(tool.text))
		}
	}
}
