// Package api carries package admin's operations over HTTP, and describes them
// in OpenAPI. It has no logic of its own.
package api

import (
	"cmp"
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
	"github.com/mcpgateway/mcp-gateway/internal/identity"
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
		s := &server{humago.New(mux, config), open, service, log}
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

// A door turns a caller into the access that some routes need, or refuses it.
type door[Access any] struct {
	prefix string
	who    string
	params []*huma.Param
	admit  func(ctx huma.Context, service *admin.Service, c *identity.Caller) (Access, error)
}

var (
	anyAdmin = door[*identity.Caller]{
		who:   "For any administrator.",
		admit: func(_ huma.Context, _ *admin.Service, c *identity.Caller) (*identity.Caller, error) { return c, nil },
	}
	root = door[*admin.Root]{
		who: "For gateway administrators.",
		admit: func(ctx huma.Context, service *admin.Service, c *identity.Caller) (*admin.Root, error) {
			return service.Root(c, ctx.Operation().OperationID)
		},
	}
	scope = door[*admin.Scope]{
		prefix: "/workspaces/{ws}", who: "For administrators of the workspace or of the gateway.",
		params: []*huma.Param{{Name: "ws", In: "path", Required: true, Description: "The workspace.", Schema: &huma.Schema{Type: "string"}}},
		admit: func(ctx huma.Context, service *admin.Service, c *identity.Caller) (*admin.Scope, error) {
			return service.In(c, ctx.Param("ws"), ctx.Operation().OperationID)
		},
	}
)

type accessKey struct{}

// A route is a method and path, the operation's ID, and what it does.
type route struct {
	pattern, id, summary string
	status               int // if not 200, or 204 for no body
	responses            map[string]*huma.Response
}

// register adds a route. Its door comes before all else, even reading the body.
func register[Access, In, Out any](s *server, d door[Access], r route, handle func(context.Context, Access, *In) (*Out, error)) {
	method, rest, _ := strings.Cut(r.pattern, " ")
	tag, _, _ := strings.Cut(r.id, ".")
	huma.Register(s.API, huma.Operation{
		Method: method, Path: Prefix + d.prefix + rest, OperationID: r.id, Summary: r.summary, Description: d.who, Tags: []string{tag},
		DefaultStatus: r.status, Responses: r.responses, Parameters: slices.Clone(d.params), MaxBodyBytes: maxBody, BodyReadTimeout: -1,
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			request, w := humago.Unwrap(ctx)
			caller, err := s.service.Authenticate(request, identity.Admin)
			if err != nil {
				w.Header().Set("WWW-Authenticate", `Bearer realm="mcp-gateway"`)
				newProblem(http.StatusUnauthorized, err.Error()).write(w)
				return
			}
			access, err := d.admit(ctx, s.service, caller)
			if err = cmp.Or(err, checkQuery(request.URL.RawQuery)); err != nil {
				s.problem(ctx.Context(), err).write(w)
				return
			}
			next(huma.WithValue(ctx, accessKey{}, access))
		}},
	}, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, ctx.Value(accessKey{}).(Access), in)
		if err != nil {
			return nil, s.problem(ctx, err)
		}
		return out, nil
	})
}

// The usual shapes of a route's input and output.
type (
	none        struct{}
	body[T any] struct{ Body T }
	named       struct {
		Name string `path:"name"`
	}
	namedBody[T any] struct {
		Name string `path:"name"`
		Body T
	}
	byID struct {
		ID string `path:"id"`
	}
)

func answer[T any](value T, err error) (*body[T], error) { return &body[T]{value}, err }

func schemaName(t reflect.Type, hint string) string {
	if t == reflect.TypeFor[oauth.Settings]() || t == reflect.TypeFor[*oauth.Settings]() {
		return "OAuth" // and not that of a workspace's settings
	}
	return huma.DefaultSchemaNamer(t, hint)
}
