package app

import (
	"context"
	"net/http"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/cluster"
	"github.com/mcpgateway/mcp-gateway/internal/console"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// handler serves every HTTP path. The API's endless streams end with open.
func (a *App) handler(open context.Context) http.Handler {
	mcp := a.mcpHandler()
	mux := http.NewServeMux()
	a.signIn.Register(mux)
	(&console.Console{Admin: a.Admin, SignIn: a.signIn, Log: a.opts.Log}).Register(mux)
	for _, path := range []string{"/mcp/{$}", "/mcp/{server}", "/mcp/{server}/{$}"} {
		mux.Handle(path, mcp)
	}
	rest := a.budgeted(api.Handler(open, a.Admin, a.opts.Log))
	unmask := a.opts.Edge.Proxies.unmasker(a.opts.Log)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		unmask(r)
		switch path := r.URL.Path; {
		// These two reveal nothing, and a prober may use any Host.
		case path == "/healthz":
			probed(w, nil)
		case path == "/readyz":
			probed(w, a.ready(r.Context()))
		case path == "/metrics": // which needs a key, and so no check of the Host
			a.scrape(w, r)
		case !cluster.Relayed(r) && !a.gate.Load().Admit(w, r): // the first replica may have names of its own
			if r.Method != http.MethodOptions {
				a.metrics.TurnedAway.Add("host_or_origin")
			}
		case path == "/mcp":
			mcp.ServeHTTP(w, r)
		case strings.HasPrefix(path, "/api/"):
			rest.ServeHTTP(w, r)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// mcpHandler serves clients, and counts their requests.
func (a *App) mcpHandler() http.Handler {
	anyone := identity.Builtin("no-auth", identity.Client)
	authenticate := func(r *http.Request) (gateway.Guest, error) {
		if a.opts.NoAuth {
			return a.Registry.Guest(anyone)
		}
		caller, err := a.Admin.Authenticate(r, identity.Client)
		if err != nil {
			a.metrics.TurnedAway.Add("unauthenticated")
			return gateway.Guest{}, err
		}
		return a.Registry.Guest(caller)
	}
	endpoint := a.endpoint.Handler(authenticate, a.signIn.Challenge)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !cluster.Relayed(r) {
			a.metrics.Requests.Add(1)
			defer a.metrics.Requests.Add(-1)
		}
		endpoint.ServeHTTP(w, r)
	})
}
