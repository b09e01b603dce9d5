package gateway

import (
	"context"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A target is where a request goes, and its parameters in that server's names.
type target struct {
	server *fleet.Server
	params wire.Object
}

// route finds the server for a request, and makes sure that it is ready.
func (g *Gateway) route(ctx context.Context, req *Request) (target, error) {
	c := req.Client
	switch req.Method {
	case "tools/call":
		// The gateway does not declare legacy tasks, so it must ignore a request for one.
		return g.routeNamed(ctx, c, wire.Tools, req.Params.Without("task"), req)
	case "prompts/get":
		return g.routeNamed(ctx, c, wire.Prompts, req.Params, nil)
	case "resources/read":
		return g.routeMarked(ctx, c, "uri", req.Params)
	case "tasks/get", "tasks/update", "tasks/cancel":
		if err := c.NeedsTasks(); err != nil {
			return target{}, err
		}
		return g.routeMarked(ctx, c, "taskId", req.Params)
	case "completion/complete":
		return g.routeCompletion(ctx, req)
	}
	return target{}, wire.Errorf(wire.CodeMethodNotFound, "the method %.64q is not known", req.Method)
}

var nouns = map[wire.Kind]string{wire.Tools: "tool", wire.Prompts: "prompt"}

// routeNamed routes a tool or prompt by table. Req is nil unless a tool is called.
func (g *Gateway) routeNamed(ctx context.Context, c *Client, kind wire.Kind, params wire.Object, req *Request) (target, error) {
	name := params.Text("name")
	if name == "" {
		return target{}, wire.Errorf(wire.CodeInvalidParams, `"name" must be the name of a %s`, nouns[kind])
	}
	if arguments := params.Get("arguments"); !wire.IsNull(arguments) && !wire.IsObject(arguments) {
		return target{}, wire.Errorf(wire.CodeInvalidParams, `"arguments" must be an object`)
	}
	s, item, err := g.find(ctx, c, kind, name)
	if err != nil {
		return target{}, err
	}
	if req != nil && len(item.Mirrors) > 0 {
		err = checkMirrors(item.Mirrors, req.Header, params.Get("arguments"))
	}
	return target{s, params.With("name", item.Quoted)}, err
}

// checkMirrors makes sure that those who route a call by its headers see the
// arguments that the server will. The client's own headers count unless nil.
func checkMirrors(mirrors []wire.Mirror, header http.Header, raw wire.Value) error {
	arguments, err := splitArguments(raw)
	if err != nil {
		return err
	}
	for _, m := range mirrors {
		for i, within := 0, arguments; i < len(m.Path); i++ {
			if err := within.CheckCase(m.Path[i]); err != nil {
				return wire.Errorf(wire.CodeInvalidParams, "%v", err)
			}
			if i+1 < len(m.Path) {
				if within, err = splitArguments(within.Get(m.Path[i])); err != nil {
					return err
				}
			}
		}
		if header != nil && !m.Matches(header, arguments) {
			return wire.Errorf(wire.CodeHeaderMismatch, "the %s header does not match the argument that it mirrors", m.Header)
		}
	}
	return nil
}

func splitArguments(v wire.Value) (wire.Object, error) {
	o := wire.Members(v)
	if o == nil && wire.IsObject(v) {
		return nil, wire.Errorf(wire.CodeInvalidParams, "arguments that are mirrored in headers can have at most %d keys", wire.MaxMembers)
	}
	return o, nil
}

// find returns an item only from the list of the server that will get the
// request, as that server lists it to this client.
func (g *Gateway) find(ctx context.Context, c *Client, kind wire.Kind, name string) (*fleet.Server, *catalog.Item, error) {
	s := g.fleet.Server(c.Server)
	if c.namespaced() {
		if s = g.fleet.Route(kind, name); s == nil {
			s = g.fleet.Server(catalog.Suspect(name))
		}
	}
	for fresh := false; s != nil; fresh = true {
		if err := s.Ready(ctx); err != nil {
			return nil, nil, err
		}
		if l := s.Listing(&c.Client); l == nil {
			return nil, nil, s.Unavailable()
		} else if item := l.Find(kind, name, c.namespaced()); item != nil {
			return s, item, nil
		} else if fresh {
			break
		}
		s.Refresh(ctx, &c.Client)
	}
	return nil, nil, wire.Errorf(wire.CodeInvalidParams, "unknown %s %.128q", nouns[kind], name)
}

// routeMarked routes a URI or task ID by its namespace. The server judges the rest.
func (g *Gateway) routeMarked(ctx context.Context, c *Client, key string, params wire.Object) (target, error) {
	if !wire.IsString(params.Get(key)) {
		return target{}, wire.Errorf(wire.CodeInvalidParams, "%q must be a string", key)
	}
	s, own, err := g.unmark(c, key, params.Text(key))
	if err != nil {
		return target{}, err
	}
	if c.namespaced() {
		params = params.With(key, wire.String(own))
	}
	return target{s, params}, s.Ready(ctx)
}

// unmark returns the server that a URI or task ID belongs to, and its own form of it.
func (g *Gateway) unmark(c *Client, key, marked string) (*fleet.Server, string, error) {
	if !c.namespaced() {
		s, err := g.server(c.Server)
		return s, marked, err
	}
	name, own := catalog.Unwrap(marked)
	if s := g.fleet.Server(name); s != nil {
		return s, own, nil
	}
	return nil, "", wire.Errorf(wire.CodeInvalidParams, "%.256q was not found: it does not begin with ext+SERVER+ for any server here", marked).
		WithData(wire.Object{}.With(key, wire.String(marked)))
}

func (g *Gateway) routeCompletion(ctx context.Context, req *Request) (t target, err error) {
	ref := req.Params.Object("ref")
	if err := ref.CheckCase("type", "name", "uri"); err != nil {
		return t, wire.Errorf(wire.CodeInvalidParams, "%v", err)
	}
	switch ref.Text("type") {
	case "ref/prompt":
		t, err = g.routeNamed(ctx, req.Client, wire.Prompts, ref, nil)
	case "ref/resource":
		t, err = g.routeMarked(ctx, req.Client, "uri", ref)
	default:
		err = wire.Errorf(wire.CodeInvalidParams, `"ref" must have the type "ref/prompt" or "ref/resource"`)
	}
	return target{t.server, req.Params.With("ref", t.params.JSON())}, err
}

// NeedsTasks returns an error unless the client has declared the Tasks extension.
func (c *Client) NeedsTasks() error {
	if c.Capabilities.At("extensions", wire.ExtensionTasks) != nil {
		return nil
	}
	return missingCapability("this request", "extensions", wire.ExtensionTasks)
}

// MayInterrupt reports whether the server of a call, prompt or read might ask a
// question while the request is in flight, as only legacy servers do.
func (g *Gateway) MayInterrupt(req *Request) bool {
	name := req.Client.Server
	if name == "" {
		if name = catalog.Suspect(req.Params.Text("name")); req.Method == "resources/read" {
			name, _ = catalog.Unwrap(req.Params.Text("uri"))
		}
	}
	s := g.fleet.Server(name)
	return s != nil && !s.IsModern()
}
