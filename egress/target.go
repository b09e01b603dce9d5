package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// A target is a well-formed host and port that has yet to be judged.
type target struct {
	host string     // in lower case, without brackets
	addr netip.Addr // valid if host is an IP literal
	port uint16

	// exposesSecret says that credentials would cross the connection unencrypted.
	exposesSecret bool
}

// ParseURL parses an absolute http or https URL, ignoring white space around
// it. It refuses hosts that parsers disagree on, such as 0x7f.1, but does not
// resolve or judge the host. An error is a [*BlockedError], and never quotes
// the userinfo, path or query.
func ParseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		// Even the cause inside err can quote a password, taken for a port.
		return nil, &BlockedError{Rule: "not a valid URL; check its host, port and %-escapes"}
	}
	if _, err := parseTarget(u); err != nil {
		return nil, err
	}
	return u, nil
}

func parseTarget(u *url.URL) (target, error) {
	if u == nil || u.Scheme != "http" && u.Scheme != "https" {
		return target{}, &BlockedError{Rule: "it must start with https:// or http://"}
	}
	port := u.Port()
	switch {
	case port != "":
	case u.Scheme == "https":
		port = "443"
	default:
		port = "80"
	}
	return newTarget(u.Hostname(), port)
}

func parseHostPort(address string) (target, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return target{}, &BlockedError{Rule: "the address must be a host and port"}
	}
	return newTarget(host, port)
}

func newTarget(host, port string) (target, error) {
	t, err := parseHost(host)
	if err == nil {
		t.port, err = parsePort(port)
	}
	if err != nil {
		return target{}, &BlockedError{Host: t.host, Rule: err.Error()}
	}
	return t, nil
}

func parsePort(s string) (uint16, error) {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("the port must be a number from 1 to 65535")
	}
	return uint16(port), nil
}

// parseHost accepts a standard IP literal or an ASCII name. Resolvers and
// proxies read other spellings in different ways, so none gets through.
func parseHost(host string) (target, error) {
	if host == "" {
		return target{}, errors.New("the host is missing")
	}
	if !strings.Contains(host, ":") {
		name := strings.TrimSuffix(host, ".")
		if err := checkSpelling(name); err != nil {
			return target{}, err
		}
		if !endsInNumber(name) {
			return target{host: strings.ToLower(host)}, nil
		}
	}
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return target{}, errors.New("the host is not an IP address in standard form, such as 192.0.2.1 or [2001:db8::1]")
	}
	if addr.Zone() != "" {
		return target{}, errors.New("the host has an IPv6 zone")
	}
	return target{host: strings.ToLower(host), addr: addr}, nil
}

// checkSpelling applies the lengths of RFC 1035 §2.3.4. Underscores are not
// standard in host names, but container networks use them.
func checkSpelling(name string) error {
	if len(name) > 253 {
		return errors.New("the host name is longer than 253 characters")
	}
	for _, c := range name {
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '-', c == '_', c == '.':
		case c > '\x7f':
			return errors.New("the host name is not ASCII; write it in its xn-- form")
		default:
			return fmt.Errorf("a host name cannot contain %q", c)
		}
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > 63 {
			return errors.New("each part of a host name must have 1 to 63 characters")
		}
	}
	return nil
}

// endsInNumber is the test by which the WHATWG URL standard takes a host for
// IPv4, as it does 2130706433, 0177.0.0.1 and 0x7f.1.
func endsInNumber(name string) bool {
	last, digits := name[strings.LastIndexByte(name, '.')+1:], "0123456789"
	if strings.HasPrefix(last, "0x") || strings.HasPrefix(last, "0X") {
		last, digits = last[2:], "0123456789abcdefABCDEF"
	}
	return strings.TrimLeft(last, digits) == ""
}

func unbracket(host string) string {
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") && strings.Contains(host, ":") {
		return host[1 : len(host)-1]
	}
	return host
}

// name is the host without the dot that may end a fully qualified name.
func (t target) name() string { return strings.TrimSuffix(t.host, ".") }

// under reports whether the host is domain or one of its subdomains.
func (t target) under(domain string) bool {
	rest, ok := strings.CutSuffix(t.name(), domain)
	return ok && (rest == "" || strings.HasSuffix(rest, "."))
}

func (t target) String() string { return net.JoinHostPort(t.host, strconv.Itoa(int(t.port))) }
