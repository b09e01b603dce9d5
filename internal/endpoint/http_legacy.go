package endpoint

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func (v *visit) initialize(x *exchange) {
	state, invalid := handshake(x, v.server)
	if invalid != nil {
		refuse(v.w, http.StatusBadRequest, x.id, invalid)
		return
	}
	// Waiting for the servers comes first, so that their arrival is no change to the session.
	reply := welcome(v.r.Context(), v.newClient(v.guest, v.server), state.Version)
	id, s, err := v.sessions.create(v.guest, state)
	if err != nil {
		v.refuseSession(x.id, err)
		return
	}
	v.sessions.release(s)
	v.w.Header().Set(wire.HeaderSession, id)
	newResponder(v.w, v.r).finish(http.StatusOK, response(x.id, reply, nil))
}

// withSession runs serve with the request's session, or refuses the request.
func (v *visit) withSession(id wire.Value, serve func(*session)) {
	version, sessionID := v.header(wire.HeaderVersion), v.header(wire.HeaderSession)
	if version != "" && !wire.IsLegacy(version) {
		refuse(v.w, http.StatusBadRequest, id, unsupportedVersion(version))
		return
	}
	if sessionID == "" {
		ctx, stop := until(v.alive, v.guest.Key.Valid())
		defer stop()
		serve(v.stateless(ctx, v.newClient(v.guest, v.server), cmp.Or(version, wire.LastBatching)))
		return
	}
	s, err := v.sessions.acquire(v.r.Context(), sessionID, v.guest, v.server)
	if err != nil {
		v.refuseSession(id, err)
		return
	}
	defer v.sessions.release(s)
	serve(s)
}

func (v *visit) refuseSession(id wire.Value, err error) {
	status := http.StatusServiceUnavailable
	switch {
	case errors.Is(err, errUnknownSession):
		status = http.StatusNotFound
	case errors.Is(err, errTooManySessions):
		status = http.StatusTooManyRequests
	case v.r.Context().Err() == nil:
		err = v.storeFailed(err)
	}
	refuse(v.w, status, id, wire.Errorf(wire.CodeInvalidRequest, "%v", err))
}

func (v *visit) legacy(s *session, x *exchange) {
	out := newResponder(v.w, v.r)
	x.out = out
	ctx, done := s.calls.begin(s.ctx, x.id)
	defer done()
	reply, err := s.serve(ctx, x)
	defer reply.Release()
	out.finish(http.StatusOK, response(x.id, reply, err))
}

// batch serves a JSON-RPC batch, which revision 2025-03-26 requires.
func (v *visit) batch(messages []wire.Value) {
	if v.header(wire.HeaderVersion) == wire.Modern {
		refuse(v.w, http.StatusBadRequest, nil, checkBatch(wire.Modern, messages))
		return
	}
	v.withSession(nil, func(s *session) {
		if err := checkBatch(s.version, messages); err != nil {
			refuse(v.w, http.StatusBadRequest, nil, err)
			return
		}
		out := newResponder(v.w, v.r)
		out.finishBatch(s.serveBatch(messages, out))
	})
}

// stream serves the GET on which a session hears what belongs to no request.
func (v *visit) stream(s *session) {
	out := newResponder(v.w, v.r)
	if !out.canStream {
		v.refuse(http.StatusNotAcceptable, "GET needs a client that accepts text/event-stream")
		return
	}
	ctx, stop := until(v.r.Context(), s.ctx)
	defer stop()
	defer context.AfterFunc(v.open, stop)()
	s.outbox.drain(ctx, out, out.comment)
	out.finish(http.StatusOK, nil)
}

func (v *visit) endSession(s *session) {
	if err := v.sessions.remove(v.header(wire.HeaderSession), s); err != nil {
		v.refuseSession(nil, err)
		return
	}
	v.w.WriteHeader(http.StatusNoContent)
}
