package egress

import (
	"errors"
	"net"
	"net/netip"
)

// A BlockedError is a refusal by the guard: nothing was sent to the target.
// It never holds a URL's userinfo, path or query.
type BlockedError struct {
	Host  string       // the host asked for; empty if it could not be read
	Addr  netip.Addr   // the refused address, if the rule is about one
	Inner netip.Addr   // the IPv4 address inside Addr, if that is what decided
	Rule  string       // why, such as "loopback, RFC 1122"
	Range netip.Prefix // the range that Inner, or else Addr, falls in

	entry Allow // what would admit the target; zero if nothing would
}

// Error names the target, the rule and the range.
func (e *BlockedError) Error() string {
	s := "blocked " + e.Host
	if e.Host == "" {
		s = "blocked URL"
	}
	if e.Addr.IsValid() && e.Addr.String() != e.Host {
		s += " at " + e.Addr.String()
	}
	if e.Inner.IsValid() {
		s += ", which wraps " + e.Inner.String()
	}
	s += ": " + e.Rule
	if e.Range.IsValid() {
		s += " (" + e.Range.String() + ")"
	}
	return s
}

// BlockedHost returns the narrowest allow entry that would admit the target,
// such as "db.corp:443", or "" if no entry would. Packages that do not import
// this one can recognize a refusal by this method.
func (e *BlockedError) BlockedHost() (allowEntry string) {
	return e.entry.String()
}

// dialError marks err as raised before any request was sent.
func dialError(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return err
	}
	return &net.OpError{Op: "dial", Net: "tcp", Err: err}
}

// proxyError marks err as the proxy's, and as raised before any request was sent.
func proxyError(err error) error {
	return &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err}
}
