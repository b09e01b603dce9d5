package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// A route is a method and path, the operation's ID, and what it does.
type route struct {
	pattern, id, summary string
	status               int // if not 200, or 204 for no body
	responses            map[string]*huma.Response
}

func get(path, id, summary string) route {
	return route{pattern: "GET " + path, id: id, summary: summary}
}

func create(path, id, summary string) route {
	return route{pattern: "POST " + path, id: id, summary: summary, status: http.StatusCreated}
}

func do(pattern, id, summary string) route { return route{pattern: pattern, id: id, summary: summary} }

func streamed(pattern, id, summary string, mediaTypes ...string) route {
	ok := &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{}}
	for _, mediaType := range mediaTypes {
		ok.Content[mediaType] = &huma.MediaType{}
	}
	return route{pattern: pattern, id: id, summary: summary, responses: map[string]*huma.Response{"200": ok}}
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
