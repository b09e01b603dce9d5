package gateway

import (
	"cmp"
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A target is where a request goes, and its parameters in that server's names.
// If routing fails, it holds as much as was known.
type target struct {
	policy.Target
	server *fleet.Server
	params wire.Object
	item   *catalog.Item // if it is a tool or prompt
	ticket string        // if it is about a task: the ID that the client knows
}

// route finds the server for a request, and makes sure that it is ready.
func (req *Request) route(ctx context.Context) (target, error) {
	switch c := req.Client; req.Method {
	case "tools/call":
		// The gateway does not declare legacy tasks, so it must ignore a request for one.
		t, err := c.routeNamed(ctx, wire.Tools, req.Params.Without("task"))
		if err == nil && len(t.item.Mirrors) > 0 {
			err = checkMirrors(t.item.Mirrors, req.Header, req.Params.Get("arguments"))
		}
		return t, err
	case "prompts/get":
		return c.routeNamed(ctx, wire.Prompts, req.Params)
	case "resources/read":
		return c.routeURI(ctx, wire.Resources, req.Params)
	case "tasks/get", "tasks/update", "tasks/cancel":
		return c.routeTask(ctx, req.Params)
	case "completion/complete":
		return c.routeCompletion(ctx, req.Params)
	}
	return target{}, wire.Errorf(wire.CodeMethodNotFound, "the method %.64q is not known", req.Method)
}

var nouns = map[wire.Kind]string{wire.Tools: "tool", wire.Prompts: "prompt"}

// routeNamed routes a tool or prompt by table.
func (c *Client) routeNamed(ctx context.Context, kind wire.Kind, params wire.Object) (t target, err error) {
	t.Kind, t.Name = kind, params.Text("name")
	if t.Name == "" {
		return t, wire.Errorf(wire.CodeInvalidParams, `"name" must be the name of a %s`, nouns[kind])
	}
	if arguments := params.Get("arguments"); !wire.IsNull(arguments) && !wire.IsObject(arguments) {
		return t, wire.Errorf(wire.CodeInvalidParams, `"arguments" must be an object`)
	}
	t.server, t.item, err = c.find(ctx, kind, t.Name)
	if t.item != nil {
		t.Target, t.params = TargetOf(t.server.Name, kind, t.item), params.With("name", t.item.Quoted)
	}
	return t, err
}

// find returns an item only from the list of the server that will get the
// request, as that server lists it to this client. If the server is not ready,
// it returns what it knows beside the error.
func (c *Client) find(ctx context.Context, kind wire.Kind, name string) (*fleet.Server, *catalog.Item, error) {
	owner := c.Server
	if c.namespaced() {
		owner = c.Gateway.Fleet.Route(kind, name)
		if owner == "" {
			owner = catalog.Suspect(name)
		}
	}
	if s := c.server(owner); s != nil {
		item, err := c.findAt(ctx, s, kind, name)
		if item == nil && err == nil { // it may be new
			s.Refresh(ctx, &c.Client)
			item, err = c.findAt(ctx, s, kind, name)
		}
		if item != nil || err != nil {
			return s, item, err
		}
	}
	return nil, nil, c.absent(owner, wire.Errorf(wire.CodeInvalidParams, "unknown %s %.128q", nouns[kind], name))
}

// findAt waits for a server, and looks in its list. The item is nil if it is not there.
func (c *Client) findAt(ctx context.Context, s *fleet.Server, kind wire.Kind, name string) (*catalog.Item, error) {
	err := s.Ready(ctx)
	if l := s.Listing(&c.Client); l != nil {
		return l.Find(kind, name, c.namespaced()), err
	}
	if err == nil {
		err = s.Unavailable()
	}
	return nil, err
}

func (c *Client) routeURI(ctx context.Context, kind wire.Kind, params wire.Object) (target, error) {
	t, err := c.locate(kind, params)
	if err != nil {
		return t, err
	}
	return t, t.server.Ready(ctx)
}

// locate finds a resource's or template's server by its namespace. The server judges the rest.
func (c *Client) locate(kind wire.Kind, params wire.Object) (t target, err error) {
	t.Kind, t.Name = kind, params.Text("uri")
	s, own, err := c.unmark("uri", params.Get("uri"))
	if err != nil {
		return t, err
	}
	// Written anew, so that the server reads the same text as the policy.
	t.server, t.Server, t.Name, t.params = s, s.Name, own, params.With("uri", wire.String(own))
	return t, nil
}

// unmark returns the server that a URI or task ID belongs to, and its own form of it.
func (c *Client) unmark(key string, quoted wire.Value) (*fleet.Server, string, error) {
	if !wire.IsString(quoted) {
		return nil, "", wire.Errorf(wire.CodeInvalidParams, "%q must be a string", key)
	}
	marked := wire.Text(quoted)
	name, own := c.Server, marked
	if c.namespaced() {
		name, own = catalog.Unwrap(marked)
	}
	if s := c.server(name); s != nil {
		return s, own, nil
	} else if !c.namespaced() {
		return nil, "", c.absent(name, noServer(name))
	}
	return nil, "", c.absent(name, wire.Errorf(wire.CodeInvalidParams, "%.256q was not found: it does not begin with ext+SERVER+ for any server here", marked).
		WithData(wire.Object{}.With(key, wire.String(marked))))
}

func (c *Client) routeCompletion(ctx context.Context, params wire.Object) (t target, err error) {
	ref := params.Object("ref")
	if err := cmp.Or(ref.CheckCase("type", "name", "uri"), params.CheckCase("argument", "context")); err != nil {
		return t, wire.Errorf(wire.CodeInvalidParams, "%v", err)
	}
	// A server might go by whichever of the two it finds, whatever the type.
	switch ref.Text("type") {
	case "ref/prompt":
		t, err = c.routeNamed(ctx, wire.Prompts, ref.Without("uri"))
	case "ref/resource":
		t, err = c.routeURI(ctx, wire.Templates, ref.Without("name"))
	default:
		err = wire.Errorf(wire.CodeInvalidParams, `"ref" must have the type "ref/prompt" or "ref/resource"`)
	}
	t.params = params.With("ref", t.params.JSON())
	return t, err
}
