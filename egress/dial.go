package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
)

const (
	// stepTimeout bounds each step towards a connection: the DNS lookup, the
	// TCP connect, a proxy's answer and the TLS handshake.
	stepTimeout = 10 * time.Second

	attemptDelay = 250 * time.Millisecond // RFC 8305 §5
	maxAttempts  = 8                      // addresses tried for one connection
)

// connect checks t and connects to it directly.
func (g *Guard) connect(ctx context.Context, network string, t target) (net.Conn, error) {
	ips, err := g.resolve(ctx, t)
	if err != nil {
		return nil, err
	}
	dial := g.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: stepTimeout}).DialContext
	}
	conn, err := race(ctx, ips, t.port, func(ctx context.Context, address string) (net.Conn, error) {
		return dial(ctx, network, address)
	})
	if err != nil {
		return nil, dialError(err)
	}
	return conn, nil
}

// race returns the first connection that dial makes to one of ips, or else the
// first error. As in Happy Eyeballs (RFC 8305), the next attempt starts as soon
// as one fails or is slow, so a dead address costs little.
func race(ctx context.Context, ips []netip.Addr, port uint16, dial func(context.Context, string) (net.Conn, error)) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	type outcome struct {
		conn net.Conn
		err  error
	}
	outcomes := make(chan outcome)
	attempt := func(ip netip.Addr) {
		conn, err := dial(ctx, netip.AddrPortFrom(ip, port).String())
		select {
		case outcomes <- outcome{conn, err}:
		case <-ctx.Done():
			if err == nil {
				conn.Close()
			}
		}
	}

	var firstErr error
	for queue, running := interleave(ips), 0; len(queue) > 0 || running > 0; {
		var slow <-chan time.Time
		if len(queue) > 0 {
			go attempt(queue[0])
			queue, running, slow = queue[1:], running+1, time.After(attemptDelay)
		}
		select {
		case o := <-outcomes:
			if o.err == nil {
				return o.conn, nil
			}
			running, firstErr = running-1, cmp.Or(firstErr, o.err)
		case <-slow:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, firstErr
}

// interleave picks the addresses to try. It keeps the resolver's order, but
// alternates between IPv6 and IPv4 (RFC 8305 §4).
func interleave(ips []netip.Addr) []netip.Addr {
	rest := slices.Clone(ips)
	var order []netip.Addr
	for want4 := ips[0].Is4(); len(rest) > 0 && len(order) < maxAttempts; want4 = !want4 {
		if i := slices.IndexFunc(rest, func(ip netip.Addr) bool { return ip.Is4() == want4 }); i >= 0 {
			order = append(order, rest[i])
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return order
}

// handshake secures conn and verifies it as t's host, or closes it.
func (g *Guard) handshake(ctx context.Context, conn net.Conn, t target, protocols ...string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	secure := tls.Client(conn, &tls.Config{ServerName: t.name(), RootCAs: g.RootCAs, NextProtos: protocols})
	err := secure.HandshakeContext(ctx)
	if err == nil {
		return secure, nil
	}
	conn.Close()
	// Unmarked, this could pass for a failure after the request was sent.
	return nil, dialError(fmt.Errorf("TLS handshake: %w", err))
}
