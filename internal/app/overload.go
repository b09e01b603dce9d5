package app

import (
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/endpoint"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// apiBodyLimit is the most of a body that the API reads.
const apiBodyLimit = 4 << 20

// budgeted has each administrator's workspace pay for its requests to the API.
// That pool is apart from the clients', so that one can always revoke their keys.
func (a *App) budgeted(next http.Handler) http.Handler {
	gatewayAdmins := a.Registry.Memory.NewShare()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := a.Registry.Keys.Authenticate(r, identity.Admin)
		if err != nil {
			next.ServeHTTP(w, r) // which refuses it, and records that
			return
		}
		share := &gatewayAdmins
		if own := a.Registry.Get(caller.Workspace); own != nil {
			share = &own.Gateway.Fleet.Memory
		}
		size := apiBodyLimit
		if r.ContentLength >= 0 {
			size = int(min(r.ContentLength, apiBodyLimit))
		}
		var ticket endpoint.Ticket
		defer ticket.Close()
		if err := ticket.Admit(r, share, budget.Admin, budget.Message(size)); err != nil {
			http.Error(w, "The request did not run, because "+err.Error()+".", endpoint.Overloaded(w.Header(), err))
			return
		}
		next.ServeHTTP(w, r)
	})
}
