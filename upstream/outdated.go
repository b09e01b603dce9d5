package upstream

import (
	"context"
	"errors"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// outdated reports whether a request seems to have failed because the
// server has forgotten the session or changed its protocol.
func (l *link) outdated(ctx context.Context, err error) bool {
	if l.surelyOutdated(err) {
		return true
	}
	// Many servers answer an unknown session with 400, each in its own words.
	// If they turn away the simplest request too, this one may not be at fault.
	r, ok := errors.AsType[*refusal](err)
	return ok && r.turnedAway() && l.turnsAway(l.check(ctx))
}

func (l *link) surelyOutdated(err error) bool {
	if isUnsent(err) {
		return !l.live()
	}
	if l.protocol.Modern() && hasCode(err, wire.CodeUnsupportedVersion) {
		return true
	}
	// A 404 that answers the very request may be a tool's own "not found".
	r, ok := errors.AsType[*refusal](err)
	return ok && r.Code == http.StatusNotFound && !r.addressed && l.hasSession()
}

// check sends the simplest request.
func (l *link) check(ctx context.Context) error {
	req := &Request{Method: "ping", housekeeping: true}
	if l.protocol.Modern() {
		req.Method = "server/discover"
	}
	ctx, cancel := context.WithTimeout(ctx, l.conn.opts.ProbeTimeout)
	defer cancel()
	_, err := l.roundTrip(ctx, req)
	return err
}

func (l *link) turnsAway(checkErr error) bool {
	r, ok := errors.AsType[*refusal](checkErr)
	return ok && r.turnedAway() ||
		errors.Is(checkErr, errSessionEnded) || // another request has found out first
		l.protocol.Modern() && hasCode(checkErr, wire.CodeMethodNotFound)
}

// takesRequests reports whether a new link passes the check that the old one
// failed. Only that shows the old one to have been dead. Some servers answer
// every error with 400: a ping that they do not know, and a tool that has run.
func (c *Conn) takesRequests(ctx context.Context) bool {
	l, err := c.current(ctx)
	if err != nil {
		return false
	}
	err = l.check(ctx)
	return err == nil || hasCode(err, wire.CodeMethodNotFound) && !l.turnsAway(err)
}

func (l *link) hasSession() bool {
	s, ok := l.transport.(*streamable)
	return !ok || s.headers.Load().base[wire.HeaderSession] != nil
}
