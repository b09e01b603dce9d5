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
	r.known(limits, "max_message_size", "workspace", "key", "server")
	if size := limits.get("max_message_size"); size != nil {
		cfg.MaxMessageSize = r.size(size)
	}
	return cfg, r.err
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

func (r *reader) size(n *node) int {
	text := r.setting(n)
	size, err := humanize.ParseBytes(text)
	if _, bare := strconv.Atoi(text); bare == nil && size < 1000 {
		r.fail(n, "%q needs a unit, as in 64MB", n.key)
	}
	// The parser drops commas, which would make 15MB of 1,5MB.
	if err != nil || strings.Contains(text, ",") || size < 1000 || size > 1<<30 {
		r.fail(n, "%q must be a size from 1KB to 1GiB, such as 64MB", n.key)
	}
	return int(size)
}
