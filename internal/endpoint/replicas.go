package endpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/cluster"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Among replicas, a request that needs what one process holds is relayed to that
// process. Without a cluster, every function here says to serve it on the spot.

func sessionHome(c *identity.Caller, id string) string { return "session " + c.ID + " " + id }

// own returns a new ID for something that this replica waits for.
func (e *Endpoint) own() string {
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
func (v *visit) atHome(m *wire.Message, name string, endless bool) bool {
	if v.cluster == nil || v.addressed {
		return true
	}
	ctx := v.r.Context()
	if endless {
		var stop func()
		ctx, stop = v.until(ctx, v.open)
		defer stop()
	}
	here, err := v.cluster.Route(ctx, name, v.w, v.r, v.body)
	return v.routed(m, here, err)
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
	key := v.guest.Key
	return !x.NeedsState() || v.atHome(m, fmt.Sprintf("caller %s %s", key.Workspace, key.Owner), x.Method == "subscriptions/listen")
}

// routed tells the client if its request could not be relayed.
func (v *visit) routed(m *wire.Message, here bool, err error) bool {
	if err == nil || errors.Is(err, context.Canceled) {
		return here
	}
	fault := wire.Errorf(wire.CodeInternal, "%v", err)
	switch {
	case !errors.Is(err, cluster.ErrLost):
		v.w.Header().Set("Retry-After", "1")
		refuse(v.w, http.StatusServiceUnavailable, m.ID, fault)
	case v.w.Header().Get("Content-Type") != eventsType[0]:
		refuse(v.w, http.StatusBadGateway, m.ID, fault)
	case m.ID != nil: // its stream has begun
		out := v.newResponder()
		out.streaming = true
		out.finish(http.StatusOK, &wire.Message{ID: m.ID, Error: fault})
	}
	return false
}
