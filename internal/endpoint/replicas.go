package endpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/cluster"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Among replicas, a request that needs what one process holds is relayed to that
// process. Without a cluster, every function here says to serve it on the spot.

func sessionHome(c *identity.Caller, id string) string { return "session " + c.ID + " " + id }

func callerHome(c *identity.Caller) string { return "caller " + c.Workspace + " " + c.Owner }

// newID returns an ID for something that this replica waits for.
func (e *Endpoint) newID() string {
	if e.cluster == nil {
		return rand.Text()
	}
	return e.cluster.Name() + "." + rand.Text()
}

// atOwner reports whether a request that carries such an ID is to be served here.
func (v *visit) atOwner(m *wire.Message, id string) bool {
	replica, _, named := strings.Cut(id, ".")
	if v.cluster == nil || !named {
		return true
	}
	here, err := v.cluster.Relay(v.r.Context(), replica, v.w, v.r, v.body)
	v.addressed = replica == v.cluster.Name()
	return v.routed(m, here, err)
}

// atHome reports whether a request for what has a home is to be served here.
func (v *visit) atHome(m *wire.Message, name string) bool {
	if v.cluster == nil || v.addressed {
		return true
	}
	ctx := v.r.Context()
	// Only a drain ends a stream. One that was relayed here is instead sent back, to find its new home.
	if isStream := v.r.Method == http.MethodGet || m.Method == "subscriptions/listen"; isStream && !cluster.Relayed(v.r) {
		var stop func()
		ctx, stop = v.until(ctx, v.open)
		defer stop()
	}
	here, err := v.cluster.Route(ctx, name, v.w, v.r, v.body)
	return v.routed(m, here, err)
}

// atSessionsHome gives no home to a session that is not stored, and drops the copy
// of one that was moved or ended while this replica was away.
func (v *visit) atSessionsHome(m *wire.Message, id string) bool {
	if v.cluster == nil {
		return true
	}
	name := sessionHome(v.guest.Key, id)
	if v.cluster.Known(name) == "" {
		if _, err := v.sessions.stored(v.r.Context(), id, v.guest); err != nil {
			if errors.Is(err, errUnknownSession) {
				v.sessions.disown(id, v.guest)
			}
			v.refuseSession(m, err)
			return false
		}
	}
	here := v.atHome(m, name)
	if home := v.cluster.Known(name); !here && home != "" && home != v.cluster.Name() {
		v.sessions.disown(id, v.guest)
	}
	return here
}

// atCallersHome is for a request with no session. Those to a server that keeps
// something between requests all go to one process, or connection, of the caller's.
func (v *visit) atCallersHome(x *exchange) bool {
	if v.cluster == nil {
		return true
	}
	m := &wire.Message{ID: x.id, Method: x.Method}
	if sealed := x.Params.Get("requestState"); !wire.IsNull(sealed) {
		if state, _ := v.unseal(x, sealed); state.Waiting != "" {
			return v.atOwner(m, state.Waiting)
		}
	}
	return !x.NeedsState() || v.atHome(m, callerHome(v.guest.Key))
}

var errDraining = errors.New("this replica is shutting down; try again")

// routed tells the client if its request could not be relayed to the end.
func (v *visit) routed(m *wire.Message, here bool, err error) bool {
	if err == nil || v.r.Context().Err() != nil {
		return here
	}
	answer := &wire.Message{ID: m.ID, Error: wire.Errorf(wire.CodeInternal, "%v", err)}
	drained := errors.Is(err, context.Canceled)
	if drained { // a stream then ends as it does at home
		answer = &wire.Message{ID: m.ID, Result: wire.Object{}.With("resultType", complete).WithMeta(wire.Object{}.With(wire.MetaSubscriptionID, m.ID))}
		err = errDraining
	}
	switch begun := v.w.Header().Get("Content-Type"); {
	case begun == "" && drained && v.r.Method == http.MethodGet: // a client asks again for an empty stream, but not for a refused one
		v.newResponder().finish(http.StatusOK, nil)
	case begun == "" && errors.Is(err, cluster.ErrLost):
		refuse(v.w, http.StatusBadGateway, m.ID, answer.Error)
	case begun == "":
		v.w.Header().Set("Retry-After", "1")
		refuse(v.w, http.StatusServiceUnavailable, m.ID, wire.Errorf(wire.CodeInternal, "%v", err))
	case begun == eventsType[0] && m.ID != nil:
		out := v.newResponder()
		out.streaming = true
		out.finish(http.StatusOK, answer)
	}
	return false
}
