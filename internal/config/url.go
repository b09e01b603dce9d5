package config

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/egress"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// checkURL says why raw cannot be a server's URL, without quoting it: the
// guard's own error may show a host or scheme that is a misplaced secret.
func checkURL(raw string) error {
	if _, err := egress.ParseURL(raw); err == nil {
		return nil
	}
	if scheme, _, ok := strings.Cut(strings.ToLower(raw), "://"); !ok || defaultPorts[scheme] == "" {
		return errors.New("its URL must begin with http:// or https://")
	}
	return errors.New("its URL is malformed; check the host, the port and any % signs")
}

// isSelf reports whether serving server would have the gateway call itself.
// It looks past a missing variable, since the client's key is often one.
func (s Source) isSelf(server resolved) bool {
	if program(server.Command) == "mcp-gateway" {
		return slices.ContainsFunc(server.entry.Args, func(arg template) bool { return arg.String() == "stdio" })
	}
	u, err := egress.ParseURL(server.URL)
	return err == nil && slices.ContainsFunc(s.Self, func(self string) bool {
		base, err := url.Parse(self)
		return err == nil && listener(base) == listener(u) &&
			strings.HasPrefix(u.Path+"/", strings.TrimSuffix(base.Path, "/")+"/mcp/")
	})
}

// listener returns the host and port of u, with every spelling of this machine
// as one.
func listener(u *url.URL) [2]string {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	addr, _ := netip.ParseAddr(host)
	if addr = addr.Unmap(); host == "" || addr.IsLoopback() || addr.IsUnspecified() || strings.HasSuffix(host, ".localhost") {
		host = "localhost"
	}
	return [2]string{host, cmp.Or(u.Port(), defaultPorts[u.Scheme])}
}
