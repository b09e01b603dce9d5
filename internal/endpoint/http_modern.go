package endpoint

import (
	"cmp"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func (v *visit) modern(x *exchange) {
	if err := v.checkMirrors(x); err != nil {
		v.refuse(http.StatusBadRequest, &wire.Message{ID: x.id, Method: x.Method}, err)
		return
	}
	x.Client = v.newClient(v.guest, v.server)
	if !v.atCallersHome(x) {
		return
	}
	// Closing the connection is how a modern client cancels.
	ctx, stop := v.until(v.r.Context(), v.guest.Key.Valid())
	defer stop()
	listens := x.Method == "subscriptions/listen"
	if listens {
		defer v.takeOver(stop)()
	}
	out := v.newResponder()
	x.out, x.Header, x.lifetime = out, v.r.Header, v.guest.Key.Valid()
	reply, err := v.serveModern(ctx, x)
	defer reply.Release()
	if !listens { // which just ends
		err = v.guest.OrKeyEnded(err)
	}
	m := response(x.id, reply, err)
	out.respond(x, modernStatus(m), m)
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
