package endpoint

import (
	"cmp"
	"context"
	"errors"
	"mime"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An Authenticator returns who makes a request, or says why that is unknown.
type Authenticator func(*http.Request) (*identity.Caller, error)

// A visit is one HTTP request by a known caller.
type visit struct {
	*Endpoint
	w      http.ResponseWriter
	r      *http.Request
	caller *identity.Caller
	server string
}

// Handler serves Streamable HTTP: all servers, or the one in the path value "server".
func (e *Endpoint) Handler(authenticate Authenticator) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := visit{Endpoint: e, w: w, r: r, server: r.PathValue("server")}
		var err error
		if v.caller, err = authenticate(r); err != nil {
			w.Header().Set("WWW-Authenticate", `Bearer realm="mcp-gateway"`)
			v.refuse(http.StatusUnauthorized, "%v", err)
			return
		}
		switch {
		case v.server != "" && !e.gateway.Serves(v.server):
			v.refuse(http.StatusNotFound, "there is no server named %.64q", v.server)
		case r.Method == http.MethodPost:
			v.post()
		case r.Method == http.MethodGet && v.header(wire.HeaderSession) != "":
			v.withSession(nil, v.stream)
		case r.Method == http.MethodDelete && v.header(wire.HeaderSession) != "":
			v.withSession(nil, v.endSession)
		default:
			w.Header().Set("Allow", "POST")
			v.refuse(http.StatusMethodNotAllowed, "this is an MCP endpoint for Streamable HTTP; without a session it takes only POST")
		}
	})
}

func (v *visit) header(name string) string {
	if values := v.r.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (v *visit) refuse(status int, format string, args ...any) {
	refuse(v.w, status, nil, wire.Errorf(wire.CodeInvalidRequest, format, args...))
}

func (v *visit) post() {
	// A web page can POST other types without the browser's asking first.
	if contentType := v.header("Content-Type"); contentType != jsonType[0] {
		if media, _, _ := mime.ParseMediaType(contentType); media != jsonType[0] {
			v.refuse(http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
			return
		}
	}
	buf, err := wire.ReadAll(v.r.Body, v.r.ContentLength, int(v.maxSize.Load()))
	if _, tooLarge := errors.AsType[*wire.TooLargeError](err); tooLarge {
		v.refuse(http.StatusRequestEntityTooLarge, "%v", err)
		return
	} else if err != nil {
		v.refuse(http.StatusBadRequest, "the body could not be read: %v", err)
		return
	}
	if batch := wire.Batch(buf.B); batch != nil {
		v.withSession(nil, func(s *session) { v.batch(s, batch) })
		return
	}
	m, invalid := wire.ParseStrict(buf.B)
	if invalid != nil {
		refuse(v.w, http.StatusBadRequest, m.ID, invalid)
		return
	}
	modern := v.header(wire.HeaderVersion) >= wire.Modern
	if !m.IsRequest() {
		if modern {
			v.w.WriteHeader(http.StatusAccepted) // that revision defines no notification over HTTP
			return
		}
		v.withSession(nil, func(s *session) {
			s.receive(&m)
			v.w.WriteHeader(http.StatusAccepted)
		})
		return
	}
	x, invalid := newExchange(&m, buf)
	defer func() { x.buf.Release() }()
	switch {
	case invalid != nil:
		refuse(v.w, http.StatusBadRequest, m.ID, invalid)
	case x.isModern() || modern && x.Method != "initialize":
		v.modern(x)
	case x.Method == "initialize":
		v.initialize(x)
	default:
		v.withSession(m.ID, func(s *session) { v.legacy(s, x) })
	}
}

func (v *visit) modern(x *exchange) {
	if err := v.checkMirrors(x); err != nil {
		refuse(v.w, http.StatusBadRequest, x.id, err)
		return
	}
	out := newResponder(v.w, v.r)
	x.out, x.Header, x.Client = out, v.r.Header, v.newClient(v.caller.ID, v.server)
	ctx := v.r.Context() // closing the connection is how a modern client cancels
	if x.Method == "subscriptions/listen" {
		var stop func()
		ctx, stop = until(ctx, v.caller.Valid())
		defer stop()
	}
	reply, err := v.serveModern(ctx, x)
	defer reply.Release()
	m := response(x.id, reply, err)
	out.finish(modernStatus(m), m)
}

// until returns a context that also ends with the others.
func until(ctx context.Context, others ...context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	stops := make([]func() bool, len(others))
	for i, other := range others {
		stops[i] = context.AfterFunc(other, cancel)
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}

// checkMirrors holds the headers to the body, which is what gets served.
func (v *visit) checkMirrors(x *exchange) *wire.Error {
	if !x.isModern() {
		return nil // a fault of the body, which is reported as that
	}
	check := func(name, want string, encoded bool) *wire.Error {
		values := v.r.Header[name]
		if len(values) == 0 {
			return wire.Errorf(wire.CodeHeaderMismatch, "the %s header is missing", name)
		}
		got, ok := values[0], true
		if encoded {
			got, ok = wire.DecodeHeader(got)
		}
		if len(values) > 1 || !ok || got != want {
			return wire.Errorf(wire.CodeHeaderMismatch, "the %s header does not match %.128q in the body", name, want)
		}
		return nil
	}
	err := cmp.Or(check(wire.HeaderVersion, x.Meta.Text(wire.MetaVersion), false), check(wire.HeaderMethod, x.Method, false))
	if key := wire.SubjectKey(x.Method); err == nil && wire.IsString(x.Params.Get(key)) && key != "" {
		err = check(wire.HeaderName, x.Params.Text(key), true)
	}
	return err
}

func modernStatus(m *wire.Message) int {
	if m == nil || m.Error == nil {
		return http.StatusOK
	}
	switch m.Error.Code {
	case wire.CodeMethodNotFound:
		return http.StatusNotFound
	case wire.CodeInvalidParams, wire.CodeHeaderMismatch, wire.CodeMissingCapability, wire.CodeUnsupportedVersion:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

func (v *visit) initialize(x *exchange) {
	state, invalid := handshake(x, v.server)
	if invalid != nil {
		refuse(v.w, http.StatusBadRequest, x.id, invalid)
		return
	}
	// Waiting for the servers comes first, so that their arrival is no change to the session.
	reply := v.welcome(v.r.Context(), v.newClient(v.caller.ID, v.server), state.Version)
	id, s, err := v.sessions.create(v.caller, state)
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
		serve(v.stateless(v.newClient(v.caller.ID, v.server), cmp.Or(version, wire.LastBatching)))
		return
	}
	s, err := v.sessions.acquire(v.r.Context(), sessionID, v.caller, v.server)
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
		v.log.Error("cannot use the store for a session", "error", err)
		err = errors.New("the gateway's store failed; its log says why")
	}
	refuse(v.w, status, id, wire.Errorf(wire.CodeInvalidRequest, "%v", err))
}

func (v *visit) legacy(s *session, x *exchange) {
	out := newResponder(v.w, v.r)
	x.out = out
	ctx, done := s.begin(x.id)
	defer done()
	reply, err := s.serve(ctx, x)
	defer reply.Release()
	out.finish(http.StatusOK, response(x.id, reply, err))
}

// batch serves a JSON-RPC batch, which revision 2025-03-26 requires.
func (v *visit) batch(s *session, messages []wire.Value) {
	answers, err := s.serveBatch(messages)
	switch {
	case err != nil:
		refuse(v.w, http.StatusBadRequest, nil, err)
	case answers == nil:
		v.w.WriteHeader(http.StatusAccepted)
	default:
		(&responder{w: v.w}).json(http.StatusOK, answers)
	}
}

// stream serves the GET on which a session hears what belongs to no request.
func (v *visit) stream(s *session) {
	out := newResponder(v.w, v.r)
	if !out.canStream {
		v.refuse(http.StatusNotAcceptable, "GET needs a client that accepts text/event-stream")
		return
	}
	ctx, stop := until(v.r.Context(), s.ctx, v.open)
	defer stop()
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
