// Package api carries package admin's operations over HTTP, and describes them
// in OpenAPI. It has no logic of its own.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/version"
)

// Prefix is the path under which the routes lie.
const Prefix = "/api/v1"

const maxBody = 4 << 20

type server struct {
	huma.API
	open    context.Context
	service *admin.Service
	log     *slog.Logger
}

// Handler serves the API. Its endless streams end with open.
func Handler(open context.Context, service *admin.Service, log *slog.Logger) http.Handler {
	// Built on first use, so that a gateway that only forwards does not hold the schemas.
	routes := sync.OnceValue(func() http.Handler {
		config := huma.DefaultConfig(version.Name, version.String())
		config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = Prefix+"/openapi", "", "", nil
		config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
		config.RejectUnknownQueryParameters = true // or a mistyped filter would match everything
		config.Formats = map[string]huma.Format{"application/json": strictJSON, "json": strictJSON}
		config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer", Description: "An administrator's key."}}
		config.Security = []map[string][]string{{"key": {}}}
		mux := http.NewServeMux()
		s := &server{API: humago.New(mux, config), open: open, service: service, log: log}
		s.gatewayRoutes()
		s.serverRoutes()
		s.accessRoutes()
		s.policyRoutes()
		s.decisionRoutes()
		s.auditRoutes()
		mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { noRoute(mux, w, r) })
		return mux
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Every body is JSON, also when curl calls it a form. No browser sends a key by itself.
		r.Header.Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if asked := r.URL.EscapedPath(); path.Clean(asked) != asked {
			// Not a redirect, by which DELETE /workspaces/a/members/.. would delete the workspace.
			newProblem(http.StatusNotFound, `path: a part of it is empty, "." or ".."`).write(w)
			return
		}
		routes().ServeHTTP(w, r)
	})
}

func noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	allowed := slices.DeleteFunc([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, func(method string) bool {
		_, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL})
		return pattern == "/"
	})
	if len(allowed) == 0 {
		newProblem(http.StatusNotFound, "path: there is no such route; "+Prefix+"/openapi.json lists them").write(w)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	newProblem(http.StatusMethodNotAllowed, "method: this path takes "+strings.Join(allowed, ", ")).write(w)
}

func schemaName(t reflect.Type, hint string) string {
	if t == reflect.TypeFor[oauth.Settings]() || t == reflect.TypeFor[*oauth.Settings]() {
		return "OAuth" // and not that of a workspace's settings
	}
	return huma.DefaultSchemaNamer(t, hint)
}
