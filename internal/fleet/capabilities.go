package fleet

import "github.com/mcpgateway/mcp-gateway/internal/wire"

// bridged is every client capability that the gateway can carry.
var bridged = wire.Members(wire.Value(`{
	"elicitation": {"form": {}, "url": {}},
	"sampling": {"context": {}, "tools": {}},
	"roots": {"listChanged": true},
	"extensions": {"` + wire.ExtensionApps + `": {"mimeTypes": ["text/html;profile=mcp-app"]}}
}`))

// EveryCapability is declared for fetching lists, since servers hide tools from
// clients that lack one, and to a process, which outlasts any one client.
func EveryCapability(roots bool) wire.Value {
	if roots {
		return bridged.JSON()
	}
	return bridged.Without("roots").JSON()
}

// legacyCapabilities returns those of a client's that a legacy session can use.
func legacyCapabilities(declared wire.Object) wire.Value {
	out := make(wire.Object, 0, 4)
	for _, name := range []string{"elicitation", "sampling", "roots"} {
		if v := declared.Get(name); wire.IsObject(v) {
			out = append(out, wire.Member{Name: name, Value: v})
		}
	}
	if apps := declared.Object("extensions").Get(wire.ExtensionApps); apps != nil {
		out = out.With("extensions", wire.Object{}.With(wire.ExtensionApps, apps).JSON())
	}
	return out.JSON()
}
