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

// An Allow admits one host name, address or network, on one port or on all.
// A name admits whatever it resolves to, but not its subdomains. A network
// admits its addresses under any name. Allow values can be compared with ==,
// and the zero Allow admits nothing.
type Allow struct {
	name    string
	network netip.Prefix // valid if name is empty
	port    uint16       // 0 for any
}

// ParseAllow parses a host name, an IP address or a CIDR range, each with an
// optional port: "db.corp", "db.corp:443", "10.0.0.5", "10.0.0.0/8:443", "::1".
// IPv6 needs brackets before a port: "[::1]:3000", "[fd00::/8]:443".
func ParseAllow(entry string) (Allow, error) {
	if strings.Contains(entry, "://") || strings.Contains(entry, "@") {
		// Not quoted, since a URL can hold a key.
		return Allow{}, errors.New("allow entry is a URL; give only its host, or host:port")
	}
	a, err := parseAllow(strings.TrimSpace(entry))
	if err != nil {
		return Allow{}, fmt.Errorf("allow entry %q: %w", entry, err)
	}
	return a, nil
}

// MustParseAllow is like [ParseAllow] but panics on an error.
func MustParseAllow(entry string) Allow {
	a, err := ParseAllow(entry)
	if err != nil {
		panic(err)
	}
	return a
}

// AllowLiteral returns the entry for exactly u's host and port, if the host is
// an IP literal or localhost. Use it for URLs that an operator wrote: such a
// host means what it says, whereas whoever runs a name's DNS can point the name
// anywhere.
func AllowLiteral(u *url.URL) (Allow, bool) {
	t, err := parseTarget(u)
	if err != nil || !t.addr.IsValid() && !t.under("localhost") {
		return Allow{}, false
	}
	return t.entry(), true
}

// String returns the entry as [ParseAllow] reads it, or "" for the zero Allow.
func (a Allow) String() string {
	host := a.name
	if a.network.IsSingleIP() {
		host = a.network.Addr().String()
	} else if a.network.IsValid() {
		host = a.network.String()
	}
	if a.port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(a.port)))
}

func parseAllow(entry string) (Allow, error) {
	var port uint16
	host, portText, err := net.SplitHostPort(entry)
	if err != nil {
		host = unbracket(entry)
	} else if port, err = parsePort(portText); err != nil {
		return Allow{}, err
	}
	if strings.Contains(host, "*") {
		return Allow{}, errors.New("wildcards are not supported; list each host, or give a CIDR range")
	}
	if strings.Contains(host, "/") {
		network, err := parseNetwork(host)
		return Allow{network: network, port: port}, err
	}
	t, err := parseHost(host)
	t.port = port
	return t.entry(), err
}

func parseNetwork(s string) (netip.Prefix, error) {
	p, err := netip.ParsePrefix(s)
	switch {
	case err != nil:
		return p, errors.New("not a CIDR range such as 10.0.0.0/8, fd00::/8 or [fd00::/8]:443")
	case p != p.Masked():
		return p, fmt.Errorf("write %s for the network or %s for the one address", p.Masked(), p.Addr())
	case p.Addr().Is4In6():
		return netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-mapped.Bits()), nil
	}
	return p, nil
}

// entry returns the narrowest Allow for t.
func (t target) entry() Allow {
	if ip := t.addr.Unmap(); ip.IsValid() {
		return Allow{network: netip.PrefixFrom(ip, ip.BitLen()), port: t.port}
	}
	return Allow{name: t.name(), port: t.port}
}

func (a Allow) coversPort(t target) bool { return a.port == 0 || a.port == t.port }

// names reports whether a admits t by its name.
func (a Allow) names(t target) bool { return a.name == t.name() && a.coversPort(t) }

// admits reports whether a admits t at the address ip.
func (a Allow) admits(t target, ip netip.Addr) bool {
	return a.names(t) || a.network.Contains(ip.Unmap()) && a.coversPort(t)
}
