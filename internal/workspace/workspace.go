// Package workspace keeps each workspace running as it is defined: by the config
// file, and by what administrators have stored. Requests read only memory. A
// change goes to the store, and every process that shares it follows from there.
package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/review"
)

// A Workspace owns servers, keys, rules and records, and shares none with another.
type Workspace struct {
	Name    string
	Created time.Time // zero for the default one
	Gateway *gateway.Gateway
	Pins    *review.Pins

	definition atomic.Pointer[Definition]
}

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

// Definition returns the one in force.
func (w *Workspace) Definition() *Definition { return w.definition.Load() }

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

func (r *Registry) newWorkspace(name string, created time.Time) *Workspace {
	log := r.log
	if name != identity.DefaultWorkspace {
		log = log.With("workspace", name)
	}
	w := &Workspace{Name: name, Created: created, Pins: &review.Pins{Workspace: name, Store: r.Store, Audit: r.Audit}}
	w.Gateway = &gateway.Gateway{
		Fleet: fleet.New(name, r.Store, w.Pins, log), Desk: approval.NewDesk(name, r.Store, log),
		Audit: r.Audit, Vault: r.Store.Vault, Logins: r.link, Tracer: r.tracer,
	}
	w.Gateway.Fleet.Memory = r.Memory.NewShare()
	if r.Store.Shared() {
		w.Gateway.ShareRates(func(bucket string, rate limit.Rate, want int) (int, time.Duration, error) {
			ctx, cancel := context.WithTimeout(context.Background(), syncPatience)
			defer cancel()
			return r.Store.Draw(ctx, name+" "+bucket, rate.Calls, rate.Per, want)
		})
	}
	w.definition.Store(&Definition{})
	return w
}

// govern puts the definition's rules in force.
func (w *Workspace) govern(keys *identity.Keyring) {
	d := w.Definition()
	members, settings := d.Members(), d.Settings()
	options := approval.Options{Wait: time.Duration(settings.Approvals.Wait), Lifetime: time.Duration(settings.Approvals.Expire)}
	if hook := settings.Approvals.Webhook; hook != nil {
		options.Webhook = &approval.Webhook{URL: hook.URL, Secret: hook.Secret, Guard: d.WebhookGuard(hook.URL)}
	}
	w.Gateway.Desk.Configure(options)
	w.Gateway.SetRules(gateway.Rules{
		Policy:  policy.New(slices.Concat(d.Declared.Rules, d.Stored.Rules), d.Toolsets()),
		Members: members, Limits: *settings.Limits, KeepArguments: settings.Audit.Arguments,
	})
	keys.SetMembers(w.Name, members)
}

func (w *Workspace) close() {
	w.Gateway.Desk.Close()
	w.Gateway.Fleet.Close()
}
