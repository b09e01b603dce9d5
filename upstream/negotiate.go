package upstream

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// negotiate returns a link on which the handshake has succeeded.
func (c *Conn) negotiate(ctx context.Context, known Protocol) (*link, error) {
	if err := c.opts.check(); err != nil {
		return nil, err
	}
	first, probe := HTTP, c.probeURL
	if c.server.Command != "" {
		first, probe = Stdio, c.probeCommand
	}
	// For a modern server the probe is the handshake, so there is none to skip.
	if fits := known.Transport == first || known.Transport == SSE && first == HTTP; fits && !known.Guessed && !known.Modern() {
		l, err := c.openLegacy(ctx, known.Transport)
		if err == nil || ctx.Err() != nil || !mayBeOtherProtocol(err) {
			return l, err
		}
	}
	return probe(ctx)
}

// mayBeOtherProtocol reports whether a handshake failed in a way that another
// transport or era might not.
func mayBeOtherProtocol(err error) bool {
	if _, ok := errors.AsType[*Error](err); ok {
		return true
	}
	f := failure.Classify(err)
	return f != nil && f.TryOtherTransport
}

// open makes a link that has had no handshake yet.
func (c *Conn) open(ctx context.Context, kind Transport) (*link, error) {
	return c.newLink(kind, func(l *link) (transport, error) {
		switch kind {
		case Stdio:
			return startProcess(l)
		case SSE:
			return openSSE(ctx, l)
		}
		return newStreamable(l)
	})
}

func (c *Conn) openLegacy(ctx context.Context, kind Transport) (*link, error) {
	l, err := c.open(ctx, kind)
	if err != nil {
		return nil, err
	}
	return l.ready(l.initialize(ctx))
}

// ready finishes a handshake that ended with err.
func (l *link) ready(err error) (*link, error) {
	if err != nil {
		l.end(err)
		return nil, err
	}
	l.watch()
	return l, nil
}

// probeURL follows "Backward Compatibility" in the Streamable HTTP specification.
func (c *Conn) probeURL(ctx context.Context) (*link, error) {
	l, err := c.open(ctx, HTTP)
	if err != nil {
		return nil, err
	}
	verdict, err := l.probe(ctx)
	if verdict == settled {
		return l.ready(err)
	}
	l.protocol.Guessed = verdict != legacy
	if err = l.initialize(ctx); err == nil || !mayBeOtherProtocol(err) {
		return l.ready(err)
	}
	if verdict != legacy && l.discover(ctx) == nil { // it was modern, and slow to start or briefly at fault
		return l.ready(nil)
	}
	l.end(err)
	if asAnswer(err) != nil || hasCode(err, wire.CodeUnsupportedVersion) || hasCode(err, wire.CodeHeaderMismatch) {
		return nil, err // it speaks JSON-RPC over POST, and has said what is wrong
	}
	old, sseErr := c.openLegacy(ctx, SSE)
	if sseErr == nil {
		old.protocol.Guessed = verdict != legacy
	} else if f := failure.Classify(sseErr); f != nil && f.TryOtherTransport {
		return nil, err // nothing speaks for SSE, so the answer to POST says more
	}
	return old, sseErr
}

// probeCommand follows "Backward Compatibility" in the stdio specification.
func (c *Conn) probeCommand(ctx context.Context) (*link, error) {
	l, err := c.open(ctx, Stdio)
	if err != nil {
		return nil, err
	}
	verdict, err := l.probe(ctx)
	if verdict == settled {
		return l.ready(err)
	}
	// A silent process may be starting, and is best left to it. But the probe
	// may also have wedged it, so half of the time is kept for a fresh one.
	patience, cancel := ctx, func() {}
	if deadline, _ := ctx.Deadline(); verdict == silent {
		patience, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
	}
	defer cancel()
	l.protocol.Guessed = verdict == silent
	err = l.initialize(patience)
	if verdict == silent && rpcError(err) != nil && l.discover(ctx) == nil {
		return l.ready(nil)
	}
	if err == nil || ctx.Err() != nil || l.live() && patience.Err() == nil {
		return l.ready(err)
	}
	guessed := l.live()
	l.end(err)
	if l, err = c.openLegacy(ctx, Stdio); err == nil {
		l.protocol.Guessed = guessed
	}
	return l, err
}

// A verdict is what the modern probe showed.
type verdict int

const (
	settled verdict = iota // it succeeded, or failed in a way that no handshake would mend
	legacy                 // the server turned it down
	broken                 // it crashed the server's handler, or met a passing fault
	silent
)

var errSilent = errors.New("no answer to server/discover")

func (l *link) probe(ctx context.Context) (verdict, error) {
	// Silence counts from the moment of connecting. A host that cannot be
	// reached would be no different with another handshake.
	deadline, _ := ctx.Deadline()
	limit := min(l.conn.opts.ProbeTimeout, time.Until(deadline)/3)
	probing, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(limit, func() { cancel(errSilent) })
	defer timer.Stop()
	if l.protocol.Transport == HTTP {
		timer.Stop()
		probing = httptrace.WithClientTrace(probing, &httptrace.ClientTrace{
			GotConn: func(httptrace.GotConnInfo) { timer.Reset(limit) },
		})
	}

	err := l.discover(probing)
	switch f := failure.Classify(err); {
	case f == nil || ctx.Err() != nil:
		return settled, err
	case errors.Is(err, errSilent):
		return silent, err
	case hasCode(err, wire.CodeUnsupportedVersion):
		if err := checkVersions(wire.Members(rpcError(err).Data).Get("supported")); err != nil {
			return settled, err
		}
		return legacy, err
	case hasCode(err, wire.CodeHeaderMismatch), hasCode(err, wire.CodeMissingCapability):
		return settled, rpcError(err)
	case errors.Is(err, errNoCommonVersion):
		return settled, err
	case mayBeOtherProtocol(err), l.protocol.Transport == Stdio:
		return legacy, err
	case f.Reason == failure.BadResponse && f.Status/100 == 4:
		return legacy, err
	case f.Status == http.StatusInternalServerError, f.Status == 0 && f.MayHaveRun && f.Reason != failure.Timeout:
		return broken, err
	}
	return settled, err
}
