package gateway

import (
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// features are the server capabilities that the gateway carries.
type features struct {
	lists                           [len(wire.Kinds)]bool
	subscribe, completions, logging bool
	extensions                      wire.Object
}

func (f *features) add(l *catalog.Listing) {
	for kind := range f.lists {
		f.lists[kind] = f.lists[kind] || offers(l, wire.Kind(kind))
	}
	f.subscribe = f.subscribe || l.Info.Offers("resources", "subscribe")
	f.completions = f.completions || l.Info.Offers("completions")
	f.logging = f.logging || l.Info.Offers("logging")
	for _, name := range []string{wire.ExtensionTasks, wire.ExtensionApps} {
		if settings := wire.Members(l.Info.Capabilities).At("extensions", name); wire.IsObject(settings) {
			f.extensions = f.extensions.WithDefault(name, settings)
		}
	}
}

func (f *features) assumeCore() {
	f.lists = [...]bool{true, true, true, true}
	f.subscribe, f.completions, f.logging = true, true, true
}

func (f *features) capabilities() (out wire.Object) {
	for kind, names := range wire.Kinds {
		// The gateway notices a change even if the server announces none.
		settings := wire.Object{}.With("listChanged", wire.True)
		if names.Capability == "resources" && f.subscribe {
			settings = settings.With("subscribe", wire.True)
		}
		if f.lists[kind] {
			out = out.With(names.Capability, settings.JSON())
		}
	}
	if f.completions {
		out = out.With("completions", wire.EmptyObject)
	}
	if f.logging {
		out = out.With("logging", wire.EmptyObject)
	}
	if len(f.extensions) > 0 {
		out = out.With("extensions", f.extensions.JSON())
	}
	return out
}
