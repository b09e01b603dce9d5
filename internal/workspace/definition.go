package workspace

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

// A Definition is what a workspace is at one moment. It never changes.
type Definition struct {
	Declared config.Workspace
	Stored   Stored
	Egress   config.Egress
	Mappings []config.Mapping
	// InFile is set if the config file names the workspace.
	InFile bool
}

// Stored is the part of a workspace that was set up at run time. Where the file
// declares something of the same name, the file's counts.
type Stored struct {
	Servers  map[string]Server
	Members  map[string]identity.Member
	Toolsets map[string]policy.Toolset
	Rules    []policy.Rule
	Settings config.Settings
	People   map[string]identity.Person
	Logins   map[fleet.LoginKey]fleet.Login
}

// A Server is one that was added at run time.
type Server struct {
	config.Added
	resolved config.Server
}

// Toolsets returns the declared and the stored ones.
func (d *Definition) Toolsets() map[string]policy.Toolset {
	return overlay(d.Stored.Toolsets, d.Declared.Toolsets)
}

func overlay[K comparable, V any](under, over map[K]V) map[K]V {
	all := make(map[K]V, len(under)+len(over))
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// Settings returns those in force.
func (d *Definition) Settings() config.Settings {
	return d.Declared.Settings.Or(d.Stored.Settings).WithDefaults()
}

// DeclaresServer reports whether the file has a server of that name.
func (d *Definition) DeclaresServer(name string) bool {
	_, found := slices.BinarySearchFunc(d.Declared.Servers, name, func(s config.Server, name string) int { return strings.Compare(s.Name, name) })
	return found
}

func (d *Definition) servers(only string) []config.Server {
	servers := slices.Clone(d.Declared.Servers)
	for name, s := range d.Stored.Servers {
		if !d.DeclaresServer(name) {
			servers = append(servers, s.resolved)
		}
	}
	return slices.DeleteFunc(servers, func(s config.Server) bool { return only != "" && s.Name != only })
}

// WebhookGuard returns the guard for a webhook's URL. Only the file's is the operator's.
func (d *Definition) WebhookGuard(url string) egress.Guard {
	if d.Declared.Settings.Approvals != nil {
		return d.Egress.Trusting(url)
	}
	return d.Egress.Guard(config.Server{})
}
