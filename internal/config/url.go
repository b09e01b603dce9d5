package config

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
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

// A socket is where a URL leads. Every spelling of this machine is "localhost".
type socket struct{ host, port string }

func socketOf(u *url.URL) socket {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	addr, _ := netip.ParseAddr(host)
	addr = addr.Unmap()
	if host == "" || addr.IsLoopback() || addr.IsUnspecified() || strings.HasSuffix(host, ".localhost") {
		host = "localhost"
	}
	return socket{host, cmp.Or(u.Port(), defaultPorts[u.Scheme])}
}

// checkSecureURL is for where keys come from, which nobody on the way may change.
func checkSecureURL(raw string) error {
	if u, err := url.Parse(raw); checkURL(raw) != nil || err != nil || u.Scheme != "https" && !oauth.IsLoopback(u) {
		return errors.New("it must be an https URL, or an http one on loopback")
	}
	return nil
}

// CheckRedirect says why a client cannot be sent its code at a URI. Schemes are
// those of installed apps that are allowed, or the starts of such URIs.
func CheckRedirect(uri string, schemes []string) error {
	u, err := url.Parse(uri)
	admits := func(entry string) bool {
		return entry == u.Scheme || strings.Contains(entry, ":") && strings.HasPrefix(uri, entry)
	}
	switch {
	case err != nil || u.Scheme == "" || u.Opaque != "" || u.User != nil || strings.Contains(uri, "#") || u.String() != uri:
		return errors.New("it must be an absolute URI in its plain form, with no user name or fragment")
	case u.Scheme == "https" || u.Scheme == "http":
		return checkSecureURL(uri)
	case !slices.ContainsFunc(schemes, admits) || slices.Contains([]string{"javascript", "data", "file", "vbscript", "blob"}, u.Scheme):
		return errors.New("its scheme is not allowed")
	}
	return nil
}
