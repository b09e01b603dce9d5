package egress

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
)

// resolve returns the addresses at which t may be dialed, at least one.
func (g *Guard) resolve(ctx context.Context, t target) ([]netip.Addr, error) {
	if refusal := g.checkName(t); refusal != nil {
		return nil, refusal
	}
	ips, err := g.lookup(ctx, t)
	if err != nil {
		return nil, dialError(err)
	}
	var passed []netip.Addr
	var first *BlockedError
	for _, ip := range ips {
		refusal := g.checkAddr(t, ip)
		if refusal == nil {
			passed = append(passed, ip.Unmap())
			continue
		}
		refusal.Host = t.host
		if refusal.entry == (Allow{}) {
			return nil, refusal // outranks a refusal whose entry would not help
		}
		first = cmp.Or(first, refusal)
	}
	// One bad record condemns a name. The addresses of localhost are our own,
	// though, so an entry for either of them will do.
	if first == nil || t.under("localhost") && len(passed) > 0 {
		return passed, nil
	}
	return nil, first
}

// lookup returns all of t's addresses, unchecked.
func (g *Guard) lookup(ctx context.Context, t target) ([]netip.Addr, error) {
	if t.addr.IsValid() {
		return []netip.Addr{t.addr}, nil
	}
	if t.under("localhost") { // RFC 6761 §6.3: loopback, whatever DNS would say
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	resolver := g.Resolver
	if resolver == nil {
		resolver = net.DefaultResolver
	}
	records, err := resolver.LookupNetIP(ctx, "ip", t.host)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: t.host, IsNotFound: true}
	}
	ips := make([]netip.Addr, len(records))
	for i, ip := range records {
		ips[i] = ip.Unmap() // net.Resolver can return A records in mapped form
	}
	return ips, nil
}

// checkName refuses the names that no answer from DNS could redeem.
func (g *Guard) checkName(t target) *BlockedError {
	if slices.Contains(metadataNames, t.name()) {
		return &BlockedError{Host: t.host, Rule: "cloud metadata name"}
	}
	mayAdmit := func(a Allow) bool { return a.names(t) || a.network.IsValid() && a.coversPort(t) }
	if slices.ContainsFunc(g.Allow, mayAdmit) {
		return nil
	}
	return checkReserved(t)
}

// checkReserved refuses the names that need an allow entry.
func checkReserved(t target) *BlockedError {
	for domain, reason := range reservedNames {
		if t.under(domain) {
			return &BlockedError{Host: t.host, Rule: reason, entry: t.entry()}
		}
	}
	return nil
}

// checkAddr judges ip as an address of t.
func (g *Guard) checkAddr(t target, ip netip.Addr) *BlockedError {
	if refusal := checkForbidden(ip); refusal != nil {
		return refusal
	}
	refusal := checkPublic(ip)
	switch {
	case refusal == nil && t.exposesSecret:
		return &BlockedError{Addr: ip, Rule: "credentials may not travel over plain HTTP to a public address; use https"}
	case slices.ContainsFunc(g.Allow, func(a Allow) bool { return a.admits(t, ip) }):
		return nil
	case refusal == nil:
		return checkReserved(t)
	}
	refusal.entry = t.entry()
	return refusal
}
