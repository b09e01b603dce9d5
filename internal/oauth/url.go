package oauth

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"
)

// origin returns the origin of an http or https URL, and otherwise "".
func origin(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	return Origin(u)
}

// Origin returns the origin of an http or https URL in one spelling, and otherwise "".
func Origin(u *url.URL) string {
	port := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	if port == "" || u.Hostname() == "" {
		return ""
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), port)
}

// pathOf returns a URL's path without a closing slash.
func pathOf(address string) string {
	u, _ := url.Parse(strings.TrimSpace(address))
	return strings.TrimRight(cmp.Or(u, &url.URL{}).EscapedPath(), "/")
}

// IsLoopback reports whether a URL can only mean the machine that opens it.
func IsLoopback(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return addr.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}
