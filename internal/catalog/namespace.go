package catalog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Namespace marks a server's URIs and task IDs as its own on /mcp:
//
//	file:///notes.txt  ->  ext+docs+file:///notes.txt
//	ui://chart/app     ->  ui://ext+docs+chart/app
//
// The result is a valid URI with the same structure, and a template expands to
// a marked URI. A server's name has no "+", so no server can forge another's mark.
type Namespace struct {
	Server       string
	HasResources bool
}

const (
	mark      = "ext+"
	appScheme = "ui://" // hosts recognise an MCP App by it
)

// Wrap marks a URI or task ID.
func (n Namespace) Wrap(uri string) string {
	if rest, ok := strings.CutPrefix(uri, appScheme); ok {
		return appScheme + mark + n.Server + "+" + rest
	}
	return mark + n.Server + "+" + uri
}

// Unwrap undoes Wrap. The server is "" if there is no mark.
func Unwrap(marked string) (server, uri string) {
	rest, isApp := strings.CutPrefix(marked, appScheme)
	rest, ok := strings.CutPrefix(rest, mark)
	server, uri, found := strings.Cut(rest, "+")
	switch {
	case !ok || !found:
		return "", ""
	case isApp:
		return server, appScheme + uri
	}
	return server, uri
}

// WrapResult marks the URIs and the task ID in a result, notification or
// definition. It looks only where the protocol puts them: text and structured
// content are the server's own.
func (n Namespace) WrapResult(o wire.Object) wire.Object {
	o = n.wrapMembers(o)
	if finished := o.Get("result"); wire.IsObject(finished) && o.Get("taskId") != nil {
		o = o.With("result", n.wrapMembers(wire.Members(finished)).JSON())
	}
	return o
}

func (n Namespace) wrapMembers(o wire.Object) wire.Object {
	copied := false
	for i, m := range o {
		marked := m.Value
		switch m.Name {
		case "uri", "taskId":
			if wire.IsString(m.Value) {
				marked = wire.String(n.Wrap(wire.Text(m.Value)))
			}
		case "content", "contents", "messages":
			if m.MayHoldURI() {
				marked = wire.Rewrite(m.Value, n.wrapContent)
			}
		case "_meta":
			marked = wire.Rewrite(m.Value, n.wrapMeta)
		}
		if bytes.Equal(marked, m.Value) {
			continue
		}
		if !copied {
			o, copied = slices.Clone(o), true
		}
		o[i] = wire.Member{Name: m.Name, Value: marked}
	}
	return o
}

func (n Namespace) wrapContent(at wire.Path, quoted wire.Value) wire.Value {
	if at.Has("_meta") {
		return n.wrapMeta(at, quoted)
	}
	if !at.EndsIn("uri") {
		return nil
	}
	return n.wrapLink(wire.Text(quoted))
}

func (n Namespace) wrapMeta(at wire.Path, quoted wire.Value) wire.Value {
	if text := wire.Text(quoted); strings.HasPrefix(text, appScheme) || at.EndsIn("resourceUri") {
		return n.wrapLink(text)
	}
	return nil
}

func (n Namespace) wrapLink(uri string) wire.Value {
	if !n.HasResources && (strings.HasPrefix(uri, "https://") || strings.HasPrefix(uri, "http://")) {
		return nil // the client can only fetch it from the web
	}
	return wire.String(n.Wrap(uri))
}

// UnwrapArguments restores the server's own URIs in a request's arguments,
// where a model will have copied them from a link.
func (n Namespace) UnwrapArguments(params wire.Object) wire.Object {
	for _, m := range params {
		if m.Name == "arguments" && m.MayHoldURI() {
			return params.With(m.Name, wire.Rewrite(m.Value, n.unwrapOwn))
		}
	}
	return params
}

func (n Namespace) unwrapOwn(_ wire.Path, quoted wire.Value) wire.Value {
	if bytes.HasPrefix(quoted, []byte(`"ext`)) || bytes.HasPrefix(quoted, []byte(`"ui:`)) {
		if server, uri := Unwrap(wire.Text(quoted)); server == n.Server {
			return wire.String(uri)
		}
	}
	return nil
}
