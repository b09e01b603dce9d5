// Package version says which build this is.
package version

import (
	"runtime/debug"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Name is the product's name, as it appears to clients and servers.
const Name = "mcp-gateway"

const module = "github.com/mcpgateway/mcp-gateway"

// String returns the module's version, or "dev" for a build that has none.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "dev"
})

// Implementation returns the name and version as MCP's clientInfo or serverInfo.
var Implementation = sync.OnceValue(func() wire.Value {
	return wire.Object{}.With("name", wire.String(Name)).With("version", wire.String(String())).JSON()
})
