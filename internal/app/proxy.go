package app

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

const forwardedFor = "X-Forwarded-For"

// Proxies are the networks whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// ParseProxies reads addresses and networks, with commas or spaces between them.
func ParseProxies(list string) (proxies Proxies, err error) {
	for entry := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		network, err := netip.ParsePrefix(entry)
		if addr, notOne := netip.ParseAddr(entry); notOne == nil {
			network, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not an IP address, or a network such as 10.0.0.0/8", entry)
		} else if network.Bits() == 0 {
			return nil, fmt.Errorf("%s would let every client choose its own address; name the proxies' network", entry)
		}
		proxies = append(proxies, network)
	}
	return proxies, nil
}

func (p Proxies) contains(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// unmasker returns what makes a request's RemoteAddr its client's: the last hop
// that is no trusted proxy. The header goes, so that nothing else can believe it.
func (p Proxies) unmasker(log *slog.Logger) func(*http.Request) {
	var hint sync.Once
	return func(r *http.Request) {
		lines := r.Header[forwardedFor]
		if lines == nil {
			return
		}
		delete(r.Header, forwardedFor)
		client := hopAddress(r.RemoteAddr)
		if !p.contains(client) {
			if client.IsLoopback() || client.IsPrivate() {
				hint.Do(func() {
					log.Warn("X-Forwarded-For is ignored; if its sender is your proxy, name it in --trusted-proxies", "sender", client)
				})
			}
			return
		}
		for hops := strings.Join(lines, ","); p.contains(client); {
			comma := strings.LastIndexByte(hops, ',')
			before := hopAddress(hops[comma+1:])
			if !before.IsValid() {
				break
			}
			client, hops = before, hops[:max(comma, 0)]
		}
		r.RemoteAddr = netip.AddrPortFrom(client, 0).String()
	}
}

// hopAddress reads an address, which may have a port. Anything else gives the zero Addr.
func hopAddress(hop string) netip.Addr {
	hop = strings.TrimSpace(hop)
	if strings.HasPrefix(hop, "[") {
		hop, _, _ = strings.Cut(hop[1:], "]")
	} else if strings.Count(hop, ":") == 1 {
		hop, _, _ = strings.Cut(hop, ":")
	}
	addr, _ := netip.ParseAddr(hop)
	return addr.Unmap().WithZone("")
}
