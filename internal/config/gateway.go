package config

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mcpgateway/mcp-gateway/egress"
)

var settingKeys = append([]string{"egress", "allowed_origins", "allowed_hosts", "workspaces", "sign_in"}, workspaceKeys...)

// settings reads what concerns the whole gateway.
func (f *file) settings() (*Config, error) {
	r := &reader{file: f}
	cfg := Default()
	if f.root.is(mapping) {
		r.known(f.root, settingKeys...)
	}
	cfg.Egress = r.egress(f.root.get("egress"))
	for _, item := range r.scalars(f.root.get("allowed_origins")) {
		cfg.AllowedOrigins = append(cfg.AllowedOrigins, r.origin(item))
	}
	for _, item := range r.scalars(f.root.get("allowed_hosts")) {
		cfg.AllowedHosts = append(cfg.AllowedHosts, r.host(item))
	}
	if f.ours {
		cfg.SignIn = r.signIn(f.root.get("sign_in"))
	}
	limits := f.root.get("limits")
	r.known(limits, "max_message_size", "memory", "workspace", "key", "server")
	r.sizes(cfg, limits.get("max_message_size"), limits.get("memory"))
	return cfg, r.err
}

// sizes reads two limits, either of which may be nil and then follows the other:
// the memory must hold the largest request together with the largest answer.
func (r *reader) sizes(cfg *Config, message, memory *node) {
	const messagesInMemory = 16
	if message != nil {
		cfg.MaxMessageSize = r.size(message, "1KB", "1GiB", "64MB")
		cfg.Memory = max(cfg.Memory, messagesInMemory*cfg.MaxMessageSize)
	}
	if memory == nil {
		return
	}
	cfg.Memory = r.size(memory, "16MiB", "1TiB", "2GiB")
	if message == nil {
		cfg.MaxMessageSize = min(cfg.MaxMessageSize, cfg.Memory/messagesInMemory)
	} else if cfg.Memory < messagesInMemory*cfg.MaxMessageSize {
		r.fail(memory, `"memory" must be at least %d times "max_message_size"`, messagesInMemory)
	}
}

// setting returns a value with its variables expanded. Outside a server, a
// variable that has no value fails the whole file.
func (r *reader) setting(n *node) string {
	x := &expansion{file: r.file}
	value := x.expand(r.template(n))
	if err := x.problem(); err != nil {
		r.fail(n, "%v", err)
	}
	return strings.TrimSpace(value)
}

// origin returns an origin as a browser sends it (RFC 6454, section 6.2).
func (r *reader) origin(n *node) string {
	text := strings.TrimSuffix(strings.ToLower(r.setting(n)), "/")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || text != u.Scheme+"://"+u.Host || strings.Contains(text, "*") {
		r.fail(n, "an origin is scheme://host or scheme://host:port, with no path or wildcard")
		return ""
	}
	return strings.TrimSuffix(text, ":"+defaultPorts[u.Scheme])
}

func (r *reader) host(n *node) string {
	host := strings.ToLower(r.setting(n))
	if name, port, err := net.SplitHostPort(host); err == nil && !strings.Contains(port, "/") {
		host = name
	}
	host = strings.Trim(host, "[]")
	if _, err := egress.ParseAllow(host); err != nil || strings.Contains(host, "/") {
		r.fail(n, "a host is a name or an IP address, with no scheme, path or wildcard")
	}
	return host
}

func (r *reader) size(n *node, least, most, example string) int {
	text := r.setting(n)
	size, err := humanize.ParseBytes(text)
	if _, bare := strconv.Atoi(text); bare == nil && size < 1000 {
		r.fail(n, "%q needs a unit, as in %s", n.key, example)
	}
	low, _ := humanize.ParseBytes(least)
	high, _ := humanize.ParseBytes(most)
	// The parser drops commas, which would make 15MB of 1,5MB.
	if err != nil || strings.Contains(text, ",") || size < low || size > high {
		r.fail(n, "%q must be a size from %s to %s, such as %s", n.key, least, most, example)
	}
	return int(size)
}

// expanded returns a tree with the variables in its texts expanded.
func (r *reader) expanded(n *node) *node {
	if n == nil {
		return nil
	}
	out := *n
	out.items, out.byKey = nil, map[string]*node{}
	if n.kind == scalar {
		out.text = r.setting(n)
	}
	for _, item := range n.items {
		item = r.expanded(item)
		out.items = append(out.items, item)
		out.byKey[item.key] = item
	}
	return &out
}
