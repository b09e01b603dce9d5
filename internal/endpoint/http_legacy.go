package endpoint

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func (v *visit) initialize(m *wire.Message, x *exchange) {
	state, invalid := handshake(x, v.server)
	if invalid != nil {
		v.refuse(http.StatusBadRequest, m, invalid)
		return
	}
	// Waiting for the servers comes first, so that their arrival is no change to the session.
	reply := welcome(v.r.Context(), v.newClient(v.guest, v.server), state.Version)
	id, s, err := v.sessions.create(v.guest, state)
	if err != nil {
		v.refuseSession(m, err)
		return
	}
	v.sessions.release(s)
	if v.cluster != nil {
		v.cluster.Claim(v.r.Context(), sessionHome(v.guest.Key, id))
	}
	v.w.Header().Set(wire.HeaderSession, id)
	v.newResponder().respond(x, http.StatusOK, response(x.id, reply, nil))
}

// withSession runs serve with the request's session, or refuses the request.
func (v *visit) withSession(m *wire.Message, serve func(*session)) {
	version, sessionID := v.header(wire.HeaderVersion), v.header(wire.HeaderSession)
	if version != "" && !wire.IsLegacy(version) {
		v.refuse(http.StatusBadRequest, m, unsupportedVersion(version))
		return
	}
	if sessionID == "" {
		ctx, stop := v.until(v.alive, v.guest.Key.Valid())
		defer stop()
		serve(v.stateless(ctx, v.newClient(v.guest, v.server), cmp.Or(version, wire.LastBatching)))
		return
	}
	if !v.atSessionsHome(m, sessionID) {
		return
	}
	s, err := v.sessions.acquire(v.r.Context(), sessionID, v.guest, v.server)
	if err != nil {
		v.refuseSession(m, err)
		return
	}
	defer v.sessions.release(s)
	serve(s)
}

func (v *visit) refuseSession(m *wire.Message, err error) {
	status := http.StatusServiceUnavailable
	switch {
	case errors.Is(err, errUnknownSession):
		status = http.StatusNotFound
	case errors.Is(err, errTooManySessions):
		status = http.StatusTooManyRequests
	case v.r.Context().Err() == nil:
		err = v.storeFailed(err)
	}
	v.refuse(status, m, wire.Errorf(wire.CodeInvalidRequest, "%v", err))
}

func (v *visit) legacy(s *session, x *exchange) {
	x.Client = s.client
	if s.isStateless() && !v.atCallersHome(x) {
		return
	}
	out := v.newResponder()
	x.out = out
	ctx, done := s.calls.begin(s.ctx, x.id)
	defer done()
	reply, err := s.serve(ctx, x)
	defer reply.Release()
	out.respond(x, http.StatusOK, response(x.id, reply, v.guest.OrKeyEnded(err)))
}

// batch serves a JSON-RPC batch, which revision 2025-03-26 requires.
func (v *visit) batch(messages []wire.Value) {
	if v.header(wire.HeaderVersion) == wire.Modern {
		v.refuse(http.StatusBadRequest, new(wire.Message), checkBatch(wire.Modern, messages))
		return
	}
	v.withSession(new(wire.Message), func(s *session) {
		if err := checkBatch(s.version, messages); err != nil {
			v.refuse(http.StatusBadRequest, new(wire.Message), err)
			return
		}
		if s.isStateless() && !v.atHome(new(wire.Message), callerHome(v.guest.Key)) {
			return
		}
		out := v.newResponder()
		s.serveBatch(messages, out, out.finishBatch)
	})
}

// stream serves the GET on which a session hears what belongs to no request.
func (v *visit) stream(s *session) {
	ctx, stop := v.until(v.r.Context(), s.ctx)
	defer stop()
	defer context.AfterFunc(v.open, stop)()
	defer v.takeOver(stop)()
	out := v.newResponder()
	if !out.canStream {
		v.answer(http.StatusNotAcceptable, "GET needs a client that accepts text/event-stream")
		return
	}
	s.outbox.drain(ctx, out, out.comment)
	out.finish(http.StatusOK, nil)
}

func (v *visit) endSession(s *session) {
	if err := v.sessions.remove(v.header(wire.HeaderSession), s); err != nil {
		v.refuseSession(new(wire.Message), err)
		return
	}
	v.w.WriteHeader(http.StatusNoContent)
}
