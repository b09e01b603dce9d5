package egress

import "net/netip"

// IsBlockedIP reports whether addr, an IP address with or without the brackets
// of a URL, is anything but globally reachable unicast. An IPv4 address inside
// IPv6 is judged as itself. Text that is not an address is blocked.
func IsBlockedIP(addr string) bool {
	ip, err := netip.ParseAddr(unbracket(addr))
	return err != nil || checkForbidden(ip) != nil || checkPublic(ip) != nil
}

// checkForbidden refuses the addresses that no allow entry admits.
func checkForbidden(ip netip.Addr) *BlockedError {
	if !ip.IsValid() {
		return &BlockedError{Rule: "not an IP address"}
	}
	bare := ip.WithZone("") // no prefix contains an address with a zone
	if refusal := match(forbidden, bare, append(embedded(bare), bare)); refusal != nil {
		return refusal
	}
	if ip != bare {
		return &BlockedError{Addr: bare, Rule: "scoped to a network interface, RFC 4007"}
	}
	return nil
}

// checkPublic refuses the addresses that need an allow entry.
func checkPublic(ip netip.Addr) *BlockedError {
	if mapped.Contains(ip) || nat64.Contains(ip) {
		return match(nonPublic, ip, embedded(ip)) // only a spelling of the inner address
	}
	return match(nonPublic, ip, append([]netip.Addr{ip}, embedded(ip)...))
}

// match refuses ip if one of its readings falls under one of the rules.
func match(rules []rule, ip netip.Addr, readings []netip.Addr) *BlockedError {
	for _, reading := range readings {
		for _, r := range rules {
			if !r.prefix.Contains(reading) {
				continue
			}
			refusal := &BlockedError{Addr: ip, Rule: r.reason, Range: r.prefix}
			if reading != ip {
				refusal.Inner = reading
			}
			return refusal
		}
	}
	return nil
}

// embedded returns the IPv4 addresses to which a translator or tunnel might
// deliver a packet sent to ip.
func embedded(ip netip.Addr) []netip.Addr {
	if ip.Is4() {
		return nil
	}
	b := ip.As16()
	v4 := func(a, b, c, d byte) netip.Addr { return netip.AddrFrom4([4]byte{a, b, c, d}) }
	tail := v4(b[12], b[13], b[14], b[15])

	var inner []netip.Addr
	switch {
	case mapped.Contains(ip), nat64.Contains(ip), compatible.Contains(ip), siit.Contains(ip):
		inner = append(inner, tail)
	case sixToFour.Contains(ip): // RFC 3056 §2
		inner = append(inner, v4(b[2], b[3], b[4], b[5]))
	case teredo.Contains(ip): // RFC 4380 §4: the server, and the client with its bits inverted
		inner = append(inner, v4(b[4], b[5], b[6], b[7]), v4(^b[12], ^b[13], ^b[14], ^b[15]))
	case localNAT64.Contains(ip): // RFC 6052 §2.2: the site picks a /48, /56, /64 or /96 layout
		inner = append(inner, v4(b[6], b[7], b[9], b[10]), v4(b[7], b[9], b[10], b[11]), v4(b[9], b[10], b[11], b[12]), tail)
	}
	// RFC 5214 §6.1: an ISATAP interface identifier, under any prefix.
	if b[8]&^0b11 == 0 && b[9] == 0 && b[10] == 0x5e && b[11] == 0xfe {
		inner = append(inner, tail)
	}
	return inner
}
